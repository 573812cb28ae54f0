"""Finding the conversation that a target means, and the one safe way to reach it now."""

import asyncio
import json
import os

from msgspec import Struct

from handoff import files
from handoff.agents import history, live, peers, profiles
from handoff.agents.live import Live
from handoff.agents.profiles import Profile
from handoff.errors import HandoffError, NeedsAttention
from handoff.install.mcp import CLAUDE_ENTRY
from handoff.sessions.manager import Sessions
from handoff.sessions.records import Session
from handoff.transfer import ledger, targets
from handoff.transfer.records import Channel, Party, Task, Transfer


class Route(Struct, frozen=True):
    """A `session` route whose party names no session needs one to be made, in `folder`."""

    party: Party
    channel: Channel
    folder: str = ""
    busy: str = ""  # Why it cannot take a message now.
    live: Live | None = None
    bound_by: Transfer | None = None  # The earlier transfer of this task that chose the conversation.


async def resolve(sessions: Sessions, task: Task, target: str, new: bool = False) -> Route:
    """Changes nothing. Titles play no part: a conversation is used only if it is named, or bound to the task."""
    if party := targets.inbox_party(target):
        return Route(party, "inbox")
    bound = None
    if profile := targets.backend(target):
        bound = None if new else _bound(task, profile)
        party = bound.recipient if bound else Party(profile.name)
    elif new:
        raise HandoffError(f"a new conversation needs a backend, and {target} is none. Name one, such as codex.")
    else:
        party = await named(sessions, target)
    route = await locate(sessions, party, task.root)
    if route.party.same_as(completed(sessions, task.source)):
        raise HandoffError(f"{target} is the conversation that the task comes from. Choose another recipient.")
    return Route(route.party, route.channel, route.folder, route.busy, route.live, bound)


async def locate(sessions: Sessions, party: Party, root: str) -> Route:
    """Asked again for every message, because a conversation can be opened or closed between two of them."""
    profile = profiles.get(party.agent)
    session = session_of(sessions, party)
    conversation = party.conversation or (session and session.conversation) or ""
    if conversation and not (session and session.mode == "terminal"):
        opened = (await asyncio.to_thread(live.open_conversations, profile)).get(conversation)
        if opened and not _is_ours(sessions, session, opened):
            channel: Channel = "live" if peers.reachable(profile, opened) else "inbox"
            busy = "it is in the middle of a turn" if opened.busy and channel == "live" else ""
            return Route(Party(profile.name, conversation), channel, opened.folder, busy, opened)
    if session:
        busy = f"its queue is held ({session.held})" if session.held else ""
        busy = busy or ("it is in the middle of a turn" if sessions.busy(session.name) else "")
        return Route(Party(session.agent, conversation, session.name), "session", session.folder, busy)
    try:
        profile.executable()
    except HandoffError as error:
        raise HandoffError(f"{error} If it is an app that uses MCP, send to inbox:{profile.name}.") from None
    past = await asyncio.to_thread(history.find, profile, conversation)
    return Route(Party(profile.name, conversation), "session", past.folder if past else root)


def session_of(sessions: Sessions, party: Party) -> Session | None:
    """The managed session that has this conversation now. A name counts only until a conversation is known."""
    if party.conversation:
        holders = [session for session in sessions.all() if session.conversation == party.conversation]
        return min(holders, key=lambda each: (each.mode != "terminal", each.name != party.session), default=None)
    return sessions.find(party.session) if party.session else None


def completed(sessions: Sessions, party: Party) -> Party:
    """The party, with what its managed session knows of it."""
    session = session_of(sessions, party)
    return Party(session.agent, session.conversation or "", session.name) if session else party


def require_trust(profile: Profile, folder: str) -> None:
    """Headless, Claude Code runs a folder's hooks and MCP servers without the question that it asks in a terminal."""
    if profile.kind != "claude" or history.conversations(profile, folder, limit=1):
        return
    with open(files.resource("hooks/agents/claude.json"), "rb") as file:
        ours = [{}, json.load(file), {"mcpServers": {"handoff": CLAUDE_ENTRY}}]
    for name in (".claude/settings.json", ".claude/settings.local.json", ".mcp.json"):
        data = files.read_bytes(os.path.join(folder, name))
        try:
            if not data or json.loads(data) in ours:
                continue
        except (ValueError, RecursionError):
            pass
        raise NeedsAttention(
            f"Claude Code has never worked in {folder}, and would obey its {name} unasked, so nothing was sent. "
            "If the user trusts this repository, they can send it from a terminal with --trust."
        )


def _bound(task: Task, profile: Profile) -> Transfer | None:
    earlier = (each for each in ledger.of_task(task.id) if each.channel != "inbox")
    # After a failure there is no conversation, but its session can still be used.
    return next((each for each in earlier if each.recipient.agent == profile.name), None)


async def named(sessions: Sessions, target: str) -> Party:
    name = targets.normal(target)
    for session in sessions.all():
        if name in (session.name.lower(), (session.conversation or session.name).lower()):
            return Party(session.agent, session.conversation or "", session.name)
    for profile in history.readable():
        past = await asyncio.to_thread(history.find, profile, name)
        if past or name in await asyncio.to_thread(live.open_conversations, profile):
            return Party(profile.name, past.id if past else name)
    raise HandoffError(
        f"{target!r} is no backend, session or conversation. Choose one of {', '.join(profiles.load())}, "
        "an id from `handoff transfer conversations`, or inbox:NAME for any other app or person."
    )


def _is_ours(sessions: Sessions, session: Session | None, opened: Live) -> bool:
    if session is None or not any(each.pid and each.session.id == session.id for each in sessions.processes()):
        return False
    return opened.pid is None or live.is_our_child(opened.pid)  # Codex lets only one process have a thread.
