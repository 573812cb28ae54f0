"""Which sessions exist, which scope points at which, and what they wait on."""

import itertools
import os
import re
import sqlite3
from collections.abc import Callable
from typing import Any

import msgspec

from handoff.agents.events import Prompt
from handoff.errors import HandoffError
from handoff.sessions import tables
from handoff.sessions.records import Mode, NoSuchSession, Session

_NAME = re.compile(r"[A-Za-z0-9_-]{1,40}")


class Registry:
    def __init__(self, database: sqlite3.Connection, clock: Callable[[], float]) -> None:
        self._database, self._clock = database, clock

    def draft(self, name: str | None, agent: str, folder: str, mode: Mode, home: str = "") -> Session:
        """A session that could be added."""
        folder = real_folder(folder)
        name = self._free_name(agent, folder) if name is None else name
        if not _NAME.fullmatch(name):
            raise HandoffError(f"{name!r} cannot name a session. Use letters, digits, _ and -, 40 at most.")
        if self.find(name):
            raise HandoffError(
                f"the session {name} exists. Enter it with `handoff session attach {name}`, or choose another --name."
            )
        now = self._clock()
        return Session(os.urandom(6).hex(), name, agent, folder, mode, home=home, created=now, used=now)

    def add(self, session: Session) -> Session:
        tables.insert(self._database, "sessions", session)
        return session

    def where(self, condition: str = "1", *values: object) -> list[Session]:
        rows = self._database.execute(f"SELECT * FROM sessions WHERE {condition} ORDER BY used DESC, rowid", values)
        return [tables.read(row, Session) for row in rows]

    def find(self, name: str) -> Session | None:
        return next(iter(self.where("name = ?", name)), None)

    def get(self, name: str) -> Session:
        if session := self.find(name):
            return session
        raise NoSuchSession(name)

    def update(self, session: Session, **values: Any) -> Session:
        tables.update(self._database, "sessions", session.id, values)
        return msgspec.structs.replace(session, **values)

    def remove(self, session: Session) -> None:
        self._database.execute("DELETE FROM sessions WHERE id = ?", (session.id,))

    def point(self, scope: str, session: Session | None) -> None:
        if session:
            self._database.execute("INSERT OR REPLACE INTO session_scopes VALUES (?, ?)", (scope, session.name))
        else:
            self._database.execute("DELETE FROM session_scopes WHERE scope = ?", (scope,))

    def current(self, scope: str) -> Session | None:
        return next(iter(self.where("name = (SELECT session FROM session_scopes WHERE scope = ?)", scope)), None)

    def scopes(self, session: Session) -> list[str]:
        rows = self._database.execute("SELECT scope FROM session_scopes WHERE session = ?", (session.name,))
        return [row[0] for row in rows]

    def prompts(self, session: Session) -> dict[str, Prompt]:
        rows = self._database.execute("SELECT * FROM session_prompts WHERE session = ? ORDER BY rowid", (session.name,))
        return {row["id"]: msgspec.json.decode(row["prompt"], type=Prompt) for row in rows}

    def add_prompt(self, session: Session, prompt: Prompt) -> None:
        values = (session.name, prompt.id, msgspec.json.encode(prompt))
        self._database.execute("INSERT OR REPLACE INTO session_prompts VALUES (?, ?, ?)", values)

    def remove_prompt(self, session: Session, prompt_id: str) -> None:
        self._database.execute("DELETE FROM session_prompts WHERE session = ? AND id = ?", (session.name, prompt_id))

    def _free_name(self, agent: str, folder: str) -> str:
        stem = "-".join(re.findall(r"[A-Za-z0-9_]+", f"{os.path.basename(folder)[:20]} {agent[:12]}")) or "session"
        taken = {session.name.lower() for session in self.where("name LIKE ?", f"{stem}%")}
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        return next(name for name in names if name.lower() not in taken)


def real_folder(folder: str) -> str:
    path = os.path.realpath(os.path.expanduser(folder))
    if not os.path.isdir(path):
        raise HandoffError(f"{folder} is not a folder. Choose one that exists.")
    return path
