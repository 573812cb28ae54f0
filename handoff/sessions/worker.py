"""One session's queue, taken a turn at a time. The two modes differ only in how they reach their agent."""

import asyncio
import logging
from abc import ABC, abstractmethod
from typing import Any

from handoff.agents import events
from handoff.agents.events import Answer, Event, Message
from handoff.errors import HandoffError
from handoff.sessions.hub import Hub
from handoff.sessions.records import (
    News,
    Notice,
    PromptClosed,
    Reason,
    Run,
    RunChanged,
    RunState,
    Session,
    Waiting,
)

log = logging.getLogger(__name__)


class NotNow(Exception):
    """The agent was given nothing, and the run goes back to the queue."""

    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class Worker(ABC):
    def __init__(self, hub: Hub, session: Session) -> None:
        self.hub, self.session = hub, session
        self.run = next(iter(hub.queue.where("session = ? AND state IN ('starting', 'running')", session.name)), None)
        self.prompts = hub.registry.prompts(session)
        self.last_error = ""
        self.closed = False
        self._draining: asyncio.Task[None] | None = None
        self._woken = False
        self._told: dict[str, Reason] = {}
        self._answering: dict[str, PromptClosed] = {}
        self._ended = asyncio.Event()

    @property
    def in_turn(self) -> bool:
        return self.run is not None

    @abstractmethod
    def recover(self) -> None:
        """Settle what the last daemon left."""

    @abstractmethod
    async def obstacle(self, run: Run) -> Reason | None:
        """Why the run cannot start now. Whatever clears the obstacle calls `wake`."""

    @abstractmethod
    async def prepare(self, run: Run) -> Message:
        """Get the agent ready, without giving it anything, and say what it is to be given."""

    @abstractmethod
    async def deliver(self, run: Run, message: Message) -> None: ...

    @abstractmethod
    async def reply(self, prompt_id: str, answer: Answer) -> bool: ...

    @abstractmethod
    async def interrupt(self) -> bool:
        """End the turn under way. False if there was none."""

    @abstractmethod
    async def reset(self, conversation: str | None) -> None: ...

    @abstractmethod
    async def close(self) -> None:
        """End the agent."""

    @abstractmethod
    async def leave(self) -> None:
        """The daemon is ending."""

    def wake(self) -> None:
        """Look at the queue again."""
        self._woken = True
        if self.hub.open and not self.closed and (self._draining is None or self._draining.done()):
            self._draining = self.hub.spawn(self._drain())

    def tell(self, event: News, run: Run | None = None) -> None:
        self.hub.publish(Notice(self.session, run or self.run, event))

    def update(self, **values: Any) -> None:
        self.session = self.hub.registry.update(self.session, **values)

    def on_event(self, event: Event) -> None:
        match event:
            case events.Conversation(id=conversation):
                if conversation != self.session.conversation:
                    self.update(conversation=conversation)
            case events.Prompt():
                # A prompt that outlived the last daemon is announced again by its agent.
                if event.id not in self.prompts:
                    self.prompts[event.id] = event
                    self.hub.registry.add_prompt(self.session, event)
                    self.tell(event)
            case events.PromptResolved():
                self.close_prompt(event.id)
            case events.Text() | events.ToolCall():
                self.tell(event)
            case events.Finished() | events.Failed():
                self._turn_ended(event)

    async def answer(self, prompt_id: str, answer: Answer, by: str) -> bool:
        if prompt_id not in self.prompts or prompt_id in self._answering:
            return False
        # The turn can end before `reply` returns, and the prompt's closing must still say who chose what.
        self._answering[prompt_id] = PromptClosed(prompt_id, answer, by)
        try:
            taken = await self.reply(prompt_id, answer)
            if not taken:
                del self._answering[prompt_id]
            self.close_prompt(prompt_id)
            return taken
        finally:
            self._answering.pop(prompt_id, None)

    def close_prompt(self, prompt_id: str) -> None:
        if self.prompts.pop(prompt_id, None):
            self.hub.registry.remove_prompt(self.session, prompt_id)
            self.tell(self._answering.get(prompt_id) or PromptClosed(prompt_id))

    def close_prompts(self) -> None:
        for prompt_id in list(self.prompts):
            self.close_prompt(prompt_id)

    def drop(self, runs: list[Run]) -> list[Run]:
        return [dropped for run in runs if (dropped := self._move(run, "dropped"))]

    def end(self, state: RunState, **values: Any) -> None:
        """Take the run under way, if any, out of the session's hands."""
        if run := self.run:
            self.close_prompts()
            self.run = None
            self.last_error = values.get("cause") or self.last_error
            self.update(used=self.hub.clock())
            self._move(run, state, **values)
            self._ended.set()
            self.after_turn()

    def after_turn(self) -> None:
        self.wake()

    async def ended_within(self, run: Run, seconds: float) -> bool:
        try:
            async with asyncio.timeout(seconds):
                while self.run and self.run.id == run.id:
                    self._ended.clear()
                    await self._ended.wait()
        except TimeoutError:
            return False
        return True

    def _turn_ended(self, event: events.Finished | events.Failed) -> None:
        if self.run is None or self.run.state != "running":
            self.close_prompts()
            self.hub.publish(Notice(self.session, None, event))
            self.wake()
        elif isinstance(event, events.Failed):
            self.end("failed", cause=event.cause, quota=event.quota)
        else:
            self.end("stopped" if event.interrupted else "finished", text=event.text)

    def _move(self, run: Run, state: RunState, **values: Any) -> Run | None:
        moved = self.hub.queue.move(run, state, **values)
        if moved:
            log.info("run", extra={"run": run.id, "session": run.session, "state": state})
            if not moved.active or state == "running":
                self._told.pop(run.id, None)
            self.tell(RunChanged(), moved)
        return moved

    async def _drain(self) -> None:
        while self._woken:
            await self.hub.turnstile.wait()
            if self.closed or not self.hub.open:
                return
            self._woken = False
            if not (waiting := self.hub.queue.queued(self.session.name)):
                continue
            if self.run or self.session.held:
                self._explain("held" if self.session.held else "busy")
            elif (delay := waiting[0].due - self.hub.clock()) > 0:
                await asyncio.sleep(min(delay, 0.1))
                self._woken = True
            else:
                await self._attempt(waiting[0])

    async def _attempt(self, run: Run) -> None:
        try:
            if reason := await self.obstacle(run):
                raise NotNow(reason)
            self._woken = True
            self.run = self._move(run, "starting")
            if self.run is None:
                return self.after_turn()
            message = await self.prepare(self.run)
            if self.run:  # Unless it was stopped meanwhile.
                self.run = self._move(self.run, "running")
            if self.run:
                await self.deliver(self.run, message)
        except NotNow as refusal:
            self.end("queued", started=None)
            self._explain(refusal.reason)
        except (HandoffError, OSError) as error:  # The agent was given nothing.
            self._fail(run, cause=str(error), started=None)
        except Exception as error:
            log.exception("run failed", extra={"run": run.id})
            self._fail(run, cause=f"unexpected {type(error).__name__}. See `handoff daemon logs`.")

    def _fail(self, run: Run, **values: Any) -> None:
        if self.run:
            self.end("failed", **values)
        else:
            self._move(run, "failed", **values)
            self.wake()

    def _explain(self, reason: Reason) -> None:
        for run in self.hub.queue.queued(self.session.name):
            if self._told.get(run.id) != reason:
                self._told[run.id] = reason
                self.tell(Waiting(reason), run)
