"""What follows an acceptance: the source's queue is held, and once the source has stopped, the recipient begins."""

import asyncio
import time

from handoff.agents import live
from handoff.agents.peers import MaybeDelivered
from handoff.errors import HandoffError
from handoff.render import render
from handoff.sessions.manager import Sessions
from handoff.transfer import dispatch, ledger, routes, steps, targets
from handoff.transfer.records import Party, Transfer

# A source needs a moment to tell its user. One that works on regardless must not stall the task for good.
SOURCE_STOP_SECONDS = 60


def hold_source(sessions: Sessions, transfer: Transfer) -> Transfer:
    """Held while the transfer is accepted, and let go when it is closed."""
    if transfer.hold and transfer.state == "closed":
        for each in sessions.all():
            if transfer.id in each.held:
                sessions.release(each.name)
        return ledger.change(transfer, hold="")
    if transfer.hold != "due":
        return transfer
    if source := routes.session_of(sessions, transfer.source):
        why = f"{transfer.recipient} has the task; `handoff transfer close {transfer.id}` releases it"
        sessions.hold(source.name, why)
    return ledger.change(transfer, hold="on" if source else "")


def key(transfer: Transfer) -> str:
    return f"{transfer.id} proceed"


async def proceed(sessions: Sessions, transfer: Transfer) -> Transfer:
    if transfer.proceed == "due":
        waited = time.time() - transfer.updated > SOURCE_STOP_SECONDS
        if not waited and await _at_work(sessions, transfer.source):
            return transfer
        transfer = await _send(sessions, transfer)
    if transfer.proceed != "sending":
        return transfer
    run = sessions.run_for(key(transfer))
    if run is None and transfer.channel == "session":  # The daemon ended before it was queued.
        return ledger.change(transfer, proceed="due")
    if run is None:
        return ledger.change(transfer, proceed="unknown", detail="The daemon ended while telling it to begin.")
    if run.started:
        return ledger.change(transfer, proceed="sent")
    return transfer if run.active else _not_told(transfer, run.cause or f"the turn was {run.state}.")


async def _send(sessions: Sessions, transfer: Transfer) -> Transfer:
    try:
        await dispatch.verify(transfer)
        route = await routes.locate(sessions, transfer.recipient, transfer.root)
        if route.channel == "inbox":
            raise HandoffError("its conversation is open where no message can reach it.")
        where = await dispatch.ready(sessions, route)
    except HandoffError as error:
        return _not_told(transfer, str(error))
    transfer = ledger.change(transfer, proceed="sending", **where)
    text = render("transfer/proceed.md.j2", id=transfer.id, root=transfer.root, goal=transfer.goal)
    scope = next(iter(sessions.scopes(transfer.recipient.session)), "")
    try:
        await dispatch.deliver(sessions, route, transfer.recipient, text, key(transfer), scope)
    except MaybeDelivered as error:
        return ledger.change(transfer, proceed="unknown", detail=steps.shown(str(error)))
    except HandoffError as error:
        return _not_told(transfer, str(error))
    return ledger.change(transfer, proceed="sent") if route.live else transfer


def _not_told(transfer: Transfer, cause: str) -> Transfer:
    return ledger.change(transfer, proceed="failed", detail=steps.shown(f"It was not told to begin: {cause}"))


async def _at_work(sessions: Sessions, source: Party) -> bool:
    session = routes.session_of(sessions, source)
    if session and session.mode == "headless":
        return any(run.state != "queued" for run in sessions.active(session.name))
    profile = targets.backend(source.agent)
    if profile is None or not source.conversation:
        return False
    opened = (await asyncio.to_thread(live.open_conversations, profile)).get(source.conversation)
    return opened is not None and opened.busy
