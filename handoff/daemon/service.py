"""The daemon's life: start the parts, keep them running, end them in order."""

import asyncio
import logging
import os
import signal
import sys
import time
from collections.abc import Callable
from datetime import date

from handoff import __version__
from handoff.daemon import logs, parts, session_methods
from handoff.daemon.parts import Part
from handoff.daemon.server import Server
from handoff.errors import HandoffError
from handoff.sessions.manager import Sessions

log = logging.getLogger(__name__)

HOUSEKEEPING_SECONDS = 3600
LONGEST_PAUSE_SECONDS = 300
PARTING_SECONDS = 10


class Daemon:
    def __init__(self, background: bool = False) -> None:
        self.sessions = Sessions()
        self._background = background
        self._started = time.time()
        self._parts: dict[str, Part] = {}
        self._failures: dict[str, str] = {}
        self._ending = asyncio.Event()
        self._successor: str | None = None  # The Python to start again with.
        self._upgrade: str | None = None

    async def run(self, ready: Callable[[], None]) -> str | None:
        """Serve until told to end. Returns the Python to restart with, if that was asked for."""
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, self.stop)
        self._parts = parts.build(self.sessions, self.stop)
        self._parts["housekeeping"] = Part(self._keep_house)
        methods = {name: method for part in self._parts.values() for name, method in part.methods.items()}
        server = Server(
            dict(methods, **session_methods.methods(self.sessions), status=self.status, restart=self.restart)
        )
        self.sessions.subscribe(lambda _: self._upgrade_if_idle())
        await self.sessions.start()
        running = [asyncio.create_task(self._supervise(name, part)) for name, part in self._parts.items()]
        await server.start()
        log.info("started", extra={"version": __version__, "pid": os.getpid()})
        ready()
        await self._ending.wait()
        await server.close()
        await self.sessions.shutdown()
        for task in running:
            task.cancel()
        await asyncio.wait(running, timeout=PARTING_SECONDS)
        log.info("restarting" if self._successor else "stopped")
        return self._successor

    def stop(self) -> None:
        self._successor = self._upgrade = None
        self._ending.set()

    def restart(self, python: str = sys.executable, when_idle: bool = False) -> bool:
        """False if it is put off until the headless turns under way have ended."""
        if when_idle and self._working():
            self._upgrade = python
            return False
        self._successor = python
        self._ending.set()
        return True

    def status(self) -> dict[str, object]:
        states = [run.state for run in self.sessions.active()]
        return {
            "pid": os.getpid(),
            "version": __version__,
            "started": self._started,
            "background": self._background,
            "upgrade_pending": self._upgrade is not None,
            "sessions": len(self.sessions.all()),
            "agents": len(self.sessions.processes()),
            "running": len(states) - states.count("queued"),
            "queued": states.count("queued"),
            "prompts": len(self.sessions.prompts()),
            "failures": self._failures,
            **{name: said for name, part in self._parts.items() if (said := part.status())},
        }

    def _working(self) -> bool:
        return any(process.run for process in self.sessions.processes())

    def _upgrade_if_idle(self) -> None:
        if self._upgrade and not self._working():
            self.restart(self._upgrade)

    async def _supervise(self, name: str, part: Part) -> None:
        pause = 1.0
        while True:
            began = time.monotonic()
            try:
                return await part.run()
            except Exception as error:
                log.exception("part failed", extra={"which": name})
                self._failures[name] = str(error) if isinstance(error, HandoffError) else type(error).__name__
            pause = 1 if time.monotonic() - began > LONGEST_PAUSE_SECONDS else min(pause * 2, LONGEST_PAUSE_SECONDS)
            await asyncio.sleep(pause)
            del self._failures[name]

    async def _keep_house(self) -> None:
        while True:
            self.sessions.prune()
            logs.prune(date.today())
            await asyncio.sleep(HOUSEKEEPING_SECONDS)
