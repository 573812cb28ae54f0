"""The outbox's tables. An event waits until it is frozen into a card, and a card until it is sent or has failed."""

import json
import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from handoff import store
from handoff.lark import limits
from handoff.notify.card import MOST_COMMITS
from handoff.notify.update import Summary, Update

KEEP_SECONDS = 30 * 24 * 3600
_MIGRATIONS = [
    """
    CREATE TABLE notify_cards (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        root BLOB NOT NULL,
        destination TEXT NOT NULL,
        key TEXT NOT NULL UNIQUE,
        payload TEXT,
        message_id TEXT NOT NULL DEFAULT '',
        state TEXT NOT NULL CHECK (state IN ('waiting', 'sent', 'failed', 'discarded')),
        error TEXT NOT NULL DEFAULT '',
        created REAL NOT NULL
    );
    CREATE INDEX notify_cards_state ON notify_cards (state, destination);
    CREATE INDEX notify_cards_message ON notify_cards (message_id);
    CREATE TABLE notify_events (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        root BLOB NOT NULL,
        destination TEXT NOT NULL,
        commit_id TEXT NOT NULL,
        details TEXT,
        card INTEGER REFERENCES notify_cards ON DELETE CASCADE
    );
    CREATE INDEX notify_events_card ON notify_events (card, destination);
    CREATE INDEX notify_events_root ON notify_events (root, commit_id);
    -- The latest attempt for each destination. `held` is an error of the set-up, which no retry will cure.
    CREATE TABLE notify_attempts (
        destination TEXT PRIMARY KEY,
        started REAL NOT NULL,
        not_before REAL NOT NULL,
        error TEXT NOT NULL,
        held INTEGER NOT NULL
    );
    """
]


@dataclass(frozen=True)
class Frozen:
    id: int
    key: str
    payload: dict[str, Any]
    message_id: str  # Of the earlier card that this one takes the place of.


