"""The tables behind sessions and their queue."""

import sqlite3
from typing import Any, TypeVar

import msgspec

from handoff import store

Record = TypeVar("Record")

MIGRATIONS = [
    """
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE COLLATE NOCASE, agent TEXT NOT NULL, folder TEXT NOT NULL,
        mode TEXT NOT NULL, conversation TEXT, home TEXT NOT NULL, held TEXT NOT NULL, timeout REAL,
        briefed INTEGER NOT NULL, created REAL NOT NULL, used REAL NOT NULL
    );
    CREATE UNIQUE INDEX one_session_per_place ON sessions (home, agent, folder) WHERE home != '';
    CREATE TABLE session_scopes (
        scope TEXT PRIMARY KEY, session TEXT NOT NULL REFERENCES sessions (name) ON DELETE CASCADE
    );
    CREATE TABLE session_prompts (
        session TEXT NOT NULL REFERENCES sessions (name) ON DELETE CASCADE, id TEXT NOT NULL, prompt BLOB NOT NULL,
        PRIMARY KEY (session, id)
    );
    CREATE TABLE runs (
        position INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, session TEXT NOT NULL,
        scope TEXT NOT NULL, sender TEXT NOT NULL, message BLOB NOT NULL, origin TEXT NOT NULL,
        command INTEGER NOT NULL, once INTEGER NOT NULL, retry_of TEXT NOT NULL, state TEXT NOT NULL,
        text TEXT NOT NULL, cause TEXT NOT NULL, quota INTEGER NOT NULL, created REAL NOT NULL, due REAL NOT NULL,
        started REAL, ended REAL, reported INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX runs_by_session ON runs (session, state);
    CREATE INDEX runs_by_scope ON runs (scope, state);
    CREATE UNIQUE INDEX one_turn_at_a_time ON runs (session) WHERE state IN ('starting', 'running');
    CREATE TABLE run_messages (key TEXT PRIMARY KEY, run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE);
    CREATE INDEX messages_by_run ON run_messages (run);
    """
]


def connect() -> sqlite3.Connection:
    return store.connect("sessions", MIGRATIONS)


def insert(database: sqlite3.Connection, table: str, record: msgspec.Struct) -> None:
    values = msgspec.structs.asdict(record)
    marks = ", ".join("?" * len(values))
    database.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", _stored(values))


def update(database: sqlite3.Connection, table: str, id: str, values: dict[str, Any]) -> None:
    columns = ", ".join(f"{name} = ?" for name in values)
    database.execute(f"UPDATE {table} SET {columns} WHERE id = ?", [*_stored(values), id])


def read(row: sqlite3.Row, shape: type[Record]) -> Record:
    values = {name: msgspec.json.decode(v) if isinstance(v, bytes) else v for name, v in dict(row).items()}
    return msgspec.convert(values, shape, strict=False)


def _stored(values: dict[str, Any]) -> list[Any]:
    return [msgspec.json.encode(value) if isinstance(value, msgspec.Struct) else value for value in values.values()]
