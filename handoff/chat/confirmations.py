"""Holding a request until somebody confirms it. It is then handled again from the start."""

import time

import msgspec

from handoff.chat import asks, inbox, trust
from handoff.chat.access import Role
from handoff.chat.asks import Ask
from handoff.chat.context import Call, Chat, owners_chat
from handoff.chat.request import Address, private_scope
from handoff.chat.texts import Refusal, duration, one_line, t
from handoff.chat.views import View
from handoff.lark import cards
from handoff.lark.cards import Element
from handoff.sessions.queue import LIMIT

# A card that destroys something must not lie in wait for a stray tap.
DESTRUCTIVE_SECONDS = 600


class Held(Exception):
    """The request waits for a confirmation."""


def require_trust(call: Call, folder: str) -> None:
    if trust.is_trusted(folder):
        return
    root, request = trust.root_of(folder), call.request
    here = call.role == Role.OWNER and request.source != "comment"
    if (address := request.address if here else owners_chat()) is None:
        raise Refusal("trust_needed", folder=root)
    view = View([cards.text(t("trust_text", folder=root))], t("trust_title"), "orange")
    known = asks.on(f"trust:{root}")
    ask = _hold(call, Ask("trust", f"trust:{root}", address, Role.OWNER, view, folder=root))
    if request.source != "comment" and (known or not here) and len(inbox.held(ask.number)) <= 3:
        call.chat.tell(request.address, t("trust_waiting", folder=root, number=ask.number))
    raise Held


def require_fresh(call: Call, minutes: float, said: str) -> None:
    request = call.request
    age = request.received_at - request.sent_at
    if minutes and age > minutes * 60 and "late" not in request.confirmed:
        address = Address(private_scope(request.sender)) if request.source == "comment" else request.address
        words = [cards.text(t("late_text", age=duration(age))), cards.note(one_line(said, 300) or t("late_no_text"))]
        view = View(words, t("late_title"), "orange")
        _hold(call, Ask("late", f"late:{request.key}", address, Role.ADMIN, view, sender=request.sender))
        raise Held


def require_consent(call: Call, kind: asks.Kind, title: str, text: str) -> None:
    request = call.request
    if kind not in request.confirmed:
        view = View([cards.text(text)], title, "red")
        _hold(call, Ask(kind, f"{kind}:{request.key}", request.address, Role.ADMIN, view, lifetime=DESTRUCTIVE_SECONDS))
        raise Held


def settle(chat: Chat, ask: Ask, agreed: bool, user: str) -> None:
    if agreed and ask.kind == "trust":
        trust.grant(ask.folder)
    for request in inbox.held(ask.number):
        if agreed:
            confirmed = msgspec.structs.replace(request, confirmed=(*request.confirmed, ask.kind))
            inbox.release(confirmed)
            chat.dispatch(confirmed)
        else:
            inbox.finish(request.key)
            if request.scope != ask.address.scope and request.source != "comment":
                chat.tell(request.address, t("not_confirmed"))
    outcome = "confirmed" if agreed else "cancelled" if user else "expired"
    asks.close(chat, ask.number, t(outcome), user, "green" if agreed else "grey")


def drop_held(chat: Chat, scope: str, user: str) -> int:
    """Forget what the scope has waiting for a confirmation, and close the cards that nothing waits for."""
    dropped = [request for request in inbox.in_state("held") if request.scope == scope]
    for request in dropped:
        inbox.finish(request.key)
    for ask in asks.every() if dropped else ():
        if not ask.prompt and not inbox.held(ask.number):
            asks.close(chat, ask.number, t("cancelled"), user)
    return len(dropped)


def expire(chat: Chat) -> None:
    for ask in asks.every():
        if not (ask.prompt or ask.outcome) and time.time() > ask.created + ask.lifetime:
            settle(chat, ask, False, "")


def _hold(call: Call, ask: Ask) -> Ask:
    ask = asks.put(call.chat, ask, _controls)
    if len(inbox.held(ask.number)) >= LIMIT:
        raise Refusal("queue_full", count=LIMIT)
    inbox.hold(call.request, ask.number)
    return ask


def _controls(ask: Ask) -> list[Element]:
    yes, no = f"/confirm {ask.number}", f"/cancel {ask.number}"
    style: cards.Style = "danger" if ask.view.colour == "red" else "primary"
    buttons = cards.row(ask.button(t(f"confirm_{ask.kind}"), yes, style), ask.button(t("cancel"), no))
    return [buttons, cards.note(t("or_type", commands=f"{yes} · {no}"))]
