"""Conversations that are open in some process now: ours, the caller's, or anybody else's."""

import contextlib
import glob
import os
import sys
from pathlib import Path

import msgspec
import psutil

from handoff.agents import claude_history, history
from handoff.agents.profiles import Profile
from handoff.agents.transcript import parse

_CLOCK_SLACK_SECONDS = 5


class Live(msgspec.Struct, frozen=True):
    id: str
    busy: bool  # In a turn, or waiting at a dialog.
    pid: int | None = None  # Codex does not say.
    socket: str = ""  # Where Claude Code takes messages from other programs.
    folder: str = ""


class _Registration(msgspec.Struct, rename="camel"):
    pid: int
    session_id: str
    started_at: float
    cwd: str = ""
    status: str = "idle"
    messaging_socket_path: str = ""


_REGISTRATIONS = msgspec.json.Decoder(_Registration)


def open_conversations(profile: Profile) -> dict[str, Live]:
    """By id. Where Claude Code has one open twice, the process that is not our child is given."""
    if profile.kind == "claude":
        found = sorted(_claudes(history.home(profile)), key=lambda each: not is_our_child(each.pid))
        return {each.id: each for each in found}
    if profile.kind == "acp":
        return {}
    locks = glob.glob(os.path.join(glob.escape(history.home(profile)), "thread-writer-locks", "*.lock"))
    threads = [Path(lock).stem for lock in locks if _locked(lock)]
    return {thread: _codex(profile, thread) for thread in threads}


def is_our_child(pid: int | None) -> bool:
    try:
        return any(parent.pid == os.getpid() for parent in psutil.Process(pid).parents())
    except psutil.Error:
        return False


def callers() -> list[tuple[str, str]]:
    """Kind and id of each conversation that this process runs inside, the nearest first."""
    thread, claude = os.environ.get("CODEX_THREAD_ID"), os.environ.get("CLAUDE_CODE_SESSION_ID")
    # An MCP server's variable still names the old conversation after /clear. The agent's own record does not.
    registered = {each.pid: each.id for each in _claudes(claude_history.home(dict(os.environ)))}
    found = []
    with contextlib.suppress(psutil.Error):
        for parent in psutil.Process().parents():
            if parent.pid in registered:
                found.append(("claude", registered[parent.pid]))
                claude = None
            elif thread and parent.name().startswith("codex"):
                found.append(("codex", thread))
    found += [(kind, id_) for kind, id_ in (("codex", thread), ("claude", claude)) if id_]
    return list(dict.fromkeys(found))


def _claudes(home: str) -> list[Live]:
    found = []
    for path in Path(home, "sessions").glob("*.json"):
        with contextlib.suppress(OSError, psutil.Error):
            if said := parse(_REGISTRATIONS, path.read_bytes()):
                process = psutil.Process(said.pid)
                # A crash leaves the file behind, and a later process may have been given the same pid.
                same = process.create_time() < said.started_at / 1000 + _CLOCK_SLACK_SECONDS
                if same and process.status() != psutil.STATUS_ZOMBIE:
                    busy = said.status in ("busy", "waiting")
                    found.append(Live(said.session_id, busy, said.pid, said.messaging_socket_path, said.cwd))
    return found


def _codex(profile: Profile, thread: str) -> Live:
    past = history.find(profile, thread)
    steps = history.latest(past) if past else []
    return Live(thread, bool(steps) and steps[-1].kind != "end", folder=past.folder if past else "")


def _locked(path: str) -> bool:
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        with open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
