"""The daemon itself: its health, its processes and its connection."""

import asyncio
import contextlib
import os
import time

import psutil

from handoff import __version__, control
from handoff.agents.events import Message
from handoff.chat import conversation, inbox, syntax, views
from handoff.chat.context import Call, Reply
from handoff.chat.texts import Refusal, duration, hidden, one_line, t
from handoff.chat.views import View
from handoff.lark import cards, limits
from handoff.lark.errors import LarkError
from handoff.notes import tree
from handoff.sessions import settings as session_settings
from handoff.waiting import at_most

LOG_LINES = 200
_MARKS = {"ok": "✓", "warn": "!", "fail": "✗", "skip": "–"}
_DIAGNOSE = """\
Diagnose a problem with handoff, the bridge that carries this chat. Say where it stopped and what to do. Change nothing.

What was seen: {problem}

A message is logged as accepted, queued, run (starting, running, then how it ended) and answer delivered. The latest \
log lines:

{logs}"""


async def check_setup(call: Call) -> Reply:
    from handoff.doctor import checks

    results = await asyncio.to_thread(checks.run, tree.find_root(call.folder))
    lines = [" ".join(filter(None, [_MARKS[each.status], f"{each.name}:", each.detail, each.fix])) for each in results]
    worst = {each.status for each in results}
    colour: cards.Colour = "red" if "fail" in worst else "orange" if "warn" in worst else "green"
    return View([cards.text(limits.clip(hidden("\n".join(lines)), 20_000))], t("setup_title"), colour)


async def diagnose(call: Call) -> Reply:
    session = conversation.ready(call, call.session)
    logs = hidden("\n".join(await asyncio.to_thread(control.recent_logs, LOG_LINES)))
    text = _DIAGNOSE.format(problem=call.argument or "nothing in particular", logs=logs)
    conversation.submit(call, session, Message(text))
    return None


async def list_workers(call: Call) -> Reply:
    processes = call.sessions.processes()
    lines = []
    for each in processes:
        work = t("worker_busy", run=each.run.id) if each.run else t("worker_idle", age=duration(each.idle_seconds))
        facts = [each.session.name, f"pid {each.pid or '-'}", work, t("worker_queued", count=each.queued)]
        lines += [" · ".join(facts), f"    {each.session.folder} {each.session.conversation or ''}"]
        lines += [f"    {one_line(each.last_error, 200)}"] if each.last_error else []
    title = t("workers_title", count=len(processes), most=session_settings.load().pool_size)
    return View([cards.text(limits.clip(hidden("\n".join(lines)), 20_000) or t("no_workers"))], title)


async def show_daemon(call: Call) -> Reply:
    process = psutil.Process()
    facts = views.facts(
        ("pid", process.pid),
        (t("fact_version"), __version__),
        (t("fact_uptime"), duration(time.time() - process.create_time())),
        (t("fact_memory"), f"{process.memory_info().rss >> 20} MB"),
        (t("fact_connection"), call.chat.connection()),
        (t("fact_sessions"), len(call.sessions.all())),
        (t("fact_active"), str(len(call.sessions.active()))),
    )
    return View([facts], t("daemon_title"))


async def reconnect(call: Call) -> Reply:
    call.chat.reconnect()
    return t("reconnecting")


async def stop_daemon(call: Call) -> Reply:
    if call.argument and syntax.number(call.argument) not in (1, os.getpid()):
        raise Refusal("no_such_daemon", pid=os.getpid())
    inbox.finish(call.request.key)
    with contextlib.suppress(LarkError):
        await at_most(5, call.chat.post.send(call.request.address, t("exiting")))
    call.chat.stop_daemon()
    return None
