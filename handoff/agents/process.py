"""An agent's process: JSON lines in and out, and a life no longer than ours."""

import asyncio
import json
import logging
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from handoff.agents.reap import end_tree

Json = dict[str, Any]
MAX_LINE_BYTES = 64 * 1024 * 1024
_STDERR_BYTES = 2000
_LAST_WORDS_SECONDS = 1

log = logging.getLogger(__name__)


class AgentProcess(asyncio.SubprocessProtocol):
    """`on_exit` gets the exit code and the end of stderr, after the last `on_message`."""

    def __init__(self, on_message: Callable[[Json], None], on_exit: Callable[[int | None, str], None]) -> None:
        self._on_message, self._on_exit = on_message, on_exit
        self._line = bytearray()
        self._stderr = b""
        self._ending = asyncio.Event()
        self._exited = asyncio.Event()
        self._drained = asyncio.Event()
        self._life: asyncio.Task[None] | None = None
        self.pid: int | None = None

    async def start(self, argv: list[str], cwd: str, env: dict[str, str]) -> None:
        self._transport, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: self, *argv, cwd=cwd, env=env, start_new_session=True
        )
        self.pid = self._transport.get_pid()
        self._life = asyncio.create_task(self._live(self.pid, self._guard()))

    def write(self, message: Json) -> None:
        self._pipe(0).write(json.dumps(message).encode() + b"\n")

    @property
    def running(self) -> bool:
        return self.pid is not None and not self._ending.is_set()

    async def close(self) -> None:
        self._ending.set()
        if self._life:
            await asyncio.shield(self._life)

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        if fd == 2:
            self._stderr = (self._stderr + data)[-_STDERR_BYTES:]
            return
        *ends, rest = data.split(b"\n")
        for end in ends:
            line, self._line = self._line + end, bytearray()
            self._deliver(line)
        self._line += rest
        if len(self._line) > MAX_LINE_BYTES:
            self._line, self._stderr = bytearray(), f"it wrote a line of over {MAX_LINE_BYTES >> 20} MiB".encode()
            self._ending.set()

    def process_exited(self) -> None:
        self._exited.set()
        self._ending.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._drained.set()

    def _deliver(self, line: bytearray) -> None:
        try:
            message = json.loads(line.decode(errors="replace"))
        except (ValueError, RecursionError):
            return  # A wrapper's banner.
        try:
            if isinstance(message, dict):
                self._on_message(message)
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            log.warning("skipped an agent message of unknown shape (%s)", type(error).__name__)

    def _pipe(self, fd: int) -> Any:
        return self._transport.get_pipe_transport(fd)

    def _guard(self) -> "subprocess.Popen[bytes]":
        """A shell that sleeps until we die, however we die, and then ends the agent's tree.

        It holds the agent's pipes open, or the agent could exit first and leave its commands with no trace of descent.
        """
        pipes = [self._pipe(fd).get_extra_info("pipe") for fd in range(3)]
        reaper = [sys.executable, "-P", "-m", "handoff.agents.reap", str(self.pid)]
        return subprocess.Popen(
            ["/bin/sh", "-c", 'read -r _; exec "$@"', "handoff-guard", *reaper],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[pipe.fileno() for pipe in pipes if pipe and not pipe.closed],
            cwd="/",
            start_new_session=True,
        )

    async def _live(self, pid: int, guard: "subprocess.Popen[bytes]") -> None:
        # If this task is cancelled, leaving the block closes the guard's input, and it does the ending.
        with guard:
            await self._ending.wait()
            await asyncio.to_thread(end_tree, pid)
            guard.kill()
        await self._exited.wait()
        # Something that the agent started may keep its output open for good.
        timer = asyncio.get_running_loop().call_later(_LAST_WORDS_SECONDS, self._drained.set)
        await self._drained.wait()
        timer.cancel()
        self._transport.close()
        self.pid = None
        self._on_exit(self._transport.get_returncode(), self._stderr.decode(errors="replace").strip())
