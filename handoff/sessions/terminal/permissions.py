"""The PermissionRequest hooks that wait for an answer, while the same dialog is open at the keyboard."""

import asyncio
import time
from collections import deque
from typing import Any

import msgspec

from handoff.agents import claude_tools
from handoff.agents.driver import Emit
from handoff.agents.events import Answer, PromptResolved

Decision = dict[str, Any] | None
# A hook starts a moment before its dialog is drawn.
APPEAR_SECONDS = 5.0


class Request(msgspec.Struct):
    id: str
    at: float
    call: str
    tool: str
    arguments: dict[str, Any]


class Permissions:
    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self.waiting: dict[str, tuple[Request, asyncio.Future[Decision]]] = {}
        self._shown: set[str] = set()
        self._done: deque[tuple[str, float]] = deque(maxlen=200)

    @property
    def unshown(self) -> bool:
        return len(self._shown) < len(self.waiting)

    def add(self, request: Request) -> asyncio.Future[Decision]:
        decision: asyncio.Future[Decision] = asyncio.get_running_loop().create_future()
        self.waiting[request.id] = request, decision
        return decision

    def call_ended(self, call: str, at: float) -> None:
        self._done.append((call, at))

    def review(self, dialog_open: bool) -> None:
        """A yes at the keyboard does not end the hook. It shows as the dialog closing, or the tool having run."""
        for request, _ in list(self.waiting.values()):
            ran = any(call == request.call and at > request.at for call, at in self._done)
            late = request.id in self._shown or time.time() - request.at > APPEAR_SECONDS
            if ran or (late and not dialog_open):
                self.withdraw(request.id)
            elif dialog_open and request.id not in self._shown:
                self._shown.add(request.id)
                self._emit(claude_tools.prompt(request.id, request.tool, request.arguments))

    def answer(self, prompt_id: str, answer: Answer) -> bool:
        if prompt_id not in self.waiting:
            return False
        request, decision = self.waiting.pop(prompt_id)
        self._shown.discard(prompt_id)
        decision.set_result(claude_tools.decision(request.tool, request.arguments, answer))
        return True

    def withdraw(self, prompt_id: str) -> None:
        if prompt_id in self.waiting:
            self.waiting.pop(prompt_id)[1].set_result(None)
            self._shown.discard(prompt_id)
            self._emit(PromptResolved(prompt_id))
