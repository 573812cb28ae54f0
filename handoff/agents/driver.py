"""How one running agent is driven, headless or in a terminal."""

from collections.abc import Callable
from typing import Protocol

from handoff.agents.events import Answer, Event, Message
from handoff.agents.profiles import Profile
from handoff.errors import HandoffError

# Called on the event loop, in order. It must not block or raise: `asyncio.Queue.put_nowait` is the usual one.
Emit = Callable[[Event], None]


class AgentError(HandoffError):
    """The agent could not be started or reached, and was given nothing."""


class ConversationGone(AgentError):
    """The agent does not have the conversation that it was asked to resume. A new driver can start a fresh one."""


class Driver(Protocol):
    """One process and one conversation. A driver is started once."""

    @property
    def pid(self) -> int | None:
        """None before `start` and after the exit."""

    async def start(self, conversation: str | None = None) -> None:
        """Start the agent, resuming `conversation` if given. After an `AgentError` no process or event is left."""

    async def send(self, message: Message) -> None:
        """Begin a turn, when none is under way. Unless this raises `AgentError`, one `Finished` or `Failed` follows."""

    async def answer(self, prompt_id: str, answer: Answer) -> bool:
        """False if that prompt is no longer open."""

    async def interrupt(self) -> None:
        """Ask for the turn to end, with `Finished(interrupted=True)`. An agent that hangs needs `close`."""

    async def close(self) -> None:
        """End the agent and its children. `Exited` has been emitted when this returns. Safe to repeat."""


def headless(profile: Profile, cwd: str, emit: Emit) -> Driver:
    """A driver for the profile, not yet started. Only the protocol in use is imported."""
    if profile.kind == "claude":
        from handoff.agents.claude import ClaudeDriver

        return ClaudeDriver(profile, cwd, emit)
    if profile.kind == "codex":
        from handoff.agents.codex import CodexDriver

        return CodexDriver(profile, cwd, emit)
    from handoff.agents.acp import AcpDriver

    return AcpDriver(profile, cwd, emit)
