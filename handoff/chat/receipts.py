"""A transfer's receipt card, which follows its state. Acceptance moves the chat to the recipient."""

import asyncio
from weakref import WeakValueDictionary

import msgspec

from handoff.chat import actions, scopes, views
from handoff.chat.context import Chat
from handoff.chat.database import db
from handoff.chat.request import Address
from handoff.chat.texts import hidden, one_line, t
from handoff.chat.views import View
from handoff.lark import cards, limits
from handoff.transfer import ledger
from handoff.transfer.records import Transfer

_COLOURS: dict[str, cards.Colour] = {
    "sending": "blue",
    "pending": "blue",
    "accepted": "green",
    "declined": "red",
    "failed": "red",
    "closed": "grey",
}
_showing: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


class Receipt(msgspec.Struct):
    address: Address
    card: str = ""
    shown: str = ""  # What the card says, to tell whether it is up to date.
    moved: bool = False


def hear(chat: Chat, transfer: Transfer) -> None:
    """A chat also follows a transfer that its agent began, with the MCP tools or the CLI."""
    if _find(transfer.id) is None:
        source = chat.sessions.find(transfer.source.session)
        if source is None or transfer.state in ("prepared", "sending", "failed", "closed"):
            return
        if (address := chat.handing.get(source.id) or next(iter(chat.audience(source)), None)) is None:
            return
        _save(transfer.id, Receipt(address))
    _follow(chat, transfer)


def renew(chat: Chat, transfer: Transfer, address: Address) -> None:
    """Somebody asked for a transfer that is under way already: show it again, where they asked."""
    known = _find(transfer.id)
    if known is None or known.address != address:
        _save(transfer.id, Receipt(address))
        _follow(chat, transfer)


def recover(chat: Chat) -> None:
    for (transfer_id,) in db().execute("SELECT transfer FROM chat_receipts").fetchall():
        if transfer := ledger.find(transfer_id):
            _follow(chat, transfer)


def shown_in(scope: str) -> list[str]:
    """The ids of the transfers that this scope follows, newest first."""
    rows = db().execute("SELECT transfer, receipt FROM chat_receipts ORDER BY rowid DESC")
    return [row[0] for row in rows if msgspec.json.decode(row[1], type=Receipt).address.scope == scope]


def _follow(chat: Chat, transfer: Transfer) -> None:
    receipt = _find(transfer.id)
    recipient = chat.sessions.find(transfer.recipient.session)
    if receipt and recipient and transfer.state == "accepted" and not receipt.moved:
        chat.sessions.use(receipt.address.scope, recipient.name)
        scopes.change(receipt.address.scope, folder=recipient.folder, backend=recipient.agent)
        receipt.moved = True
        _save(transfer.id, receipt)
    chat.spawn(_show(chat, transfer.id))


async def _show(chat: Chat, transfer_id: str) -> None:
    async with _showing.setdefault(transfer_id, asyncio.Lock()):
        if (receipt := _find(transfer_id)) is None:
            return
        transfer = ledger.get(transfer_id)
        view, card = _view(transfer, receipt), receipt.card
        if (words := view.text()) != receipt.shown and not (card and await chat.post.update(card, view)):
            key = f"receipt {transfer.id} {transfer.version} {receipt.address.message}"
            card = await chat.post.send(receipt.address, view, key)
        if transfer.state in ("closed", "failed"):
            db().execute("DELETE FROM chat_receipts WHERE transfer = ?", (transfer_id,))
        elif (latest := _find(transfer_id)) and latest.address == receipt.address:
            _save(transfer_id, msgspec.structs.replace(latest, card=card, shown=words))


def _view(transfer: Transfer, receipt: Receipt) -> View:
    scope, state = receipt.address.scope, transfer.state.replace("-", "_")
    facts = (t("fact_goal"), one_line(transfer.goal, 300)), (t("fact_from"), transfer.source)
    elements = [views.facts(*facts, (t("fact_to"), transfer.recipient))]
    if transfer.receipt:
        label = t("receipt_self_reported" if transfer.receipt_kind == "self-reported" else "receipt_verified")
        elements += [cards.note(label), cards.text(limits.clip(hidden(transfer.receipt), 10_000))]
    if transfer.detail:
        elements.append(cards.text(one_line(transfer.detail, 1000)))
    if receipt.moved and transfer.state == "accepted":
        elements.append(cards.text(t("transfer_moved", name=transfer.recipient.session)))
    commands = []
    if transfer.state in ("needs-info", "unconfirmed"):
        command = f"/handoff answer {transfer.id}"
        value = actions.sign(command, scope, nonce=f"supplement:{transfer.id}:{transfer.attempt}")
        elements.append(cards.form([cards.text_input("text", t("transfer_supplement"))], t("submit"), value))
        commands.append(f"{command} …")
    if transfer.state not in ("sending", "closed", "failed"):
        commands.append(f"/handoff close {transfer.id}")
        elements.append(views.button(t("transfer_close"), commands[-1], scope))
    elements.append(cards.note(t("or_type", commands=" · ".join(commands)) if commands else transfer.id))
    return View(elements, t(f"transfer_{state}"), _COLOURS.get(transfer.state, "orange"))


def _find(transfer_id: str) -> Receipt | None:
    row = db().execute("SELECT receipt FROM chat_receipts WHERE transfer = ?", (transfer_id,)).fetchone()
    return msgspec.json.decode(row[0], type=Receipt) if row else None


def _save(transfer_id: str, receipt: Receipt) -> None:
    query = "INSERT INTO chat_receipts VALUES (?, ?) ON CONFLICT DO UPDATE SET receipt = excluded.receipt"
    db().execute(query, (transfer_id, msgspec.json.encode(receipt)))
