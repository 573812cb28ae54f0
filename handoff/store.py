"""The user's one SQLite database. Each part of the product versions its own tables."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from handoff import config
from handoff.errors import HandoffError

DATABASE = "handoff.db"


def exists() -> bool:
    """For commands that only look, and must not create the database."""
    return os.path.exists(os.path.join(config.home(), DATABASE))


def connect(part: str, migrations: Sequence[str]) -> sqlite3.Connection:
    """An autocommit connection with `part`'s tables up to date.

    Each migration is an SQL script. Append new ones, and never edit one that was released.
    """
    path = os.path.join(config.private_dir(), DATABASE)
    if not os.path.exists(path):
        _create(path)
    database = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
    database.row_factory = sqlite3.Row
    database.execute("PRAGMA foreign_keys = ON")
    if _version(database, part) != len(migrations):
        _migrate(database, part, migrations)
    return database


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    """Takes the write lock first, so that what is read inside still holds when it is written."""
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield database


def _create(path: str) -> None:
    # Switching to WAL fails at once, whatever the timeout, if another process is doing the same. So the
    # file is prepared under a private name, and the first process to link its own into place wins.
    draft = f"{path}.{os.urandom(4).hex()}"
    os.close(os.open(draft, os.O_CREAT | os.O_WRONLY, 0o600))
    try:
        database = sqlite3.connect(draft, isolation_level=None)
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE schema_versions (part TEXT PRIMARY KEY, version INTEGER NOT NULL)")
        database.close()
        os.link(draft, path)
    except FileExistsError:
        pass
    finally:
        os.unlink(draft)


def _version(database: sqlite3.Connection, part: str) -> int:
    row = database.execute("SELECT version FROM schema_versions WHERE part = ?", (part,)).fetchone()
    return int(row[0]) if row else 0


def _migrate(database: sqlite3.Connection, part: str, migrations: Sequence[str]) -> None:
    with transaction(database):
        version = _version(database, part)
        if version > len(migrations):
            raise HandoffError(f"{DATABASE} was written by a newer handoff. Upgrade handoff.")
        # `executescript` would commit first and give up the lock.
        statement = ""
        for piece in ";".join(migrations[version:]).split(";"):
            statement += piece + ";"
            if sqlite3.complete_statement(statement):
                database.execute(statement)
                statement = ""
        database.execute("INSERT OR REPLACE INTO schema_versions VALUES (?, ?)", (part, len(migrations)))
