"""Which session a scope speaks to, and which conversation that session is in."""

import asyncio
import itertools
import time

import msgspec

from handoff.agents import history, live, profiles
from handoff.chat import confirmations, syntax, views
from handoff.chat.access import Role
from handoff.chat.context import Call, Reply, Usage
from handoff.chat.texts import Refusal, duration, one_line, t
from handoff.chat.views import View
from handoff.lark import cards
from handoff.lark.cards import Element
from handoff.sessions import settings as session_settings
from handoff.sessions.records import Session

MOST_SESSIONS = 20
MOST_CONVERSATIONS = 10
SWITCH_SECONDS = 3600


async def start_afresh(call: Call) -> Reply:
    session = call.session
    if session.home != call.scope:
        call.require(Role.ADMIN)  # It is somebody else's conversation too.
    confirmations.drop_held(call.chat, call.scope, call.request.sender)
    await call.sessions.reset(session.name)
    return t("fresh", agent=session.agent, folder=session.folder)


async def resume(call: Call) -> Reply:
    session = call.session
    profile = profiles.get(session.agent)
    past = await asyncio.to_thread(history.conversations, profile, session.folder, MOST_CONVERSATIONS)
    if not call.argument:
        call.chat.listings[call.scope] = [each.id for each in past]
        return _past_view(call, session, past) if past else t("no_conversations", agent=session.agent)
    # A number means the list as it was shown, though the order has changed since.
    shown = call.chat.listings.get(call.scope) or [each.id for each in past]
    number = syntax.number(call.argument)
    wanted = shown[number - 1] if number and number <= len(shown) else call.argument
    chosen = await asyncio.to_thread(history.find, profile, wanted)
    if chosen is None or chosen.folder != session.folder:
        raise Refusal("no_such_conversation", name=one_line(call.argument, 40))
    await switch_conversation(call, session, chosen.id)
    return View([views.by(t("resumed", title=one_line(chosen.title or chosen.id)), call.request.sender)], replaces=True)


async def switch_conversation(call: Call, session: Session, conversation: str) -> None:
    if conversation == session.conversation:
        return
    # Resuming it beside an open terminal works, and that terminal never sees the new turns.
    ours = any(other.conversation == conversation and other.mode == "headless" for other in call.sessions.all())
    if not ours and conversation in await asyncio.to_thread(live.open_conversations, profiles.get(session.agent)):
        raise Refusal("conversation_open")
    await call.sessions.reset(session.name, conversation)


async def set_timeout(call: Call) -> Reply:
    session, word = call.session, syntax.fold(call.argument)
    if session.mode == "terminal":
        raise Refusal("timeout_terminal")
    if word:
        minutes = None if word == "default" else 0 if word == "off" else syntax.amount(word)
        if minutes is None and word != "default":
            raise Usage
        call.sessions.set_timeout(session.name, minutes)
    own = call.session.timeout
    minutes = session_settings.load().timeout_minutes if own is None else own
    return t("timeout_on", minutes=f"{minutes:g}") if minutes else t("timeout_off")


async def list_sessions(call: Call) -> Reply:
    current, everything = call.sessions.current(call.scope), call.sessions.all()
    if not everything:
        return t("no_sessions")
    shown = sorted(everything, key=lambda each: (each != current, each.mode != "terminal"))[:MOST_SESSIONS]
    elements: list[Element] = []
    for agent, group in itertools.groupby(sorted(shown, key=lambda each: each.agent), lambda each: each.agent):
        elements.append(views.facts((agent, " ")))
        elements += [_session_row(call, session, session == current) for session in group]
    more = t("more_sessions", count=len(everything) - len(shown)) if len(everything) > len(shown) else ""
    return View([*elements, cards.note(f"{more} {t('or_type', commands='/use NAME')}".strip())], t("sessions_title"))


async def use(call: Call) -> Reply:
    session = call.sessions.use(call.scope, _named(call).name)
    words = t("using", name=session.name, agent=session.agent, folder=session.folder)
    if session.held:
        words += " " + t("still_held")
    return View([views.by(words, call.request.sender)], replaces=True)


async def close(call: Call) -> Reply:
    if not (call.argument or call.request.session or call.sessions.current(call.scope)):
        raise Refusal("no_sessions")
    session = call.session if call.request.session or not call.argument else _named(call)
    call.request = msgspec.structs.replace(call.request, session=session.id)
    text = t(f"close_{session.mode}", name=session.name, agent=session.agent, folder=session.folder)
    confirmations.require_consent(call, "close", t("close_title", name=session.name), text)
    await call.sessions.close(session.name)
    return t("closed", name=session.name)


def _named(call: Call) -> Session:
    if session := call.sessions.find(syntax.fold(syntax.unquoted(call.argument))):
        return session
    raise Refusal("no_such_session", name=one_line(call.argument, 40))


def _session_row(call: Call, session: Session, current: bool) -> Element:
    state = t("busy") if call.sessions.busy(session.name) else ""
    facts = [session.name, t(f"mode_{session.mode}"), state, one_line(session.folder, 100)]
    words = " · ".join(filter(None, facts))
    if current:
        return cards.text(f"● {words}")
    return views.button(words, f"/use {session.name}", call.scope, session=session.id, lifetime=SWITCH_SECONDS)


def _past_view(call: Call, session: Session, past: list[history.Past]) -> View:
    elements = []
    for number, each in enumerate(past, 1):
        words = (
            f"{number}. {one_line(each.title or each.id, 60)} · {t('ago', age=duration(time.time() - each.updated))}"
        )
        button = views.button(words, f"/resume {each.id}", call.scope, session=session.id)
        elements.append(cards.text(f"● {words}") if each.id == session.conversation else button)
    footer = cards.note(t("or_type", commands="/resume N"))
    return View([*elements, footer], t("resume_title", agent=session.agent))
