"""The manual-control card: a terminal's latest output, and keys that work only while it still looks like that."""

import os

from handoff.chat import actions, inbox, views
from handoff.chat.context import Chat
from handoff.chat.request import Address
from handoff.chat.texts import hidden, t
from handoff.chat.views import View
from handoff.lark import cards
from handoff.sessions.records import Screen, Session
from handoff.sessions.terminal.screen import last_lines

_LABELS = {"up": "↑", "down": "↓", "left": "←", "right": "→", "backspace": "⌫", "ctrl-c": "Ctrl-C"}
_ROWS = (("up", "down", "left", "right"), ("enter", "esc", "tab"), ("space", "backspace", "ctrl-c"))
LINES = 40


async def show(
    chat: Chat, to: Address, session: Session, screen: Screen, *, clicked: str = "", notice: str = ""
) -> None:
    """A session has one live card: the `clicked` one brought up to date, or a new one in place of the last."""
    if not clicked or chat.remotes.get(session.id, ("", ""))[0] != clicked:
        retire(chat, session, "manual_replaced")
    # All the buttons share a nonce, so each look at the screen allows one action.
    nonce = os.urandom(8).hex()
    view = _view(to.scope, session, screen, nonce, notice)
    live = chat.remotes[session.id] = (clicked, nonce)
    if not (clicked and await chat.post.update(clicked, view)):
        clicked = await chat.post.send(to, view)
    if chat.remotes.get(session.id) == live:
        chat.remotes[session.id] = (clicked, nonce)
    elif clicked:
        await chat.post.update(clicked, ended(session, "manual_over"))


def retire(chat: Chat, session: Session, why: str) -> None:
    card, nonce = chat.remotes.pop(session.id, ("", ""))
    if nonce:
        inbox.spend(actions.key_of(nonce))
    if card:
        chat.spawn(chat.post.update(card, ended(session, why)))


def ended(session: Session, why: str) -> View:
    return View([cards.text(t(why))], t("manual_title", name=session.name), "grey", replaces=True)


def visible(screen: Screen) -> str:
    return last_lines(hidden(screen.text), LINES) or " "


def _view(scope: str, session: Session, screen: Screen, nonce: str, notice: str) -> View:
    bound = {"session": session.id, "screen": screen.fingerprint, "nonce": nonce}

    def button(label: str, command: str) -> cards.Element:
        return views.button(label, command, scope, "default", **bound)

    keys = [cards.row(*(button(_LABELS.get(key, key.title()), f"/key {key}") for key in row)) for row in _ROWS]
    fields = [
        cards.text_input("text", t("some_text")),
        views.submit_button("type", t("type_only"), "/type", scope, **bound),
    ]
    value = actions.sign("/submit", scope, session=session.id, screen=screen.fingerprint, nonce=nonce)
    elements = [
        *([cards.text(notice)] if notice else []),
        views.code_tail(visible(screen), 10_000),
        *keys,
        cards.form(fields, t("type_and_submit"), value),
        cards.row(button(t("refresh"), "/manual"), button(t("manual_leave"), "/manual off")),
        cards.note(t("or_type", commands="/key enter · /type … · /submit … · /manual off")),
    ]
    return View(elements, t("manual_title", name=session.name), "orange")
