"""Which session answers the comments in a cloud document."""

import asyncio
import re

from handoff.agents import history, profiles
from handoff.chat import scopes, syntax, views
from handoff.chat.commands import conversations, places
from handoff.chat.context import Call, Reply, Usage
from handoff.chat.request import doc_scope
from handoff.chat.texts import Refusal, one_line, t
from handoff.chat.views import View

_LINK = re.compile(r"/(docx|docs|doc|sheets|file|base|slides|wiki)/([A-Za-z0-9]{6,64})")


async def bind_document(call: Call) -> Reply:
    address, *rest = call.argument.split()
    if len(rest) > 2:
        raise Usage
    scope, sessions = await _scope(call, address), call.sessions
    profile = places.chosen_profile(rest[0] if rest else call.backend or "default")
    wanted = rest[1] if len(rest) == 2 else ""
    if managed := sessions.find(wanted):
        session = sessions.use(scope, managed.name)
    else:
        past = await asyncio.to_thread(history.find, profile, wanted) if wanted else None
        # Only Claude Code and Codex keep a history that can be looked through.
        if wanted and past is None and profile.kind != "acp":
            raise Refusal("no_such_conversation", name=one_line(wanted, 40))
        session = sessions.open(scope, profile.name, past.folder if past else call.folder)
        if wanted:
            await conversations.switch_conversation(call, session, wanted)
    scopes.change(scope, folder=session.folder, backend=session.agent)
    return _binding(call, scope)


async def show_document(call: Call) -> Reply:
    return _binding(call, await _scope(call, call.argument))


async def clear_document(call: Call) -> Reply:
    scope = await _scope(call, call.argument)
    session = call.sessions.current(scope)
    call.sessions.unpoint(scope)
    scopes.forget(scope)
    if session and session.home == scope and not call.sessions.scopes(session.name):
        await call.sessions.close(session.name)
    return _binding(call, scope)


def _binding(call: Call, scope: str) -> View:
    session, choices = call.sessions.current(scope), scopes.get(scope)
    facts = views.facts(
        (t("fact_document"), scope.removeprefix("doc:")),
        (t("fact_session"), session.name if session else t("no_session")),
        (t("fact_backend"), session.agent if session else choices.backend or profiles.get().name),
        (t("fact_folder"), session.folder if session else choices.directory),
        (t("fact_conversation"), session and session.conversation),
    )
    return View([facts], t("document_bound" if scopes.stored(scope) else "document_unbound"))


async def _scope(call: Call, address: str) -> str:
    if link := _LINK.search(address):
        kind, token = link.groups()
    elif re.fullmatch("[A-Za-z0-9]{6,64}", token := syntax.unquoted(address)):
        kind = ""
    else:
        raise Refusal("not_a_document")
    if kind == "wiki":
        # Comments are reported under the document's own token, not the wiki page's.
        node = await call.chat.post.client.call("GET", "wiki/v2/spaces/get_node", params={"token": token})
        token = node["node"]["obj_token"]
    return doc_scope(token)
