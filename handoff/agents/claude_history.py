"""Claude Code's saved conversations: projects/<folder>/<id>.jsonl, in which each row names its parent."""

import glob
import os
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from handoff.agents.claude_tools import result_text
from handoff.agents.transcript import HEAD_BYTES, Entry, lines, parse

_TAIL_BYTES = 32 * 1024
_EDITS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_NOT_TYPED = ("<command-", "<local-command-", "<bash-", "<task-notification", "<system-reminder")


class _Message(msgspec.Struct):
    content: str | list[dict[str, Any]] = ""
    id: str = ""
    stop_reason: str | None = None

    @property
    def blocks(self) -> list[dict[str, Any]]:
        return [] if isinstance(self.content, str) else self.content


class _Attachment(msgspec.Struct):
    type: str = ""
    prompt: Any = ""
    origin: dict[str, Any] | None = None


class _Row(msgspec.Struct, rename="camel"):
    """Only these fields are built, so bulky rows cost no more than a scan."""

    type: str = ""
    uuid: str = ""
    parent_uuid: str | None = None
    logical_parent_uuid: str | None = None
    cwd: str = ""
    message: _Message | None = None
    attachment: _Attachment | None = None
    origin: dict[str, Any] | None = None
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    is_api_error_message: bool = False
    custom_title: str = ""
    ai_title: str = ""


_ROWS = msgspec.json.Decoder(_Row)


def home(env: dict[str, str]) -> str:
    return os.path.expanduser(env.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def paths(home: str, folder: str | None, conversation: str = "") -> list[str]:
    # The folder's name is lossy, and cut when long, so this only narrows the search.
    narrow = re.sub("[^A-Za-z0-9]", "-", re.split("[^\0-\x7f]", folder or "")[0])[:200]
    return glob.glob(os.path.join(glob.escape(home), "projects", f"{narrow}*", f"{glob.escape(conversation)}*.jsonl"))


def describe(home: str, path: str) -> tuple[str, str, str] | None:
    """Id, folder and title. None if nothing was ever said in it."""
    folder = request = ""
    for line in lines(path, end=HEAD_BYTES):
        if (row := parse(_ROWS, line)) and not row.is_sidechain:
            folder = folder or row.cwd
            if request := _request(row)[0]:
                break
    size = os.path.getsize(path)
    if size > HEAD_BYTES and not folder:  # The first request holds a large image.
        folder = next((row.cwd for line in lines(path) if (row := parse(_ROWS, line)) and row.cwd), "")
    if not folder or not (request or size > HEAD_BYTES):
        return None
    tail = lines(path, max(0, size - _TAIL_BYTES))
    named = [row for line in tail if b'-title"' in line[:40] and (row := parse(_ROWS, line))][::-1]
    titles = [row.custom_title for row in named] + [row.ai_title for row in named] + [request]
    return os.path.basename(path).removesuffix(".jsonl"), folder, next(filter(None, titles), "")


def entries(path: str, start: int = 0) -> Iterator[Entry]:
    turns: dict[str | None, str] = {}
    calls: dict[str, Entry] = {}
    last_answer = None
    for line in lines(path, start):
        row = parse(_ROWS, line)
        if row is None or not row.uuid or row.is_sidechain:
            continue
        turn = turns.get(row.parent_uuid or row.logical_parent_uuid, "")
        request, peer = _request(row)
        turns[row.uuid] = row.uuid if request else turn
        if request:
            yield Entry("request", row.uuid, request, follows=turn, peer=peer)
        elif row.message and row.type == "assistant":
            # A message is saved a block to a row. A later block must not pass for the start of a message.
            if text := result_text(row.message.content):
                continued, last_answer = row.message.id == last_answer, row.message.id
                yield Entry("end" if row.is_api_error_message else "answer", turn, text, continued=continued)
            calls.update(_calls(row.message, turn))
            if text and row.message.stop_reason == "end_turn":
                yield Entry("end", turn)
        elif row.message and row.type == "user":
            yield from _results(row.message, calls, turn)
    yield from (msgspec.structs.replace(call, result="no result") for call in calls.values() if call.kind == "command")


def _request(row: _Row) -> tuple[str, bool]:
    if row.attachment and row.attachment.type == "queued_command":  # Sent in the middle of a turn.
        content, origin = row.attachment.prompt, row.attachment.origin
    elif row.type == "user" and row.message and not row.is_compact_summary:
        content, origin = row.message.content, row.origin
    else:
        return "", False
    text, peer = result_text(content), (origin or {}).get("kind") == "peer"
    return "" if (row.is_meta and not peer) or text.startswith((*_NOT_TYPED, "[Request interrupted")) else text, peer


def _calls(message: _Message, turn: str) -> Iterator[tuple[str, Entry]]:
    for block in message.blocks:
        match block:
            case {"type": "tool_use", "id": str(call_id), "name": "Bash", "input": {"command": str(command)} as given}:
                yield call_id, Entry("command", turn, command, "background" if given.get("run_in_background") else "ok")
            case {"type": "tool_use", "id": str(call_id), "name": name, "input": dict(given)} if name in _EDITS:
                yield call_id, Entry("edit", turn, str(given.get("file_path") or given.get("notebook_path")))


def _results(message: _Message, calls: dict[str, Entry], turn: str) -> Iterator[Entry]:
    for block in message.blocks:
        match block:
            case {"type": "tool_result", "tool_use_id": str(call_id)} if call := calls.pop(call_id, None):
                if not block.get("is_error"):
                    yield call
                elif call.kind == "command":
                    code = re.match(r"Exit code (\d+)", result_text(block.get("content")))
                    yield msgspec.structs.replace(call, result=f"exit {code[1]}" if code else "refused or stopped")
            case {"type": "text", "text": str(text)} if text.startswith("[Request interrupted"):
                yield Entry("end", turn, "interrupted")
