"""Handing the task to another agent, and answering its receipt."""

from handoff.chat import confirmations, receipts, syntax
from handoff.chat.context import Call, Reply, Usage
from handoff.chat.texts import Refusal
from handoff.transfer import targets


async def hand_over(call: Call) -> Reply:
    target, goal = syntax.first_word(call.argument)
    chat, session = call.chat, call.session
    if targets.inbox_party(target) is None:
        recipient = call.sessions.find(targets.normal(target))
        if recipient is None or recipient.mode == "headless":
            confirmations.require_trust(call, recipient.folder if recipient else session.folder)
    chat.handing[session.id] = call.request.address
    try:
        transfer = await chat.courier.hand_over(session, target, goal)
    finally:
        chat.handing.pop(session.id, None)
    receipts.renew(chat, transfer, call.request.address)
    return None


async def supplement(call: Call) -> Reply:
    word, text = syntax.first_word(call.argument)
    transfer_id = _followed(call, word)
    if not (text := text or str(call.request.form.get("text", "")).strip()):
        raise Usage
    await call.chat.courier.supplement(transfer_id, text)
    return None


async def close_transfer(call: Call) -> Reply:
    await call.chat.courier.close(_followed(call, call.argument))
    return None


def _followed(call: Call, word: str) -> str:
    """The transfer that is named, or else the latest, among those with a card in this scope."""
    for transfer_id in receipts.shown_in(call.scope):
        if syntax.fold(word) in ("", transfer_id.lower()):
            return transfer_id
    raise Refusal("no_such_transfer")
