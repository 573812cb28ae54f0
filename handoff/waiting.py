"""Ways to wait on the event loop. Each ends when it is cancelled, which `asyncio.wait_for` may not on Python 3.11."""

import asyncio
import contextlib
from collections.abc import Awaitable

_DYING_SECONDS = 1


class Turnstile:
    """The loop reads no socket until all ready tasks have run. Here they go on one at a time, with reads between."""

    def __init__(self) -> None:
        self._line = asyncio.Lock()

    async def wait(self) -> None:
        async with self._line:
            await asyncio.sleep(0)


async def at_most(seconds: float | None, work: Awaitable[object]) -> None:
    """Give it up quietly when the time is over. None is no limit."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await work


async def program(argv: list[str], env: dict[str, str] | None, stdin: bytes = b"") -> tuple[int | None, str, str]:
    """Its exit code, stdout and stderr. It runs where no project can configure it, and is killed if we give up."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*argv, stdin=pipe, stdout=pipe, stderr=pipe, env=env, cwd="/")
    try:
        out, err = await process.communicate(stdin)
    finally:
        if process.returncode is None:
            process.kill()
            # This also waits for its pipes, which it may have handed to a server that hangs.
            await at_most(_DYING_SECONDS, process.wait())
    return process.returncode, out.decode(errors="replace"), err.decode(errors="replace")
