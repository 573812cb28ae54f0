"""What the daemon runs beside the sessions. A part that is not set up is not imported."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from handoff.daemon.server import Methods
from handoff.lark import settings as lark_settings

if TYPE_CHECKING:
    from handoff.daemon.service import Daemon


@dataclass
class Part:
    run: Callable[[], Awaitable[None]]  # Until it is cancelled. It is called again if it fails.
    status: Callable[[], object] = dict
    methods: Methods = field(default_factory=dict)  # Added to the socket.


# Called on the loop before any queue moves, so that a part which subscribes here misses nothing.
Builder = Callable[["Daemon"], Part]


def load() -> dict[str, Builder]:
    builders: dict[str, Builder] = {}
    if lark_settings.load().app_id:
        builders["chat"] = _chat()
    return builders


def _chat() -> Builder:
    from handoff.chat.bridge import Bridge

    def build(daemon: Daemon) -> Part:
        bridge = Bridge(daemon.sessions, restart=daemon.restart, stop=daemon.stop)
        return Part(bridge.run, bridge.status)

    return build
