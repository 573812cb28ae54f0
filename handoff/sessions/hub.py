"""What the manager and all its workers share: the tables, the clock and the subscribers."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from handoff.sessions import tables
from handoff.sessions.queue import Queue
from handoff.sessions.records import Notice
from handoff.sessions.registry import Registry
from handoff.waiting import Turnstile

log = logging.getLogger(__name__)


class Hub:
    def __init__(self, clock: Callable[[], float]) -> None:
        self.clock = clock
        self.database = tables.connect()
        self.registry = Registry(self.database, clock)
        self.queue = Queue(self.database, clock)
        self.subscribers: list[Callable[[Notice], None]] = []
        self.tasks: set[asyncio.Task[Any]] = set()
        self.turnstile = Turnstile()
        self.open = False  # Runs start only between the manager's start and its shutdown.

    def publish(self, notice: Notice) -> None:
        for subscriber in list(self.subscribers):
            try:
                subscriber(notice)
            except Exception:
                log.exception("subscriber failed")

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self.tasks.discard(task)
        if not task.cancelled() and task.exception():
            log.error("task failed", exc_info=task.exception())
