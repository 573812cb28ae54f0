"""Where a scope and its project stand."""

import asyncio
import os

from handoff.agents import profiles
from handoff.chat import run_cards, trust, views
from handoff.chat.access import Role
from handoff.chat.commands import runs
from handoff.chat.context import Call, Reply
from handoff.chat.texts import Refusal, one_line, t
from handoff.chat.views import View
from handoff.errors import HandoffError
from handoff.lark import cards
from handoff.notes import brief, tree
from handoff.notes.state import State


async def show_status(call: Call) -> Reply:
    sessions, request = call.sessions, call.request
    session = sessions.current(call.scope)
    terminal = session is not None and session.mode == "terminal"
    screen = await sessions.screen(session.name) if session and terminal else None
    queued = [run for run in sessions.active(session.name) if run.state == "queued"] if session else []
    confirmed = terminal or trust.is_trusted(call.folder)
    facts = views.facts(
        (t("fact_session"), f"{session.name} ({t(f'mode_{session.mode}')})" if session else t("no_session")),
        (t("fact_backend"), call.backend or profiles.get().name),
        (t("fact_folder"), call.folder if confirmed else t("unconfirmed_folder", folder=call.folder)),
        (t("fact_conversation"), session and session.conversation),
        (t("fact_screen"), screen and f"{screen.state} ({screen.pane})"),
        (t("fact_queued"), len(queued)),
        (t("fact_held"), session and session.held),
        (t("fact_last_run"), next(map(runs.summary, sessions.runs(call.scope, 1)), "")),
        *await asyncio.to_thread(_handoff_state, call.folder),
    )
    ids = cards.note(t("ids", chat=request.chat, sender=request.sender, role=t(f"role_{call.role.name.lower()}")))
    commands = ["/runs", "/handoff", "/new", *(["/sessions", "/ws list"] if call.role >= Role.ADMIN else [])]
    bound = session.id if session else ""
    buttons = [views.button(each, each, call.scope, session=bound if each == "/new" else "") for each in commands]
    return View([facts, ids, cards.row(*buttons)], t("status_title"))


async def show_brief(call: Call) -> Reply:
    root = tree.find_root(call.folder)
    if tree.Notes(root).layout is None:
        raise Refusal("no_notes", folder=root)
    parts = run_cards.answer(await asyncio.to_thread(brief.brief, root))
    parts[0].title = t("brief_title", name=os.path.basename(root))
    for part in parts:
        call.chat.tell(call.request.address, part)
    return None


def _handoff_state(folder: str) -> list[tuple[str, object]]:
    try:
        notes = tree.Notes(tree.find_root(folder))
        if notes.layout is None:
            return [(t("fact_handoff"), t("no_notes_short"))]
        state = State(notes)
    except HandoffError as error:
        return [(t("fact_handoff"), error)]
    return [
        (t("fact_objective"), one_line(state.objective or state.opening, 300)),
        (t("fact_status"), one_line(state.status, 300)),
        (t("fact_next"), one_line("; ".join(state.next_actions), 400)),
        (t("fact_blockers"), one_line("; ".join(state.blockers), 400)),
        (t("fact_last_check"), state.last_check and one_line(str(state.last_check), 200)),
    ]
