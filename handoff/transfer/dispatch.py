"""Putting one message in a recipient's hands, after the row says that we are about to."""

import asyncio
import os
from typing import Any

from handoff.agents import history, peers, profiles
from handoff.agents.account import account
from handoff.agents.events import Message
from handoff.errors import NeedsAttention
from handoff.sessions.manager import Sessions
from handoff.transfer.records import Party, Transfer
from handoff.transfer.routes import Route


async def identity(agent: str) -> dict[str, Any]:
    profile = profiles.get(agent)
    return {"profile": profile.fingerprint(), "account": await account(profile)}


def require_same(transfer: Transfer, now: dict[str, Any], advice: str) -> None:
    """A conversation is never continued under other settings or another account than it began with."""
    for what, before in (("profile", transfer.profile), ("account", transfer.account)):
        if transfer.profile and now[what] != before:
            raise NeedsAttention(f"the {what} of {transfer.recipient.agent} has changed since {transfer.id}. {advice}")


async def verify(transfer: Transfer) -> None:
    advice = "Change it back, or close the transfer and send the task to a new conversation."
    require_same(transfer, await identity(transfer.recipient.agent), advice)


async def ready(sessions: Sessions, route: Route) -> dict[str, Any]:
    """Make the session if it is missing. Returns what the row must hold to find the message again after a crash."""
    party = route.party
    past = await asyncio.to_thread(history.find, profiles.get(party.agent), party.conversation)
    if route.channel == "session" and not party.session:
        party = Party(party.agent, party.conversation, sessions.create(party.agent, route.folder).name)
        if party.conversation:
            await sessions.reset(party.session, party.conversation)
    return {"recipient": party, "channel": route.channel, "offset": os.path.getsize(past.path) if past else 0}


async def deliver(sessions: Sessions, route: Route, recipient: Party, text: str, key: str, scope: str = "") -> None:
    """Raises `peers.MaybeDelivered` if the message may have arrived, and any other `HandoffError` if it has not."""
    if route.live:
        await peers.send(profiles.get(recipient.agent), route.live, text)
    else:
        sessions.submit(recipient.session, Message(text), key=key, scope=scope, once=True)


def undelivered(transfer: Transfer, cause: str) -> dict[str, Any]:
    """The change for a message that is known not to have arrived. After a supplement, the question is still open."""
    if not transfer.attempt:
        return {"state": "failed", "detail": cause}
    state = "needs-info" if transfer.receipt_kind else "unconfirmed"
    return {"state": state, "detail": f"The supplement was not sent: {cause}", "supplements": transfer.supplements[:-1]}
