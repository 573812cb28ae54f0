"""The durable queue. Every message is stored, once, before its sender hears back."""

import os
import sqlite3
from collections.abc import Callable
from typing import Any

import msgspec

from handoff import store
from handoff.agents.events import Message
from handoff.sessions import tables
from handoff.sessions.records import ACTIVE, QueueFull, Run, RunState, Submitted

LIMIT = 100
KEEP_SECONDS = 7 * 24 * 3600
# A steady stream of messages must not put its own turn off for ever.
LONGEST_BURST = 6


class Queue:
    def __init__(self, database: sqlite3.Connection, clock: Callable[[], float]) -> None:
        self._database, self._clock = database, clock

    def add(self, key: str | None, draft: Run, burst_seconds: float) -> Submitted:
        """Store `draft` as a new run, or as more of the burst that is last in its session's queue."""
        with store.transaction(self._database):
            if self.depth(draft.scope, draft.session) >= LIMIT:
                raise QueueFull(f"{LIMIT} messages are waiting already. Send it again later, or stop the session.")
            now = self._clock()
            last = self.queued(draft.session)[-1:]
            if last and _joins(last[0], draft):
                due = min(now + burst_seconds, last[0].created + LONGEST_BURST * burst_seconds)
                message = _joined(last[0].message, draft.message)
                submitted = Submitted(self._update(last[0], message=message, origin=draft.origin, due=due), "merged")
            else:
                due = now if _stands_alone(draft) else now + burst_seconds
                submitted = Submitted(msgspec.structs.replace(draft, id=self._new_id(), created=now, due=due), "new")
                tables.insert(self._database, "runs", submitted.run)
            values = (key or os.urandom(16).hex(), submitted.run.id)
            self._database.execute("INSERT INTO run_messages VALUES (?, ?)", values)
            return submitted

    def depth(self, scope: str, session: str) -> int:
        """How many messages wait for the scope. Those that have none are counted by session."""
        query = "SELECT count(*) FROM runs JOIN run_messages ON run = id WHERE state = 'queued' AND scope = ?"
        values = (scope,) if scope else (scope, session)
        return int(self._database.execute(query if scope else f"{query} AND session = ?", values).fetchone()[0])

    def where(self, condition: str, *values: object, newest: int | None = None) -> list[Run]:
        """Oldest first, or the `newest` few, newest first."""
        order = "" if newest is None else f"DESC LIMIT {newest:d}"
        rows = self._database.execute(f"SELECT * FROM runs WHERE {condition} ORDER BY position {order}", values)
        return [tables.read(row, Run) for row in rows]

    def find(self, run_id: str) -> Run | None:
        return next(iter(self.where("id = ?", run_id)), None)

    def by_key(self, key: str) -> Run | None:
        return next(iter(self.where("id = (SELECT run FROM run_messages WHERE key = ?)", key)), None)

    def queued(self, session: str) -> list[Run]:
        return self.where("session = ? AND state = 'queued'", session)

    def move(self, run: Run, state: RunState, **values: Any) -> Run | None:
        """The run in its new state, or None if it has left the state that the caller saw."""
        with store.transaction(self._database):
            stored = self.find(run.id)
            if stored is None or stored.state != run.state:
                return None
            if state == "running":
                values["started"] = self._clock()
            elif state not in ACTIVE:
                values["ended"] = self._clock()
            return self._update(stored, state=state, **values)

    def mark_reported(self, run_id: str) -> None:
        tables.update(self._database, "runs", run_id, {"reported": True})

    def prune(self) -> None:
        self._database.execute("DELETE FROM runs WHERE ended < ?", (self._clock() - KEEP_SECONDS,))

    def _update(self, run: Run, **values: Any) -> Run:
        tables.update(self._database, "runs", run.id, values)
        return msgspec.structs.replace(run, **values)

    def _new_id(self) -> str:
        # Short, because people type it on a phone.
        while self.find(run_id := os.urandom(3).hex()):
            pass
        return run_id


def _stands_alone(run: Run) -> bool:
    return run.command or run.once or bool(run.retry_of)


def _joins(last: Run, draft: Run) -> bool:
    same_voice = (last.scope, last.sender) == (draft.scope, draft.sender)
    return same_voice and not _stands_alone(last) and not _stands_alone(draft)


def _joined(first: Message, second: Message) -> Message:
    return Message("\n\n".join(filter(None, [first.text, second.text])), first.attachments + second.attachments)
