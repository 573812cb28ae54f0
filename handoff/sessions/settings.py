"""The `sessions` section of the settings. A change takes effect at the next message."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from handoff import config

Span = Annotated[float, Meta(ge=0, le=1_000_000)]


@dataclass(frozen=True)
class Settings:
    interrupt: bool = False
    burst_seconds: Annotated[float, Meta(ge=0, le=60)] = 0.5
    timeout_minutes: Span = 0
    pool_size: Annotated[int, Meta(ge=1)] = 6
    warm_minutes: Span = 15


def load() -> Settings:
    return config.section("sessions", Settings)