class Outbox:
    def __init__(self) -> None:
        self._db = store.connect("notify", _MIGRATIONS)

    def close(self) -> None:
        self._db.close()

    def has(self, name: str) -> bool:
        return self._one("SELECT 1 FROM notify_events WHERE name = ?", name) is not None

    def add(self, name: str, root: str, destination: str, update: Update) -> None:
        self._add_event(name, root, destination, update.commit.id if update.commit else "", update.encode(), None)

    def add_failure(self, name: str, root: str, commit: str, error: str) -> None:
        """For an event of which no card can be made."""
        with store.transaction(self._db):
            card = self._add_card(os.fsencode(root), "", None, "")
            self.settle(card, "failed", error=error)
            self._add_event(name, root, "", commit, None, card)

    def latest_state(self, root: str) -> Summary | None:
        update = self._latest(root, "1")
        return update.state if update else None

    def state_before(self, root: str, replaced: str) -> Summary | None:
        """The state at the commit before a new one, or before the one that it replaces."""
        if replaced and (update := self._latest(root, "commit_id = ?", replaced)):
            return update.before
        update = self._latest(root, "commit_id != ''")
        return update.state if update else None

    def destinations(self) -> list[str]:
        """Those with something to send."""
        query = """SELECT destination FROM notify_events WHERE card IS NULL
                   UNION SELECT destination FROM notify_cards WHERE state = 'waiting'"""
        return [row[0] for row in self._db.execute(query)]

    def next_card(self, destination: str, build: Callable[[list[Update]], dict[str, Any]]) -> Frozen | None:
        """The oldest card that waits. Without one, the oldest events become a card, which never changes again."""
        waiting = "SELECT * FROM notify_cards WHERE state = 'waiting' AND destination = ? ORDER BY id"
        with store.transaction(self._db):
            if not self._one(waiting, destination):
                self._freeze(destination, build)
            row = self._one(waiting, destination)
        return Frozen(row["id"], row["key"], json.loads(row["payload"]), row["message_id"]) if row else None

    def settle(self, card: int, state: str, message_id: str = "", error: str = "") -> None:
        query = "UPDATE notify_cards SET state = ?, message_id = ?, error = ? WHERE id = ? AND state = 'waiting'"
        self._db.execute(query, (state, message_id, error, card))

    def note_attempt(self, destination: str, started: float, wait: float, error: str = "", held: bool = False) -> None:
        row = (destination, started, time.time() + wait, error, held)
        self._db.execute("INSERT OR REPLACE INTO notify_attempts VALUES (?, ?, ?, ?, ?)", row)

    def wait_for(self, destination: str) -> float:
        """Seconds until the next attempt is allowed. Stored, so that a new sender keeps to it too."""
        row = self._one("SELECT started, not_before FROM notify_attempts WHERE destination = ?", destination)
        now = time.time()
        # A clock that was set back must not stop the cards.
        return max(0.0, row["not_before"] - now) if row and row["started"] <= now else 0.0

    def retry_failed(self, root: str, destination: str) -> int:
        """They go to the repository's present destination, since changing it is one way to fix a failure."""
        query = """UPDATE notify_cards SET state = 'waiting', error = '', destination = ?
                   WHERE state = 'failed' AND root = ? AND payload IS NOT NULL"""
        return self._db.execute(query, (destination, os.fsencode(root))).rowcount

    def redirect(self, root: str, destination: str) -> None:
        """Events that are held for want of a destination follow the repository's new choice."""
        query = """UPDATE notify_events SET destination = ? WHERE root = ? AND card IS NULL
                   AND destination IN (SELECT destination FROM notify_attempts WHERE held)"""
        self._db.execute(query, (destination, os.fsencode(root)))

    def discard(self, root: str) -> int:
        """Give up all of the repository's cards and events that have not been sent."""
        with store.transaction(self._db):
            key = (os.fsencode(root),)
            events = self._db.execute("DELETE FROM notify_events WHERE root = ? AND card IS NULL", key).rowcount
            query = "UPDATE notify_cards SET state = 'discarded' WHERE root = ? AND state IN ('waiting', 'failed')"
            return events + self._db.execute(query, key).rowcount

    def prune(self) -> None:
        query = "DELETE FROM notify_cards WHERE state IN ('sent', 'discarded') AND created < ?"
        self._db.execute(query, (time.time() - KEEP_SECONDS,))

    def _freeze(self, destination: str, build: Callable[[list[Update]], dict[str, Any]]) -> None:
        query = """SELECT * FROM notify_events WHERE card IS NULL AND destination = :to AND root =
                   (SELECT root FROM notify_events WHERE card IS NULL AND destination = :to ORDER BY id)
                   ORDER BY id LIMIT :most"""
        rows = self._db.execute(query, {"to": destination, "most": MOST_COMMITS}).fetchall()
        if not rows:
            return
        root, (first, *later) = rows[0]["root"], [Update.decode(row["details"]) for row in rows]
        message_id = self._card_to_amend(root, destination, first)
        batch = [first]
        for update in [] if message_id else later:
            if update.branch != first.branch or self._card_to_amend(root, destination, update):
                break
            batch.append(update)
        shown = """SELECT details FROM notify_events JOIN notify_cards ON card = notify_cards.id
                   WHERE message_id = ? ORDER BY notify_events.id"""
        earlier = [Update.decode(row[0]) for row in self._db.execute(shown, (message_id,))] if message_id else []
        card = self._add_card(root, destination, json.dumps(build(earlier + batch)), message_id)
        taken = [(card, row["id"]) for row in rows[: len(batch)]]
        self._db.executemany("UPDATE notify_events SET card = ? WHERE id = ?", taken)

    def _card_to_amend(self, root: bytes, destination: str, update: Update) -> str:
        if not update.commit or not update.commit.replaces:
            return ""
        query = """SELECT message_id, details FROM notify_events AS event JOIN notify_cards AS card ON card = card.id
                   WHERE event.root = ? AND commit_id = ? AND card.destination = ? AND state = 'sent' AND created > ?
                   ORDER BY event.id DESC"""
        row = self._one(query, root, update.commit.replaces, destination, time.time() - limits.PATCH_SECONDS)
        old = Update.decode(row["details"]) if row else None
        amendable = old and old.commit and not old.commit.rebased and old.branch == update.branch
        return row["message_id"] if row and amendable else ""

    def _latest(self, root: str, condition: str, *values: object) -> Update | None:
        query = (
            f"SELECT details FROM notify_events WHERE root = ? AND details NOT NULL AND {condition} ORDER BY id DESC"
        )
        row = self._one(f"{query} LIMIT 1", os.fsencode(root), *values)
        return Update.decode(row[0]) if row else None

    def _add_event(self, name: str, root: str, to: str, commit: str, details: str | None, card: int | None) -> None:
        row = (name, os.fsencode(root), to, commit, details, card)
        self._db.execute("INSERT INTO notify_events VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)

    def _add_card(self, root: bytes, destination: str, payload: str | None, message_id: str) -> int:
        row = (root, destination, uuid4().hex, payload, message_id, time.time())
        query = "INSERT INTO notify_cards VALUES (NULL, ?, ?, ?, ?, ?, 'waiting', '', ?)"
        return self._db.execute(query, row).lastrowid or 0

    def _one(self, query: str, *values: object) -> sqlite3.Row | None:
        with closing(self._db.execute(query, values)) as cursor:
            row: sqlite3.Row | None = cursor.fetchone()
        return row


def repository_of(message_id: str) -> str | None:
    """The work tree that a card we sent is about."""
    with closing(Outbox()) as outbox:
        row = message_id and outbox._one("SELECT root FROM notify_cards WHERE message_id = ?", message_id)
    return os.fsdecode(row[0]) if row else None
