"""Stored requests, handled in order within each scope: a command goes to its handler, and the rest to the agent."""

import logging
from collections import deque

from handoff.chat import access, confirmations, conversation, inbox, scopes, settings
from handoff.chat.access import Role
from handoff.chat.commands import table
from handoff.chat.commands.table import Command
from handoff.chat.confirmations import Held
from handoff.chat.context import Call, Chat, Reply, Usage
from handoff.chat.request import Request
from handoff.chat.texts import Refusal, t
from handoff.chat.views import View
from handoff.errors import HandoffError

log = logging.getLogger(__name__)


class Router:
    def __init__(self, chat: Chat) -> None:
        self._chat = chat
        self._lanes: dict[tuple[str, bool], deque[Request]] = {}

    def recover(self) -> None:
        for request in inbox.in_state("started"):
            inbox.finish(request.key)
            name = found[0].name if (found := table.find(request.text)) else ""
            self._chat.tell(request.address, t("outcome_unknown", command=f"/{name}"), f"{request.key} unknown")
        for request in inbox.in_state("new"):
            self.dispatch(request)

    def dispatch(self, request: Request) -> None:
        # Clicks have a lane of their own, so that Stop never waits behind a download.
        lane = (request.scope, request.source == "click")
        if lane not in self._lanes:
            self._lanes[lane] = deque()
            self._chat.spawn(self._drain(lane))
        self._lanes[lane].append(request)

    async def _drain(self, lane: tuple[str, bool]) -> None:
        try:
            while self._lanes[lane]:
                await self._chat.turnstile.wait()
                request = self._lanes[lane].popleft()
                command, argument = table.find(request.text) or (None, "")
                if command and command.slow:
                    self._chat.spawn(self._handle(request, command, argument))
                else:
                    await self._handle(request, command, argument)
        finally:
            del self._lanes[lane]

    async def _handle(self, request: Request, command: Command | None, argument: str) -> None:
        # The lists may have changed since it was stored.
        call = Call(self._chat, request, access.role(request.sender, request.scope), argument)
        refused = False
        try:
            reply = await self._run(call, command) if call.role > Role.STRANGER else None
        except Held:
            return
        except Usage:
            reply, refused = table.usage(request.text), True
        except (HandoffError, OSError) as error:
            log.info("request refused", extra={"request": request.key, "error": type(error).__name__})
            reply, refused = str(error), True
        except Exception as error:
            log.exception("request failed", extra={"request": request.key})
            reply = t("unexpected", error=type(error).__name__)
        # A button whose click was turned down can be pressed again.
        (inbox.give_back if refused and request.source == "click" else inbox.finish)(request.key)
        if reply is not None:
            self._chat.spawn(self._answer(request, reply))

    async def _run(self, call: Call, command: Command | None) -> Reply:
        request = call.request
        if problem := settings.snapshot().problem:
            raise Refusal("settings_broken", cause=problem)
        if request.topic_root and not scopes.get(request.scope).anchor:
            scopes.change(request.scope, anchor=request.topic_root)
        late_minutes = settings.current().late_minutes
        if command is None:
            confirmations.require_fresh(call, late_minutes, request.text)
            await conversation.pass_on(call)
            return None
        call.require(command.role)
        if not command.takes(call.argument) and not request.form:
            raise Usage
        if not command.repeatable:
            confirmations.require_fresh(call, late_minutes, f"/{command.name}" if command.secret else request.text)
            inbox.start(request.key)
        log.info("command", extra={"request": request.key, "command": command.name})
        return await command.handler(call)

    async def _answer(self, request: Request, reply: View | str) -> None:
        post = self._chat.post
        clicked = request.address.message if request.source == "click" else ""
        if not (clicked and isinstance(reply, View) and reply.replaces and await post.update(clicked, reply)):
            await post.send(request.address, reply, f"{request.key} {request.received_at}")
