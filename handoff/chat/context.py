"""What the parts of the bridge share, and what a handler is given."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from handoff.chat import access, scopes, settings
from handoff.chat.access import Role
from handoff.chat.post import Post
from handoff.chat.request import Address, Request, kind_of, private_scope
from handoff.chat.texts import Refusal
from handoff.chat.views import View
from handoff.lark.errors import LarkError
from handoff.sessions.manager import Sessions
from handoff.sessions.records import Session
from handoff.transfer.courier import Courier
from handoff.waiting import Turnstile

log = logging.getLogger(__name__)
Reply = View | str | None


@dataclass
class Chat:
    sessions: Sessions
    courier: Courier
    post: Post
    dispatch: Callable[[Request], None]
    connection: Callable[[], str]
    reconnect: Callable[[], None]
    stop_daemon: Callable[[], None]
    tasks: set[asyncio.Task[Any]] = field(default_factory=set)
    turnstile: Turnstile = field(default_factory=Turnstile)  # Work that can wait for acknowledgements to go first.
    shells: dict[asyncio.Event, str] = field(default_factory=dict)  # What ends each running /shell, and its scope.
    listings: dict[str, list[str]] = field(default_factory=dict)  # The conversations that /resume last showed.
    handing: dict[str, Address] = field(default_factory=dict)  # Session id to where /handoff is being asked.
    remotes: dict[str, tuple[str, str]] = field(default_factory=dict)  # Session id to its manual card and nonce.

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def tell(self, to: Address, what: View | str, key: str = "") -> None:
        """Send in the background, so that nothing waits for Lark."""
        self.spawn(self.post.send(to, what, key))

    def session_of(self, scope: str) -> Session:
        """The session that the scope points at, or else its own headless one."""
        if session := self.sessions.current(scope):
            return session
        choices = scopes.get(scope)
        return self.sessions.open(scope, choices.backend or None, choices.directory)

    def session_by_id(self, session_id: str) -> Session | None:
        return next((session for session in self.sessions.all() if session.id == session_id), None)

    def audience(self, session: Session) -> list[Address]:
        """The chats that point at the session, the owner's own first."""
        chats = (scope for scope in self.sessions.scopes(session.name) if kind_of(scope) != "doc")
        ordered = sorted(chats, key=lambda scope: scope != private_scope(settings.owner()))
        return [Address(scope) for scope in ordered if can_be_told(scope)]

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self.tasks.discard(task)
        # `Post` has logged Lark's refusals.
        if not task.cancelled() and not isinstance(task.exception(), LarkError | None):
            log.error("chat task failed", exc_info=task.exception())


def can_be_told(scope: str) -> bool:
    """Nothing goes unasked to a chat that was detached, or to somebody who is no longer listed."""
    listener = scope.removeprefix("user:") if kind_of(scope) == "user" else settings.owner()
    return access.role(listener, scope) > Role.STRANGER


def owners_chat() -> Address | None:
    scope = private_scope(settings.owner())
    return Address(scope) if can_be_told(scope) else None


class Usage(Exception):
    """The argument does not fit the command. The sender is shown how it is written."""


@dataclass
class Call:
    chat: Chat
    request: Request
    role: Role
    argument: str = ""

    @property
    def scope(self) -> str:
        return self.request.scope

    @property
    def sessions(self) -> Sessions:
        return self.chat.sessions

    @property
    def session(self) -> Session:
        """The one that the clicked card was made for, or else the scope's."""
        if not self.request.session:
            return self.chat.session_of(self.scope)
        if session := self.chat.session_by_id(self.request.session):
            return session
        raise Refusal("stale")

    @property
    def folder(self) -> str:
        current = self.sessions.current(self.scope)
        return current.folder if current else scopes.get(self.scope).directory

    @property
    def backend(self) -> str | None:
        """None is the default one."""
        current = self.sessions.current(self.scope)
        return current.agent if current else scopes.get(self.scope).backend or None

    def require(self, role: Role) -> None:
        if self.role < role:
            raise Refusal("owner_only" if role == Role.OWNER else "admins_only")
