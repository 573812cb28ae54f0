"""Finding out what became of a message: from its run, or else from the recipient's own history. Never by sending."""

import asyncio
import itertools
import time
from collections.abc import Sequence
from typing import Any

from handoff.agents import history, live, profiles
from handoff.agents.history import Exchange
from handoff.agents.profiles import Profile
from handoff.sessions.manager import Sessions
from handoff.transfer import dispatch, ledger, routes, steps
from handoff.transfer.decisions import decided
from handoff.transfer.records import Party, Transfer

# Neither agent's channel confirms that a turn began. Codex looks at its queue every ten seconds.
ARRIVAL_SECONDS = 60


async def settle(sessions: Sessions, transfer: Transfer) -> Transfer:
    """One step for a transfer that is prepared, sending, pending or unknown, with no send under way."""
    if transfer.state == "prepared":
        return ledger.change(transfer, state="failed", detail="The daemon ended before anything was sent.")
    if transfer.channel == "session" and transfer.state != "unknown":
        transfer = await _from_run(sessions, transfer)
        return await _from_history(transfer) if transfer.state == "unknown" else transfer
    if transfer.state == "sending":
        transfer = ledger.change(transfer, state="unknown", detail="The daemon ended while it was being sent.")
    return await _from_history(transfer)


async def _from_run(sessions: Sessions, transfer: Transfer) -> Transfer:
    run = sessions.run_for(transfer.marker)
    if run is None and transfer.state == "sending" and time.time() - transfer.updated < 24 * 3600:
        return ledger.change(transfer, **dispatch.undelivered(transfer, "The daemon ended before it was queued."))
    if run is None:
        return ledger.change(transfer, state="unknown", detail="Its run is too old to be on record.")
    # A session goes on in a fresh conversation if its own is gone.
    recipient = routes.completed(sessions, Party(session=run.session)) if run.started else transfer.recipient
    recipient = recipient if recipient.conversation else transfer.recipient
    moved = recipient.conversation != transfer.recipient.conversation
    transfer = _set(transfer, state="pending", recipient=recipient, offset=0 if moved else transfer.offset)
    cause = steps.shown(run.cause or f"Its turn was {run.state.replace('_', ' ')}.")
    if run.active:
        return transfer
    if run.started is None:
        return ledger.change(transfer, **dispatch.undelivered(transfer, cause))
    if run.state != "finished":
        return ledger.change(transfer, state="unknown", detail=cause)
    if not decided([run.text], transfer.id) and (found := await asyncio.to_thread(_search, transfer)):
        return _conclude(transfer, [*found[1].answers, run.text])
    return _conclude(transfer, [run.text])


async def _from_history(transfer: Transfer) -> Transfer:
    profile = profiles.get(transfer.recipient.agent)
    if profile.fingerprint() != transfer.profile:
        return _set(transfer, state="unknown", detail=f"The profile of {profile.name} has changed. Change it back.")
    # Asked first: if it was closed then, the transcript that is read next is complete.
    opened = await asyncio.to_thread(live.open_conversations, profile)
    found = await asyncio.to_thread(_search, transfer)
    if found is None:
        late = transfer.state == "pending" and time.time() - transfer.updated > ARRIVAL_SECONDS
        return _set(transfer, state="unknown", detail="It is not in the recipient's history.") if late else transfer
    conversation, exchange = found
    transfer = _set(transfer, recipient=Party(profile.name, conversation, transfer.recipient.session))
    if exchange.abandoned:
        return ledger.change(transfer, state="unconfirmed", detail="The conversation was rewound to before the packet.")
    if exchange.over or transfer.channel == "session" or conversation not in opened:
        return _conclude(transfer, exchange.answers, steps.shown(exchange.error) or transfer.detail)
    return _set(transfer, state="pending", detail="")


def _conclude(transfer: Transfer, messages: Sequence[str], cause: str = "") -> Transfer:
    if decision := decided(messages, transfer.id):
        return steps.decide(transfer, *decision, verified=True)
    said = steps.shown(messages[-1]) if messages else ""
    detail = f"It arrived, and the turn ended without a decision. {cause}".strip()
    return ledger.change(transfer, state="unconfirmed", receipt=said, receipt_kind="", detail=detail)


def _search(transfer: Transfer) -> tuple[str, Exchange] | None:
    """The marker in the recipient's own conversation. A copy of it anywhere else proves nothing."""
    candidates = _candidates(profiles.get(transfer.recipient.agent), transfer)
    found = [
        (past.id, each) for past in candidates if (each := history.exchange(past, transfer.marker, transfer.offset))
    ]
    return found[0] if len(found) == 1 else None


def _candidates(profile: Profile, transfer: Transfer) -> list[history.Past]:
    if transfer.recipient.conversation:
        return list(filter(None, [history.find(profile, transfer.recipient.conversation)]))
    # A crash came before the new conversation told us its id.
    recent = itertools.takewhile(lambda past: past.updated >= transfer.created, history.scan(profile, transfer.root))
    return [past for past in recent if past.id != transfer.source.conversation]


def _set(transfer: Transfer, **values: Any) -> Transfer:
    same = all(getattr(transfer, name) == value for name, value in values.items())
    return transfer if same else ledger.change(transfer, **values)
