"""The bound on headless agent processes. The one that has been idle longest makes room."""

from __future__ import annotations

from typing import TYPE_CHECKING

from handoff.errors import HandoffError
from handoff.sessions import settings

if TYPE_CHECKING:
    from handoff.sessions.headless import Headless


class Pool:
    def __init__(self) -> None:
        self.members: list[Headless] = []  # Least recently used first.
        self._line: list[Headless] = []  # Waiting for a place, in order of arrival.
        self._size = 0  # As the settings last gave it.

    async def admit(self, worker: Headless) -> bool:
        """Give the worker a place, or put it in line for one."""
        self._read_size()
        # Even a warm worker joins the line, or a busy chat would starve the others.
        if worker not in self._line:
            self._line.append(worker)
        if worker not in self.wake_front():
            return False
        self._line.remove(worker)
        others = [member for member in self.members if member is not worker]
        evicted = [member for member in others if member.idle][: max(0, len(others) + 1 - self._size)]
        self.members = [*(member for member in others if member not in evicted), worker]
        worker.idle = False
        for member in evicted:
            await member.end_process()
        return True

    def release(self, worker: Headless) -> None:
        """The worker's turn is over. It keeps its place only while it has a process."""
        if worker in self.members and worker.driver is None:
            self.members.remove(worker)
        self.wake_front()

    def wake_front(self) -> list[Headless]:
        """Wake and return those whom there is a place for. The rest sleep on, so a long line costs no more."""
        places = self._size - sum(not member.idle and member not in self._line for member in self.members)
        count = 0
        while count < min(places, len(self._line)):
            if self._line[count].wants_to_run():
                self._line[count].wake()
                count += 1
            else:
                del self._line[count]
        return self._line[:count]

    def _read_size(self) -> None:
        try:
            self._size = settings.load().pool_size
        except HandoffError:
            while self._line:  # Each is to hear the cause, as no place will come.
                self._line.pop().wake()
            raise
