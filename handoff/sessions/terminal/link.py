"""How the daemon learns what a terminal's agent is doing, and hands it a prompt."""

from typing import Protocol

from handoff.agents.events import Answer, Message
from handoff.sessions.records import Reason
from handoff.sessions.terminal.pane import View


class Link(Protocol):
    @property
    def in_turn(self) -> bool: ...

    @property
    def reports_prompts(self) -> bool:
        """The agent tells us of its approvals and questions, so the screen is asked only if it stays silent."""

    async def look(self, view: View) -> float | None:
        """Catch up with the agent. Returns how soon to look again, if that cannot wait for the screen to change."""

    def obstacle(self, view: View) -> Reason | None: ...

    async def needs_brief(self) -> bool:
        """The conversation is fresh, and no hook gives it the brief."""

    def has_obeyed(self, command: str, before: View, now: View) -> bool:
        """After this slash command was entered, the next prompt would reach the conversation that it led to."""

    async def send(self, message: Message) -> None: ...

    def answer(self, prompt_id: str, answer: Answer) -> bool: ...

    async def interrupt(self) -> None: ...

    async def close(self) -> None:
        """Let go. The agent goes on."""
