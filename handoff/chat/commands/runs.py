"""Listing, stopping and retrying runs."""

import time

from handoff.chat import confirmations, run_cards, syntax, views
from handoff.chat.access import Role
from handoff.chat.context import Call, Reply
from handoff.chat.request import kind_of
from handoff.chat.texts import Refusal, duration, one_line, t
from handoff.chat.views import View
from handoff.lark import cards
from handoff.lark.cards import Element
from handoff.sessions.queue import LIMIT
from handoff.sessions.records import QueueFull, Run


async def stop(call: Call) -> Reply:
    sessions = call.sessions
    if call.argument:
        run = _named(call)
        if not await sessions.cancel(run.id):
            raise Refusal("run_ended", run=run.id)
        return None  # Its card says so.
    dropped = confirmations.drop_held(call.chat, call.scope, call.request.sender)
    shells = [ended for ended, scope in call.chat.shells.items() if scope == call.scope and call.role >= Role.ADMIN]
    for ended in shells:
        ended.set()
    interrupted = bool(shells)
    # The scope may have runs in sessions that it does not point at: it switched, or replied to a commit card.
    current = sessions.current(call.scope)
    elsewhere = [run for run in sessions.active() if run.scope == call.scope]
    for run in reversed([run for run in elsewhere if not current or run.session != current.name]):
        if await sessions.cancel(run.id):
            dropped, interrupted = dropped + (run.state == "queued"), interrupted or run.state != "queued"
    if current:
        had_turn, queued = await sessions.stop(current.name)
        dropped, interrupted = dropped + len(queued), interrupted or had_turn
    if not (interrupted or dropped):
        return t("nothing_to_stop")
    return t("stopped_and_dropped", count=dropped) if dropped else t("stopped")


async def retry(call: Call) -> Reply:
    latest = next(iter(call.sessions.runs(call.scope, 1)), None)
    run = _named(call) if call.argument else latest
    if run is None or run.scope != call.scope:
        raise Refusal("no_runs")
    if run.command:
        call.require(Role.ADMIN)
    if not run.retryable:
        raise Refusal("not_retryable", run=run.id, state=t(f"state_{run.state}"))
    try:
        submitted = call.sessions.retry(run.id, call.scope, call.request.sender)
    except QueueFull:
        raise Refusal("queue_full", count=LIMIT) from None
    return t("already_retried", run=run.id, again=submitted.run.id) if submitted.outcome == "duplicate" else None


async def list_runs(call: Call) -> Reply:
    if call.argument:
        return _details(call, _named(call))
    elements: list[Element] = []
    for run in call.sessions.runs(call.scope):
        elements.append(cards.text("\n".join(filter(None, [summary(run), one_line(run.cause, 200)]))))
        elements.append(cards.row(views.button(t("details"), f"/runs {run.id}", call.scope), *_buttons(call, run)))
    return View(elements, t("runs_title")) if elements else t("no_runs")


def summary(run: Run) -> str:
    when = t("ago", age=duration(time.time() - run.created))
    return f"{run.id} · {t(f'state_{run.state}')} · {when} · {one_line(run.message.text, 50)}"


def _details(call: Call, run: Run) -> View:
    facts = views.facts(
        (t("fact_state"), t(f"state_{run.state}")),
        (t("fact_session"), run.session),
        (t("fact_asked"), t("ago", age=duration(time.time() - run.created))),
        (t("fact_took"), run.started and duration((run.ended or time.time()) - run.started)),
        (t("fact_message"), one_line(run.message.text, 500)),
        (t("fact_cause"), run.cause),
        (t("fact_answer"), one_line(run.text, 500)),
    )
    return View([facts, *_buttons(call, run)], t("run_title", run=run.id))


def _buttons(call: Call, run: Run) -> list[Element]:
    if run.active:
        return [views.button(t("stop"), f"/stop {run.id}", call.scope, "danger", nonce=run_cards.stop_nonce(run))]
    return [run_cards.retry_button(run, call.scope)] if run.retryable and kind_of(run.scope) != "doc" else []


def _named(call: Call) -> Run:
    """A run belongs to the scope that asked for it. One that no scope asked for belongs to those that watch it."""
    run = call.sessions.run(syntax.fold(call.argument))
    if run is None or call.scope not in ([run.scope] if run.scope else call.sessions.scopes(run.session)):
        raise Refusal("no_such_run", run=one_line(call.argument, 20))
    return run
