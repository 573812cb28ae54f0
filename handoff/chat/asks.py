"""Everything that waits for a person: an agent's approval or question, and our own confirmations.

Each has a number to type and one card, which is updated in place when it closes. Its row lives until then, so a
restart finishes what the last daemon began.
"""

import asyncio
import time
from collections.abc import Callable
from typing import Literal
from weakref import WeakValueDictionary

import msgspec

from handoff import store
from handoff.agents.events import Question
from handoff.chat import actions, inbox, views
from handoff.chat.access import Role
from handoff.chat.context import Chat
from handoff.chat.database import db
from handoff.chat.request import Address
from handoff.chat.views import View
from handoff.lark.cards import Colour, Element, Style

Kind = Literal["approval", "question", "trust", "late", "close", "worktree"]
_showing: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()


class Ask(msgspec.Struct):
    kind: Kind
    subject: str  # Only one is open on a subject.
    address: Address
    role: Role  # Who may answer.
    view: View
    session: str = ""
    prompt: str = ""
    questions: tuple[Question, ...] = ()
    folder: str = ""
    sender: str = ""  # Who may answer whatever their role.
    lifetime: int = actions.LIFETIME
    number: int = 0
    created: float = 0
    controls: list[Element] = []
    card: str | None = None  # Empty if it went as text.
    outcome: Element | None = None

    @property
    def nonce(self) -> str:
        return f"ask:{self.number}"

    def button(self, label: str, command: str, style: Style = "default") -> Element:
        scope = self.address.scope
        return views.button(
            label, command, scope, style, session=self.session, nonce=self.nonce, lifetime=self.lifetime
        )


def put(chat: Chat, ask: Ask, controls: Callable[[Ask], list[Element]]) -> Ask:
    """Open the ask, unless one is open on its subject. `controls` gets it with its number."""
    if known := on(ask.subject):
        return known
    with store.transaction(db()) as database:
        added = database.execute("INSERT INTO chat_asks (subject, ask) VALUES (?, '')", (ask.subject,))
        ask.number, ask.created = added.lastrowid or 0, time.time()
        ask.controls = controls(ask)
        _save(ask)
    chat.spawn(show(chat, ask.number))
    return ask


def close(chat: Chat, number: int, outcome: str, user: str = "", colour: Colour = "grey") -> None:
    if (ask := find(number)) is None or ask.outcome:
        return
    ask.outcome, ask.view.colour = views.by(outcome, user), colour
    with store.transaction(db()):
        _save(ask)
        inbox.spend(actions.key_of(ask.nonce))
    chat.spawn(show(chat, number))


async def show(chat: Chat, number: int) -> None:
    """Bring Lark up to date with the row. Safe to repeat."""
    async with _showing.setdefault(number, asyncio.Lock()):
        if (ask := find(number)) and ask.card is None and not ask.outcome:
            card = await chat.post.send(ask.address, _with(ask, ask.controls), f"ask {number} {ask.created}")
            if ask := find(number):  # It may have closed meanwhile.
                ask.card, ask.view.files = card, {}
                _save(ask)
        if ask and ask.outcome:
            if ask.card:
                await chat.post.update(ask.card, _with(ask, [ask.outcome]))
            db().execute("DELETE FROM chat_asks WHERE number = ?", (number,))


def find(number: int) -> Ask | None:
    return next(iter(_select("number = ?", number)), None)


def on(subject: str) -> Ask | None:
    return next(iter(_select("subject = ?", subject)), None)


def every() -> list[Ask]:
    return _select("1")


def waiting_in(scope: str) -> list[Ask]:
    return [ask for ask in _select("subject IS NOT NULL") if ask.address.scope == scope]


def _with(ask: Ask, last: list[Element]) -> View:
    return msgspec.structs.replace(ask.view, elements=[*ask.view.elements, *last])


def _save(ask: Ask) -> None:
    row = (None if ask.outcome else ask.subject, msgspec.json.encode(ask), ask.number)
    db().execute("UPDATE chat_asks SET subject = ?, ask = ? WHERE number = ?", row)


def _select(condition: str, *values: object) -> list[Ask]:
    rows = db().execute(f"SELECT ask FROM chat_asks WHERE {condition} ORDER BY number", values)
    return [msgspec.json.decode(row[0], type=Ask) for row in rows]
