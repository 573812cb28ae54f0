"""Answering approvals, questions and confirmations."""

import time

from handoff.agents.events import Answer
from handoff.chat import answers, asks, confirmations, syntax
from handoff.chat.asks import Ask
from handoff.chat.context import Call, Reply, Usage
from handoff.chat.texts import Refusal, t

_CONFIRMATIONS = ("trust", "late", "close", "worktree")


async def approve(call: Call) -> Reply:
    ask, rest = _pick(call, "approval")
    if rest:
        raise Usage  # "/approve no, wait" must not approve.
    return await _give(call, ask, Answer())


async def deny(call: Call) -> Reply:
    ask, reason = _pick(call, "approval")
    return await _give(call, ask, Answer(allow=False, reason=reason))


async def answer(call: Call) -> Reply:
    ask, text = _pick(call, "question", "approval")
    if not ask.questions:
        raise Refusal("ask_other_kind", command=_command_for(ask))
    form = call.request.form
    choices = answers.typed(ask.questions, text) if text else answers.from_form(ask.questions, form)
    return await _give(call, ask, Answer(choices=choices))


async def confirm(call: Call) -> Reply:
    ask, rest = _pick(call, *_CONFIRMATIONS)
    if rest:
        raise Usage
    if time.time() > ask.created + ask.lifetime:
        confirmations.expire(call.chat)
        raise Refusal("stale")
    confirmations.settle(call.chat, ask, True, call.request.sender)
    return None


async def cancel(call: Call) -> Reply:
    ask, reason = _pick(call, "question", *_CONFIRMATIONS)
    if ask.prompt:
        return await _give(call, ask, Answer(allow=False, reason=reason))
    confirmations.settle(call.chat, ask, False, call.request.sender)
    return None


def _pick(call: Call, *kinds: str) -> tuple[Ask, str]:
    """The ask that is meant, and the rest of the argument."""
    waiting = asks.waiting_in(call.scope)
    word, rest = syntax.first_word(call.argument)
    if (number := syntax.number(word)) is not None:
        ask = next((ask for ask in waiting if ask.number == number), None)
        if ask is None:
            raise Refusal("ask_closed", number=number)
        if ask.kind not in kinds:
            raise Refusal("ask_other_kind", command=_command_for(ask))
    else:
        fitting = [ask for ask in waiting if ask.kind in kinds]
        # Without a number it can only mean something that its sender has seen.
        if len(fitting) != 1 or fitting[0].created > call.request.sent_at:
            if not waiting:
                raise Refusal("ask_none")
            raise Refusal("ask_which", commands=" · ".join(map(_command_for, fitting or waiting)))
        ask, rest = fitting[0], call.argument
    if call.request.sender != ask.sender:
        call.require(ask.role)
    return ask, rest


def _command_for(ask: Ask) -> str:
    return f"/answer {ask.number} …" if ask.questions else f"/{'approve' if ask.prompt else 'confirm'} {ask.number}"


async def _give(call: Call, ask: Ask, answer: Answer) -> Reply:
    session = call.chat.session_by_id(ask.session)
    if session is None or not await call.sessions.answer(session.name, ask.prompt, answer, call.request.sender):
        raise Refusal("ask_closed", number=ask.number)
    # The card says who chose what. If there is none, this does.
    return None if ask.card != "" else t("received")
