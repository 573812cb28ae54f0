"""What every driver keeps about the turn under way, so that the events hold the promises made in `events`."""

import os
from collections.abc import Callable

from msgspec.structs import replace

from handoff.agents.driver import Emit
from handoff.agents.events import Answer, Conversation, Failed, Finished, Prompt, PromptResolved, Text, ToolCall

MAX_OUTPUT = 8000


class Turns:
    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._conversation = ""
        self._prompts: dict[str, tuple[object, Callable[[Answer], None]]] = {}
        self._tools: dict[str, ToolCall] = {}
        self._message: list[str] = []
        self._message_over = False
        self.active = False

    @property
    def last_message(self) -> str:
        return "".join(self._message)

    def conversation(self, conversation: str) -> None:
        if conversation != self._conversation:
            self._conversation = conversation
            self._emit(Conversation(conversation))

    def text(self, delta: str) -> None:
        if not delta:
            return
        gap = "\n\n" if self._message and self._message_over else ""
        if self._message_over:
            self._message, self._message_over = [], False
        self._message.append(delta)
        self._emit(Text(gap + delta))

    def end_message(self) -> None:
        self._message_over = True

    def tool_started(self, call_id: str, name: str, detail: str) -> None:
        self.end_message()
        if call_id not in self._tools:
            self._tools[call_id] = ToolCall(call_id, name, detail)
            self._emit(self._tools[call_id])

    def tool_ended(self, call_id: str, ok: bool, output: str = "") -> None:
        if call := self._tools.pop(call_id, None):
            self._emit(replace(call, status="done" if ok else "failed", output=output[-MAX_OUTPUT:]))

    def ask(self, request: object, prompt: Prompt, reply: Callable[[Answer], None]) -> None:
        """`request` is the agent's own id. Those repeat from one process to the next, so a prompt gets a new one."""
        prompt = replace(prompt, id=prompt.id or os.urandom(8).hex())
        if prompt.id not in self._prompts:
            self._emit(prompt)
        self._prompts[prompt.id] = request, reply

    def answer(self, prompt_id: str, answer: Answer) -> bool:
        if prompt_id not in self._prompts:
            return False
        self._prompts.pop(prompt_id)[1](answer)
        return True

    def withdraw(self, request: object) -> None:
        for prompt_id in [key for key, (theirs, _) in self._prompts.items() if theirs == request]:
            del self._prompts[prompt_id]
            self._emit(PromptResolved(prompt_id))

    def requests(self) -> list[object]:
        """The agent's ids of the open prompts."""
        return [request for request, _ in self._prompts.values()]

    def end(self, outcome: Finished | Failed) -> None:
        if not self.active:
            return
        # A command that outlives a turn which ended well is running in the background.
        for call_id in list(self._tools):
            self.tool_ended(call_id, ok=isinstance(outcome, Finished) and not outcome.interrupted)
        self._prompts.clear()
        self._message, self.active = [], False
        self._emit(outcome)
