"""What an agent with Claude-shaped hooks leaves for us to read: our hook's events, and its own status."""

import contextlib
import os

import msgspec
import psutil

from handoff import files
from handoff.hook.session import CONFIG_FILE, EVENT_SUFFIX


class HookEvent(msgspec.Struct):
    name: str
    at: float
    conversation: str
    text: str
    call: str


class Status(msgspec.Struct):
    """Claude Code keeps this up to date. It stays `busy` while Stop hooks run, and if one makes the turn go on."""

    status: str


class Spool:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._read: set[str] = set()
        self._status_path = ""

    @property
    def hooked(self) -> bool:
        return os.path.exists(os.path.join(self._folder, CONFIG_FILE))

    def news(self) -> list[HookEvent]:
        names = sorted(name for name in os.listdir(self._folder) if name.endswith(EVENT_SUFFIX))
        fresh = [name for name in names if name not in self._read]
        self._read.update(fresh)
        events = []
        for name in fresh:
            with contextlib.suppress(msgspec.DecodeError):
                events.append(msgspec.json.decode(files.read_bytes(f"{self._folder}/{name}") or b"", type=HookEvent))
        return events

    def forget(self) -> None:
        """Only between turns, so that a daemon which starts during one can read it from its beginning."""
        while self._read:
            os.unlink(os.path.join(self._folder, self._read.pop()))

    def status(self, pane_pid: int) -> Status | None:
        with contextlib.suppress(msgspec.DecodeError, psutil.Error):
            if not self._status_path and (config := files.read_text(os.path.join(self._folder, CONFIG_FILE))):
                # Nearest first, since the agent may run another Claude Code as a command.
                children = psutil.Process(pane_pid).children(recursive=True)
                paths = (os.path.join(config, "sessions", f"{child.pid}.json") for child in children)
                self._status_path = next(filter(os.path.exists, paths), "")
            if self._status_path:
                return msgspec.json.decode(files.read_bytes(self._status_path) or b"", type=Status)
        return None
