"""Codex's saved conversations: sessions/YYYY/MM/DD/rollout-<time>-<id>.jsonl."""

import functools
import glob
import os
from collections.abc import Iterator
from typing import Any

import msgspec

from handoff.agents.codex_prompts import script
from handoff.agents.transcript import HEAD_BYTES, Entry, lines, parse


class _Item(msgspec.Struct):
    type: str = ""
    content: list[Any] = []
    command: list[str] | str = ""
    exit_code: int | None = None
    status: str = ""
    changes: dict[str, msgspec.Raw] = {}


class _Payload(msgspec.Struct):
    type: str = ""
    id: str | None = None
    cwd: str = ""
    source: Any = None
    item: _Item | None = None
    message: str = ""
    error: dict[str, Any] | None = None
    num_turns: int = 0


class _Row(msgspec.Struct):
    type: str
    payload: _Payload


class _Name(msgspec.Struct):
    id: str
    thread_name: str


_ROWS, _NAMES = msgspec.json.Decoder(_Row), msgspec.json.Decoder(_Name)


def home(env: dict[str, str]) -> str:
    return os.path.expanduser(env.get("CODEX_HOME") or "~/.codex")


def paths(home: str, folder: str | None, conversation: str = "") -> list[str]:
    name = f"rollout-{'?' * len('2027-01-02T19-31-27')}-{glob.escape(conversation)}*.jsonl"
    return glob.glob(os.path.join(glob.escape(home), "sessions", "*", "*", "*", name))


def describe(home: str, path: str) -> tuple[str, str, str] | None:
    """Id, folder and title. None for a subagent's thread."""
    head = lines(path, end=HEAD_BYTES)
    first = parse(_ROWS, next(head, b""))
    if first is None or first.type != "session_meta" or not first.payload.id or "subagent" in str(first.payload.source):
        return None
    index = os.path.join(home, "session_index.jsonl")
    name = _names(index, os.stat(index).st_mtime_ns).get(first.payload.id) if os.path.exists(index) else None
    requests = (entry.text for entry in _entries(head) if entry.kind == "request")
    return first.payload.id, first.payload.cwd, name or next(requests, "")


def entries(path: str, start: int = 0) -> Iterator[Entry]:
    return _entries(lines(path, start))


def _entries(rows: Iterator[bytes]) -> Iterator[Entry]:
    kept = [""]  # The turns that have not been rolled back.
    for number, line in enumerate(rows):
        row = parse(_ROWS, line) if b'"event_msg"' in line[:200] else None
        if row is None:
            continue
        event, item = row.payload, row.payload.item or _Item()
        # Older versions save messages as events of their own.
        match item.type if event.type == "item_completed" else event.type:
            case "UserMessage" | "user_message":
                yield Entry("request", str(number), event.message or _text(item), follows=kept[-1])
                kept.append(str(number))
            case "AgentMessage" | "agent_message":
                yield Entry("answer", kept[-1], event.message or _text(item))
            case "CommandExecution":
                yield Entry("command", kept[-1], script(item.command), _result(item))
            case "FileChange" if item.status == "completed":
                yield from (Entry("edit", kept[-1], path) for path in item.changes)
            case "task_complete":
                yield Entry("end", kept[-1], str((event.error or {}).get("message", "")))
            case "turn_aborted":
                yield Entry("end", kept[-1], "interrupted")
            case "thread_rolled_back":
                del kept[max(1, len(kept) - event.num_turns) :]
                yield Entry("end", kept[-1])


def _text(item: _Item) -> str:
    return "\n".join(part["text"] for part in item.content if isinstance(part, dict) and part.get("text"))


def _result(item: _Item) -> str:
    if item.status == "declined" or item.exit_code is None:
        return "refused or stopped"
    return f"exit {item.exit_code}" if item.exit_code else "ok"


@functools.lru_cache(maxsize=1)
def _names(index: str, _changed: int) -> dict[str, str]:
    return {name.id: name.thread_name for line in lines(index) if (name := parse(_NAMES, line))}
