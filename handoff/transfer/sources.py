"""Who a task comes from, and what they add to it."""

import os
import sys

import msgspec

from handoff import files
from handoff.agents import digest, history, live, profiles
from handoff.errors import HandoffError
from handoff.notes import tree
from handoff.sessions.records import Session
from handoff.sessions.wording import SESSION_VARIABLE
from handoff.transfer import packet
from handoff.transfer.records import Context, Party, Task


def caller(host: str = "", thread: str = "") -> Party:
    """The conversation that this process serves. With each call, an MCP `host` names itself, and Codex its `thread`."""
    kind, conversation = ("codex", thread) if thread else next(iter(live.callers()), (host, ""))
    return Party(kind, conversation, os.environ.get(SESSION_VARIABLE, "") if not conversation else "")


def read_context(path: str) -> Context:
    """From a JSON file, or from standard input for `-`. A lone string stands for a list of one."""
    data = sys.stdin.buffer.read(files.MAX_BYTES) if path == "-" else files.read_bytes(path)
    if data is None:
        raise HandoffError(f"there is no file {path}. Give a JSON file, or - for standard input.")
    try:
        given = msgspec.json.decode(files.decode(data, path).removeprefix("\ufeff"), type=dict[str, str | list[str]])
        lists = {key: [each] if isinstance(each, str) and key != "goal" else each for key, each in given.items()}
        return msgspec.convert(lists, Context)
    except msgspec.DecodeError as error:
        raise HandoffError(f"{path}: {error}. Give a JSON object of {', '.join(Context.__struct_fields__)}.") from None


def task_of_session(session: Session, goal: str = "") -> Task:
    """The agent may be out of quota and unable to say what it did, so its transcript speaks for it."""
    root = tree.find_root(session.folder)
    past = history.find(profiles.get(session.agent), session.conversation or "")
    work = digest.of(past, root) if past else None
    context = Context(
        goal or packet.objective(root) or (work.request if work else ""),
        progress=tuple(f"From the sender's transcript: {line}" for line in (work.lines() if work else ())),
    )
    return packet.new_task(root, Party(session.agent, session.conversation or "", session.name), context)
