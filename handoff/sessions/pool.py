"""The bound on headless agent processes. The one that has been idle longest makes room."""

from __future__ import annotations

from typing import TYPE_CHECKING

from handoff.sessions import settings

if TYPE_CHECKING:
    from handoff.sessions.headless import Headless


class Pool:
    def __init__(self) -> None:
        self.members: list[Headless] = []  # Least recently used first.
        self._line: list[Headless] = []  # Waiting for a place, in order of arrival.

    async def admit(self, worker: Headless) -> bool:
        """Give the worker a place, or put it in line for one."""
        size = settings.load().pool_size
        others = [member for member in self.members if member is not worker]
        idle = [member for member in others if member.idle]
        self._line = [waiter for waiter in self._line if waiter is worker or waiter.wants_to_run()]
        ahead = self._line.index(worker) if worker in self._line else len(self._line)
        # Even a warm worker gives way, or a busy chat would starve the others.
        if size - len(others) + len(idle) <= ahead:
            if worker not in self._line:
                self._line.append(worker)
                self.wake_line(but=worker)
            return False
        if worker in self._line:
            self._line.remove(worker)
        evicted = idle[: max(0, len(others) + 1 - size)]
        self.members = [*(member for member in others if member not in evicted), worker]
        worker.idle = False
        for member in evicted:
            await member.end_process()
        return True

    def release(self, worker: Headless) -> None:
        """The worker's turn is over. It keeps its place only while it has a process."""
        if worker in self.members and worker.driver is None:
            self.members.remove(worker)
        self.wake_line()

    def wake_line(self, but: Headless | None = None) -> None:
        for waiter in self._line:
            if waiter is not but:
                waiter.wake()
