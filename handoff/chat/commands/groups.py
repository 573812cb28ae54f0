"""Groups of the bot's own making, with or without a git worktree behind them."""

import asyncio
import hashlib
import os

from handoff.chat import confirmations, pairing, scopes, settings, syntax, trust, worktrees
from handoff.chat.commands import places
from handoff.chat.context import Call, Reply, Usage
from handoff.chat.request import Address, group_scope, id_of, place_of, private_scope
from handoff.chat.scopes import Worktree
from handoff.chat.texts import Refusal, t
from handoff.lark.errors import LarkError
from handoff.sessions.records import Session


async def new_chat(call: Call) -> Reply:
    name = syntax.unquoted(call.argument) or os.path.basename(call.folder)
    agent = places.chosen_profile(call.backend or "default").name
    return t("group_made", name=await _make_group(call, name, agent, call.folder))


async def new_worktree(call: Call) -> Reply:
    name, backend = syntax.first_word(call.argument)
    agent = places.chosen_profile(backend or call.backend or "default").name
    worktree, base = await asyncio.to_thread(worktrees.create, call.folder, settings.current().worktree_prefix, name)
    try:
        title = await _make_group(call, name, agent, worktree.path, worktree)
    except LarkError:
        await asyncio.to_thread(worktrees.discard, worktree)
        raise
    if trust.is_trusted(call.folder):
        trust.grant(worktree.path)
    return t("worktree_made", branch=worktree.branch, base=base, path=worktree.path, name=title)


async def remove_worktree(call: Call) -> Reply:
    if (flag := syntax.fold(call.argument)) not in ("", "--force", "-f"):
        raise Usage
    group = place_of(call.scope)
    if (worktree := scopes.get(group).worktree) is None:
        raise Refusal("not_a_worktree_group")
    if not flag:
        await asyncio.to_thread(worktrees.check_removable, worktree)
    text = t("remove_forced" if flag else "remove_text", path=worktree.path, branch=worktree.branch)
    confirmations.require_consent(call, "worktree", t("remove_title"), text)
    # Agents stop first, so that nothing is written between the last check and the removal.
    for session in _sessions_in(call, worktree):
        await call.sessions.stop(session.name)
    await asyncio.to_thread(worktrees.remove, worktree, bool(flag))
    for session in _sessions_in(call, worktree):
        await call.sessions.close(session.name)
    trust.revoke(worktree.path)
    scopes.forget(group)
    words = t("worktree_removed", path=worktree.path, branch=worktree.branch)
    try:
        await call.chat.post.client.delete_chat(id_of(group))
    except LarkError as error:
        return f"{words} {t('group_not_disbanded', cause=error)}"
    call.chat.tell(Address(private_scope(call.request.sender)), words)
    return None


def _sessions_in(call: Call, worktree: Worktree) -> list[Session]:
    return [each for each in call.sessions.all() if f"{each.folder}/".startswith(f"{worktree.path}/")]


async def _make_group(call: Call, name: str, agent: str, folder: str, worktree: Worktree | None = None) -> str:
    title, key = places.group_title(name, agent), hashlib.sha256(call.request.key.encode()).hexdigest()[:32]
    scope = group_scope(await call.chat.post.client.create_chat(title, [call.request.sender], key=key))
    pairing.set_paired(scope, settings.owner(), True)
    scopes.change(scope, folder=folder, backend=agent, group_name=name, worktree=worktree)
    welcome = "group_welcome_mention" if settings.current().require_mention else "group_welcome"
    call.chat.tell(Address(scope), t(welcome, agent=agent, folder=folder))
    return title
