"""The record of tasks and transfers. The database allows one active transfer for each task."""

import contextlib
import hashlib
import sqlite3
import time
from typing import Any

import msgspec

from handoff import store
from handoff.errors import HandoffError
from handoff.transfer.records import NEXT, Task, Transfer

_MIGRATIONS = [
    """
    CREATE TABLE transfer_tasks (id TEXT PRIMARY KEY, body BLOB NOT NULL);
    CREATE TABLE transfers (
        id TEXT PRIMARY KEY,
        task TEXT NOT NULL REFERENCES transfer_tasks,
        root TEXT NOT NULL,
        state TEXT NOT NULL,
        outstanding INTEGER NOT NULL,
        version INTEGER NOT NULL,
        body BLOB NOT NULL
    );
    CREATE UNIQUE INDEX one_active_transfer ON transfers (task) WHERE state NOT IN ('declined', 'failed', 'closed');
    CREATE INDEX transfers_by_task ON transfers (task);
    CREATE INDEX transfers_by_root ON transfers (root);
    CREATE INDEX transfers_by_state ON transfers (state);
    CREATE INDEX transfers_outstanding ON transfers (outstanding)
    """
]


class Overtaken(HandoffError):
    """Another process changed the transfer, or began one for the same task, since it was read."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} changed meanwhile. Run `handoff transfer check {name}`.")


def save_task(task: Task) -> None:
    upsert = "INSERT INTO transfer_tasks VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET body = excluded.body"
    _write(upsert, task.id, msgspec.json.encode(task))


def task(task_id: str) -> Task:
    for (body,) in _read("SELECT body FROM transfer_tasks WHERE id = ?", task_id.strip().lower()):
        return msgspec.json.decode(body, type=Task)
    raise HandoffError(f"there is no task {task_id}. Prepare it first, and use the id that is printed.")


def next_id(task_id: str) -> str:
    """Known beforehand, so that a preview is the very text that is sent."""
    return "ho-" + hashlib.sha256(f"{task_id} {len(of_task(task_id))}".encode()).hexdigest()[:10]


def add(transfer: Transfer) -> Transfer:
    now = time.time()
    added = msgspec.structs.replace(transfer, created=now, updated=now)
    row = (added.id, added.task, added.root, added.state, added.outstanding, 0, msgspec.json.encode(added))
    try:
        _write("INSERT INTO transfers VALUES (?, ?, ?, ?, ?, ?, ?)", *row)
    except sqlite3.IntegrityError:
        raise Overtaken(added.task) from None
    return added


def change(transfer: Transfer, **values: Any) -> Transfer:
    """Compare and set: it holds only if the row is still what the caller read."""
    new = msgspec.structs.replace(transfer, **values, updated=time.time(), version=transfer.version + 1)
    if new.state not in (transfer.state, *NEXT[transfer.state]):
        raise HandoffError(f"{transfer.id} is {transfer.state}, so it cannot become {new.state}. Check it again.")
    update = "UPDATE transfers SET state = ?, outstanding = ?, version = ?, body = ? WHERE id = ? AND version = ?"
    if not _write(update, new.state, new.outstanding, new.version, msgspec.json.encode(new), new.id, transfer.version):
        raise Overtaken(transfer.id)
    return new


def find(name: str) -> Transfer | None:
    """By its own id, or the latest one of a task."""
    name = name.strip().lower()
    return next(iter(_where("id = ? OR task = ?", name, name, most=1)), None)


def get(name: str) -> Transfer:
    if found := find(name):
        return found
    raise HandoffError(f"there is no transfer {name}. See `handoff transfer status`.")


def of_task(task_id: str) -> list[Transfer]:
    return _where("task = ?", task_id)


def of_repository(root: str, most: int = -1) -> list[Transfer]:
    return _where("root = ?", root, most=most)


def outstanding() -> list[Transfer]:
    return _where("outstanding = 1")


def in_inbox() -> list[Transfer]:
    return [transfer for transfer in _where("state = 'pending'") if transfer.channel == "inbox"]


def _where(condition: str, *values: object, most: int = -1) -> list[Transfer]:
    """Newest first."""
    rows = _read(f"SELECT body FROM transfers WHERE {condition} ORDER BY rowid DESC LIMIT ?", *values, most)
    return [msgspec.json.decode(body, type=Transfer) for (body,) in rows]


def _read(query: str, *values: object) -> list[sqlite3.Row]:
    if not store.exists():
        return []
    with _connection() as database:
        return database.execute(query, values).fetchall()


def _write(statement: str, *values: object) -> int:
    with _connection() as database:
        return database.execute(statement, values).rowcount


def _connection() -> "contextlib.closing[sqlite3.Connection]":
    # One for each statement: callers are on several threads, and nothing here needs a longer transaction.
    try:
        return contextlib.closing(store.connect("transfer", _MIGRATIONS))
    except sqlite3.OperationalError as error:
        raise HandoffError(f"{store.DATABASE}: {error}. In an agent's sandbox, use the MCP tools instead.") from None
