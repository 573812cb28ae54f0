"""One question to tmux each second, however many sessions there are. Only a pane that has changed is looked at."""

import asyncio
import logging
from collections.abc import Callable

from handoff.errors import HandoffError
from handoff.sessions.terminal import tmux
from handoff.sessions.terminal.worker import Terminal

log = logging.getLogger(__name__)

INTERVAL_SECONDS = 1.0


async def watch(terminals: Callable[[], list[Terminal]]) -> None:
    """Until there is no terminal session left."""
    while watched := terminals():
        try:
            panes = await tmux.panes()
        except (HandoffError, OSError):
            log.exception("could not list the panes")
            await asyncio.sleep(30)
            continue
        for terminal in watched:
            listed = terminal.pane.among(panes)
            if listed is None or listed.activity >= int(terminal.looked_at):
                terminal.poke()
        await asyncio.sleep(INTERVAL_SECONDS)
