"""Looking at a terminal session, and pressing its keys."""

from collections.abc import Awaitable, Callable

from handoff.chat import remote, syntax, views
from handoff.chat.context import Call, Reply, Usage
from handoff.chat.texts import Refusal, hidden, t
from handoff.chat.views import View
from handoff.lark import limits
from handoff.sessions.records import KEYS, Screen, ScreenChanged, Session

TAIL_BYTES = 22_000
_SPELLINGS = {"escape": "esc", "return": "enter", "ctrl+c": "ctrl-c", "c-c": "ctrl-c", "^c": "ctrl-c"}


async def tail(call: Call) -> Reply:
    lines = syntax.number(call.argument) if call.argument else 80
    if lines is None or not 20 <= lines <= 300:
        raise Usage
    session = _terminal(call)
    text = hidden(await call.sessions.tail(session.name, lines)).rstrip() or " "
    files = {"tail.txt": text} if limits.size(text) > TAIL_BYTES else {}
    return View([views.code_tail(text, TAIL_BYTES)], session.name, files=files)


async def manual(call: Call) -> Reply:
    session, word = _terminal(call), syntax.fold(call.argument)
    if word not in ("", "off"):
        raise Usage
    if word:
        remote.retire(call.chat, session, "manual_left")
        return remote.ended(session, "manual_left")
    await _show(call, session, await call.sessions.screen(session.name))
    return None


async def press_key(call: Call) -> Reply:
    key = syntax.fold(call.argument)
    if (key := _SPELLINGS.get(key, key)) not in KEYS:
        raise Refusal("no_such_key", keys=", ".join(KEYS))
    return await _act(call, lambda name, seen: call.sessions.press(name, key, seen))


async def type_text(call: Call) -> Reply:
    return await _act(call, lambda name, seen: call.sessions.type(name, _text(call), False, seen))


async def submit_text(call: Call) -> Reply:
    return await _act(call, lambda name, seen: call.sessions.type(name, _text(call), True, seen))


def _text(call: Call) -> str:
    if text := call.argument or str(call.request.form.get("text", "")):
        return text
    raise Usage


def _terminal(call: Call) -> Session:
    session = call.session if call.request.session else call.sessions.current(call.scope)
    if session is None or session.mode != "terminal":
        raise Refusal("not_terminal")
    return session


async def _act(call: Call, action: Callable[[str, str | None], Awaitable[Screen]]) -> Reply:
    session = _terminal(call)
    try:
        screen = await action(session.name, call.request.screen or None)
    except ScreenChanged as changed:
        await _show(call, session, changed.screen, t("screen_changed"))
        return None
    if call.request.source != "click":
        return View([views.code_tail(remote.visible(screen))], session.name)
    if screen.state in ("approval", "question", "exited"):
        remote.retire(call.chat, session, "manual_over")
        return remote.ended(session, "manual_over")
    await _show(call, session, screen)
    return None


async def _show(call: Call, session: Session, screen: Screen, notice: str = "") -> None:
    address = call.request.address
    clicked = address.message if call.request.source == "click" else ""
    await remote.show(call.chat, address, session, screen, clicked=clicked, notice=notice)
