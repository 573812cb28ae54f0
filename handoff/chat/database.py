"""The bridge's tables."""

import sqlite3
from functools import lru_cache

from handoff import config, store

_MIGRATIONS = [
    """
    CREATE TABLE chat_inbox (
        key TEXT PRIMARY KEY,
        state TEXT NOT NULL CHECK (state IN ('new', 'started', 'held', 'done')),
        request BLOB,
        ask INTEGER,
        at REAL NOT NULL
    );
    CREATE INDEX chat_inbox_open ON chat_inbox (state) WHERE state != 'done';
    CREATE TABLE chat_scopes (scope TEXT PRIMARY KEY, choices BLOB NOT NULL);
    CREATE TABLE chat_workspaces (name TEXT PRIMARY KEY COLLATE NOCASE, folder TEXT NOT NULL);
    CREATE TABLE chat_trusted (folder TEXT PRIMARY KEY);
    CREATE TABLE chat_pairs (place TEXT PRIMARY KEY, owner TEXT NOT NULL, paired INTEGER NOT NULL);
    CREATE TABLE chat_code (salt BLOB NOT NULL, digest BLOB NOT NULL, expires REAL NOT NULL, attempts INTEGER NOT NULL);
    CREATE TABLE chat_refused (user TEXT NOT NULL, chat TEXT NOT NULL, at REAL NOT NULL, PRIMARY KEY (user, chat));
    CREATE TABLE chat_keys (key BLOB NOT NULL);
    CREATE TABLE chat_bots (app TEXT PRIMARY KEY, open_id TEXT NOT NULL);
    CREATE TABLE chat_asks (number INTEGER PRIMARY KEY AUTOINCREMENT, subject TEXT UNIQUE, ask BLOB NOT NULL);
    CREATE TABLE chat_replies (run TEXT PRIMARY KEY, delivery BLOB NOT NULL);
    CREATE TABLE chat_receipts (transfer TEXT PRIMARY KEY, receipt BLOB NOT NULL);
    CREATE TABLE chat_detours (message TEXT PRIMARY KEY, folder TEXT NOT NULL, at REAL NOT NULL);
    """
]


def db() -> sqlite3.Connection:
    return _connect(config.home())


def forget_before(moment: float) -> None:
    with store.transaction(db()) as database:
        database.execute("DELETE FROM chat_inbox WHERE state = 'done' AND at < ?", (moment,))
        database.execute("DELETE FROM chat_detours WHERE at < ?", (moment,))


@lru_cache(maxsize=1)
def _connect(_home: str) -> sqlite3.Connection:
    return store.connect("chat", _MIGRATIONS)
