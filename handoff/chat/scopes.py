"""What each scope has chosen, and the named workspaces. Which session it points at is kept with the sessions."""

import os
import time
from typing import Any

import msgspec

from handoff.chat import settings
from handoff.chat.database import db
from handoff.chat.request import place_of


class Worktree(msgspec.Struct, frozen=True):
    path: str
    branch: str
    main: str  # The work tree that it was made from.


class Choices(msgspec.Struct, frozen=True, omit_defaults=True):
    folder: str = ""
    backend: str = ""
    anchor: str = ""  # A message in the topic: Lark posts into one only as a reply.
    group_name: str = ""  # Of a group that we made, without its backend.
    worktree: Worktree | None = None

    @property
    def directory(self) -> str:
        return self.folder or os.path.realpath(os.path.expanduser(settings.current().folder))


def stored(scope: str) -> Choices | None:
    row = db().execute("SELECT choices FROM chat_scopes WHERE scope = ?", (scope,)).fetchone()
    return msgspec.json.decode(row[0], type=Choices) if row else None


def get(scope: str) -> Choices:
    """A new topic starts with its group's folder and backend."""
    if own := stored(scope):
        return own
    group = stored(place_of(scope)) or Choices()
    return Choices(group.folder, group.backend)


def change(scope: str, **changes: Any) -> None:
    choices = msgspec.structs.replace(get(scope), **changes)
    db().execute("INSERT OR REPLACE INTO chat_scopes VALUES (?, ?)", (scope, msgspec.json.encode(choices)))


def forget(scope: str) -> None:
    db().execute("DELETE FROM chat_scopes WHERE scope = ?", (scope,))


def workspaces() -> dict[str, str]:
    return {row[0]: row[1] for row in db().execute("SELECT name, folder FROM chat_workspaces ORDER BY name")}


def workspace(name: str) -> str | None:
    row = db().execute("SELECT folder FROM chat_workspaces WHERE name = ?", (name,)).fetchone()
    return str(row[0]) if row else None


def save_workspace(name: str, folder: str) -> None:
    db().execute("INSERT OR REPLACE INTO chat_workspaces VALUES (?, ?)", (name, folder))


def remove_workspace(name: str) -> bool:
    return bool(db().execute("DELETE FROM chat_workspaces WHERE name = ?", (name,)).rowcount)


def mark_detour(message: str, folder: str) -> None:
    """A reply to this message goes to that repository, as a reply to a commit card does."""
    db().execute("INSERT OR REPLACE INTO chat_detours VALUES (?, ?, ?)", (message, folder, time.time()))


def detour(message: str) -> str | None:
    row = db().execute("SELECT folder FROM chat_detours WHERE message = ?", (message,)).fetchone()
    return str(row[0]) if row else None
