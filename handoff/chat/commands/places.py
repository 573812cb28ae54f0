"""A scope's folder and backend, and the named workspaces."""

import contextlib
import os
import re
import unicodedata

from handoff.agents import profiles
from handoff.chat import scopes, syntax, views
from handoff.chat.context import Call, Reply
from handoff.chat.request import id_of, kind_of
from handoff.chat.texts import Refusal, one_line, t
from handoff.chat.views import View
from handoff.lark import cards
from handoff.lark.errors import LarkError

MOST_WORKSPACES = 25


async def change_folder(call: Call) -> Reply:
    typed = syntax.unquoted(call.argument)
    for spelling in (typed, unicodedata.normalize("NFKC", typed).replace("\\ ", " ")):
        if os.path.isdir(folder := os.path.join(call.folder, os.path.expanduser(spelling.replace("\0", "")))):
            return _move(call, call.backend, os.path.realpath(folder))
    raise Refusal("no_such_folder", folder=one_line(typed, 200))


async def backend(call: Call) -> Reply:
    if not call.argument:
        current = call.backend or profiles.get().name
        buttons = [
            views.button(name, f"/backend {name}", call.scope, "primary" if name == current else "default")
            for name in list(profiles.load())[:30]
        ]
        hint = cards.note(t("or_type", commands="/backend NAME"))
        return View([cards.text(t("backend_is", agent=current)), cards.row(*buttons), hint], t("fact_backend"))
    profile = chosen_profile(call.argument)
    reply = _move(call, profile.name, call.folder)
    if kind_of(call.scope) == "chat" and (name := scopes.get(call.scope).group_name):
        with contextlib.suppress(LarkError):  # The name is only a reminder.
            body = {"name": group_title(name, profile.name)}
            await call.chat.post.client.call("PUT", f"im/v1/chats/{id_of(call.scope)}", body)
    return reply


def chosen_profile(word: str) -> profiles.Profile:
    """The backend, if it exists and its program does."""
    name = syntax.fold(word)
    profile = profiles.get(None if name == "default" else name)
    profile.executable()
    return profile


def group_title(name: str, agent: str) -> str:
    return f"{one_line(name, 40)} · {agent}"


async def list_workspaces(call: Call) -> Reply:
    saved = scopes.workspaces()
    if not saved:
        return t("no_workspaces")
    elements = []
    for name, folder in list(saved.items())[:MOST_WORKSPACES]:
        words = f"{name} · {one_line(folder, 100)}"
        button = views.button(words, f"/ws use {name}", call.scope)
        elements.append(cards.text(f"● {words}") if folder == call.folder else button)
    rest = one_line(", ".join(list(saved)[MOST_WORKSPACES:]), 2000)
    hint = cards.note(f"{rest}\n{t('or_type', commands='/ws use NAME')}".strip())
    return View([*elements, hint], t("workspaces_title"))


async def save_workspace(call: Call) -> Reply:
    name = _workspace_name(call)
    if not re.fullmatch(r"[\w.-]{1,40}", name):
        raise Refusal("workspace_bad_name")
    scopes.save_workspace(name, call.folder)
    return t("workspace_saved", name=name, folder=call.folder)


async def use_workspace(call: Call) -> Reply:
    if (folder := scopes.workspace(_workspace_name(call))) is None:
        raise Refusal("no_such_workspace", name=one_line(call.argument, 40))
    return _move(call, call.backend, folder)


async def remove_workspace(call: Call) -> Reply:
    if not scopes.remove_workspace(_workspace_name(call)):
        raise Refusal("no_such_workspace", name=one_line(call.argument, 40))
    return t("workspace_removed", name=_workspace_name(call))


def _workspace_name(call: Call) -> str:
    return unicodedata.normalize("NFKC", syntax.unquoted(call.argument))


def _move(call: Call, agent: str | None, folder: str) -> View:
    session = call.sessions.open(call.scope, agent, folder)
    scopes.change(call.scope, folder=session.folder, backend=session.agent)
    words = t("moved_back" if session.conversation else "moved", agent=session.agent, folder=session.folder)
    return View([views.by(words, call.request.sender if call.request.source == "click" else "")], replaces=True)
