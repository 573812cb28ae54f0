"""/shell: one command in the scope's folder, if the local settings allow it."""

import asyncio
import os
import subprocess

from handoff import config
from handoff.chat import settings, views
from handoff.chat.context import Call, Reply
from handoff.chat.texts import Refusal, hidden, one_line, t
from handoff.chat.views import View
from handoff.lark import cards

SECONDS = 600
SHOWN_CHARACTERS = 12_000
_KEPT_BYTES = 100_000
# Standard input is a lifeline. When we close it, or die, everything that the command started is killed.
_TETHERED = 'exec 3<&0 </dev/null; (read -r _ <&3; kill -9 0) >/dev/null 2>&1 & exec "$@" 3<&-'


async def run_shell(call: Call) -> Reply:
    if not settings.current().shell:
        raise Refusal("shell_off", path=os.path.join(config.home(), config.SETTINGS))
    stopped = asyncio.Event()
    call.chat.shells[stopped] = call.scope
    try:
        code, output = await _run(call.argument, call.folder, stopped)
    finally:
        del call.chat.shells[stopped]
    text = hidden(output.decode(errors="replace")).rstrip()
    ending = t("state_stopped") if stopped.is_set() else t("shell_exit", code=code)
    shown = text if len(text) <= SHOWN_CHARACTERS else "…" + text[-SHOWN_CHARACTERS:]
    footer = cards.note(t("shell_timeout", minutes=SECONDS // 60) if code is None and not stopped.is_set() else ending)
    elements = [views.code_tail(shown), footer] if shown else [footer]
    return View(elements, f"$ {one_line(call.argument)}", "green" if code == 0 else "red")


async def _run(command: str, folder: str, stopped: asyncio.Event) -> tuple[int | None, bytes]:
    """The exit code, or None if it was cut short, and the end of what it wrote."""
    environment, output = config.child_environment(), bytearray()
    theirs, ours = os.pipe()
    with open(theirs, "rb") as lifeline, open(ours, "wb"):
        process = await asyncio.create_subprocess_exec(
            *["/bin/sh", "-c", _TETHERED, "handoff-shell", environment.get("SHELL", "/bin/sh"), "-c", command],
            stdin=lifeline,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=folder,
            env=environment,
            start_new_session=True,
        )

        async def read() -> int:
            while process.stdout and (chunk := await process.stdout.read(_KEPT_BYTES)):
                output[:] = (output + chunk)[-_KEPT_BYTES:]
            return await process.wait()

        reading, stopping = asyncio.create_task(read()), asyncio.create_task(stopped.wait())
        try:
            await asyncio.wait([reading, stopping], timeout=SECONDS, return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            reading.cancel()
            raise
        finally:
            stopping.cancel()
        code = process.returncode
    await asyncio.wait([reading], timeout=5)
    reading.cancel()
    return code, bytes(output)
