"""The daemon's process. It is started without the CLI, whose modules it would carry for as long as it lives."""

import asyncio
import logging
import os
import sys

from handoff import config, control
from handoff.daemon import instance, logs
from handoff.daemon.service import Daemon
from handoff.errors import HandoffError
from handoff.redact import mask


def main(arguments: list[str]) -> int:
    background = "--background" in arguments
    # Whoever asked for a daemon may be an agent, whose descendants end with it.
    if background and os.fork():
        return 0
    try:
        python = _serve(background)
    except (HandoffError, OSError) as error:
        logging.getLogger("handoff.daemon").exception("could not run")
        print(f"handoff: {mask(str(error))}", file=sys.stderr)
        return 1
    except Exception:
        logging.getLogger("handoff.daemon").exception("crashed")
        raise
    if python:  # In place, so that systemd or launchd sees no exit.
        os.execv(python, [*control.daemon_command(python), *arguments])
    return 0


def _serve(background: bool) -> str | None:
    os.environ["HANDOFF_HOME"] = config.private_dir()
    os.chdir("/")
    logs.configure(echo=not background)
    with instance.claim():
        return asyncio.run(Daemon(background).run(_let_go if background else lambda: None))


def _let_go() -> None:
    print(control.READY, flush=True)
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    os.close(nowhere)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
