"""Every accepted request, stored before Lark is told that it arrived. A key is taken once.

A request is `new` until it is handled, `started` while a command that must not run twice is under way, and `held`
while a confirmation is open. Once `done`, only its key is kept.
"""

import time

import msgspec

from handoff.chat.database import db
from handoff.chat.request import Request


def store(request: Request) -> bool:
    """False if the key was seen before."""
    row = (request.key, msgspec.json.encode(request), request.received_at)
    return bool(db().execute("INSERT OR IGNORE INTO chat_inbox VALUES (?, 'new', ?, NULL, ?)", row).rowcount)


def spend(key: str) -> None:
    """Take a key that no request has used, so that the buttons which carry it are refused from now on."""
    db().execute("INSERT OR IGNORE INTO chat_inbox VALUES (?, 'done', NULL, NULL, ?)", (key, time.time()))


def give_back(key: str) -> None:
    """For a click that changed nothing: its button works again."""
    db().execute("DELETE FROM chat_inbox WHERE key = ?", (key,))


def start(key: str) -> None:
    db().execute("UPDATE chat_inbox SET state = 'started' WHERE key = ?", (key,))


def finish(key: str) -> None:
    db().execute("UPDATE chat_inbox SET state = 'done', request = NULL WHERE key = ?", (key,))


def hold(request: Request, ask: int) -> None:
    row = (msgspec.json.encode(request), ask, request.key)
    db().execute("UPDATE chat_inbox SET state = 'held', request = ?, ask = ? WHERE key = ?", row)


def held(ask: int) -> list[Request]:
    return _select("state = 'held' AND ask = ?", ask)


def release(request: Request) -> None:
    row = (msgspec.json.encode(request), request.key)
    db().execute("UPDATE chat_inbox SET state = 'new', request = ? WHERE key = ?", row)


def in_state(state: str) -> list[Request]:
    return _select("state = ?", state)


def _select(condition: str, value: object) -> list[Request]:
    # The first term lets SQLite use the index of open rows.
    rows = db().execute(f"SELECT request FROM chat_inbox WHERE state != 'done' AND {condition} ORDER BY at", (value,))
    return [msgspec.json.decode(row[0], type=Request) for row in rows]


def has(key: str) -> bool:
    return db().execute("SELECT 1 FROM chat_inbox WHERE key = ?", (key,)).fetchone() is not None
