"""What the daemon runs beside the sessions."""

import asyncio
import gc
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from handoff.daemon.server import Methods
from handoff.lark import settings as lark_settings
from handoff.notify import service as notify
from handoff.sessions.manager import Sessions
from handoff.transfer.courier import Courier
from handoff.transfer.methods import Methods as TransferMethods

SETTINGS_CHECK_SECONDS = 2


@dataclass
class Part:
    run: Callable[[], Awaitable[None]]  # Until it is cancelled. It is called again if it fails.
    status: Callable[[], object] = dict
    methods: Methods = field(default_factory=dict)  # Added to the socket.


def build(sessions: Sessions, stop: Callable[[], None]) -> dict[str, Part]:
    """Called before any queue moves, so that a part which subscribes here misses nothing."""
    courier = Courier(sessions)
    transfer = Part(courier.run, methods=TransferMethods(courier).table())
    return {
        "chat": _chat(sessions, courier, stop),
        "transfer": transfer,
        "outbox": Part(notify.deliver_forever),
        "watch": Part(notify.watch_forever),
    }


def _chat(sessions: Sessions, courier: Courier, stop: Callable[[], None]) -> Part:
    async def run() -> None:
        # The bridge is the larger part of the daemon's memory, so it is not loaded until there is an app.
        while not lark_settings.load().app_id:
            await asyncio.sleep(SETTINGS_CHECK_SECONDS)
        from handoff.chat.bridge import Bridge

        gc.freeze()  # Modules stay for good, and searching them for garbage would hold up acknowledgements.
        bridge = Bridge(sessions, courier, stop)
        part.status = bridge.status
        await bridge.run()

    part = Part(run)
    return part
