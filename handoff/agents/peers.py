"""Giving a message to a conversation that is open in a process which is not ours, through the agent's own channel."""

import asyncio
import contextlib
import json

from handoff.agents import account
from handoff.agents.driver import AgentError
from handoff.agents.live import Live
from handoff.agents.profiles import Profile
from handoff.errors import HandoffError

SEND_SECONDS = 30


class MaybeDelivered(HandoffError):
    """It failed after the message had left us."""


def reachable(profile: Profile, live: Live) -> bool:
    return profile.kind == "codex" or bool(live.socket)


async def send(profile: Profile, live: Live, text: str) -> None:
    """Neither channel touches a draft or a dialog. An `AgentError` means that nothing was sent."""
    try:
        async with asyncio.timeout(SEND_SECONDS):
            await (_to_codex if profile.kind == "codex" else _to_claude)(profile, live, text)
    except TimeoutError:
        raise MaybeDelivered(f"{profile.name} did not take the message in {SEND_SECONDS} s.") from None


async def _to_claude(profile: Profile, live: Live, text: str) -> None:
    try:
        _, writer = await asyncio.open_unix_connection(live.socket)
    except OSError as error:
        raise AgentError(f"{profile.name} could not be reached: {error.strerror}. Send it again.") from None
    try:
        with contextlib.closing(writer):
            writer.write(json.dumps({"type": "user", "message": {"role": "user", "content": text}}).encode() + b"\n")
            await writer.drain()
        await writer.wait_closed()
    except OSError as error:
        raise MaybeDelivered(f"{profile.name} hung up: {error.strerror}.") from None


async def _to_codex(profile: Profile, live: Live, text: str) -> None:
    try:
        code, _, said = await account.run(profile, "queue", f"--thread={live.id}", f"--message={text}")
    except OSError as error:
        raise AgentError(f"{profile.command} could not be run: {error.strerror}. Send it again.") from None
    if code:
        raise MaybeDelivered(f"`codex queue` failed: {' '.join(said.split())[-300:]}")
