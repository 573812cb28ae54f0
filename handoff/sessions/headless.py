"""A session whose agent is a child of the daemon, kept warm between turns."""

import asyncio
import contextlib
import logging
from collections.abc import Callable

import msgspec

from handoff.agents import events, profiles
from handoff.agents.driver import AgentError, ConversationGone, Driver, Emit
from handoff.agents.events import Answer, Event, Message
from handoff.agents.profiles import Profile
from handoff.errors import HandoffError
from handoff.sessions import settings, wording
from handoff.sessions.hub import Hub
from handoff.sessions.pool import Pool
from handoff.sessions.records import ConversationLost, Reason, Run, Session
from handoff.sessions.registry import real_folder
from handoff.sessions.worker import Worker
from handoff.waiting import at_most

log = logging.getLogger(__name__)

Drivers = Callable[[Profile, str, Emit], Driver]
STOP_GRACE_SECONDS = 8.0


class Headless(Worker):
    def __init__(self, hub: Hub, session: Session, pool: Pool, drivers: Drivers) -> None:
        super().__init__(hub, session)
        self._pool, self._drivers = pool, drivers
        self.driver: Driver | None = None
        self.idle = True  # Neither at work nor about to be, so its process can be taken away.
        self.last_heard = hub.clock()
        self._profile: Profile | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._ending: asyncio.Task[None] | None = None
        self._brief_sent = False

    def recover(self) -> None:
        if self.run and self.run.state == "starting":
            self.end("queued")
        self.end("interrupted", cause="the daemon ended during this turn")
        self.close_prompts()

    def wants_to_run(self) -> bool:
        return not (self.closed or self.session.held) and bool(self.hub.queue.queued(self.session.name))

    def drop(self, runs: list[Run]) -> list[Run]:
        dropped = super().drop(runs)
        self._pool.wake_front()  # A place may have been kept for them.
        return dropped

    async def obstacle(self, run: Run) -> Reason | None:
        return None if await self._pool.admit(self) else "pool"

    async def prepare(self, run: Run) -> Message:
        profile = profiles.get(self.session.agent)
        if profile != self._profile:
            await self.end_process()
        await self._claim_conversation()
        if self.driver is None:
            try:
                await self._start(profile)
            except ConversationGone:
                self.update(conversation=None, briefed=False)
                self.tell(ConversationLost())
                await self._start(profile)
        self._brief_sent = not self.session.briefed and not run.command
        return await wording.prompt_for(run, self.session.folder if self._brief_sent else None)

    async def deliver(self, run: Run, message: Message) -> None:
        if self.driver is None:
            raise AgentError(f"{self.session.agent} exited as soon as it started. Run it by hand to see why.")
        self.last_heard = self.hub.clock()
        self.watch_clock()
        await self.driver.send(message)
        if self._brief_sent:
            self.update(briefed=True)

    async def reply(self, prompt_id: str, answer: Answer) -> bool:
        self.last_heard = self.hub.clock()
        return self.driver is not None and await self.driver.answer(prompt_id, answer)

    async def interrupt(self) -> bool:
        if (run := self.run) is None:
            return False
        if run.state == "running" and self.driver:
            with contextlib.suppress(AgentError):
                await at_most(STOP_GRACE_SECONDS, self.driver.interrupt())
            if await self.ended_within(run, STOP_GRACE_SECONDS):
                return True
        self.end("stopped")
        await self.end_process()
        return True

    async def reset(self, conversation: str | None) -> None:
        self.end("stopped")
        self.update(conversation=conversation, briefed=conversation is not None)
        await self.end_process()

    async def close(self) -> None:
        self.end("stopped")
        await self.end_process()

    async def leave(self) -> None:
        self.recover()
        await self.end_process()

    def after_turn(self) -> None:
        self.idle = True
        self.last_heard = self.hub.clock()
        self._pool.release(self)
        self.watch_clock()
        self.wake()

    async def end_process(self) -> None:
        self._discard()
        if self._ending:
            await asyncio.shield(self._ending)

    def watch_clock(self) -> None:
        """End a turn that has been silent too long, or a process that has been idle too long, or look again later."""
        if self._timer:
            self._timer.cancel()
        if self.driver is None or not (self.idle or self.run) or (minutes := self._patience()) is None:
            return
        if self.prompts:  # It is the person who is silent.
            self.last_heard = self.hub.clock()
        if (left := self.last_heard + minutes * 60 - self.hub.clock()) > 0:
            self._timer = asyncio.get_running_loop().call_later(left, self.watch_clock)
        else:
            self._discard()
            self.end("timed_out", cause=f"no output for {minutes:g} min")

    def _patience(self) -> float | None:
        try:
            chosen = settings.load()
        except HandoffError:  # The next message reports it.
            chosen = settings.Settings()
        if self.run is None:
            return chosen.warm_minutes
        return (chosen.timeout_minutes if self.session.timeout is None else self.session.timeout) or None

    def _discard(self) -> None:
        """From here on, the process is not heard. It ends in the background."""
        if driver := self.driver:
            self.driver = None
            self._ending = self.hub.spawn(driver.close())
            if self.idle:
                self._pool.release(self)

    async def _start(self, profile: Profile) -> None:
        await self.end_process()
        if conversation := self.session.conversation:
            from handoff.agents.live import open_conversations

            if conversation in await asyncio.to_thread(open_conversations, profile):
                raise HandoffError(f"this conversation is open in another {profile.name}. Close it there, and retry.")
        if self.run is None:
            return

        def emit(event: Event) -> None:
            if self.driver is driver:
                self._hear(event)

        marks = {wording.SESSION_VARIABLE: self.session.name, wording.BRIEFED_VARIABLE: "1"}
        marked = msgspec.structs.replace(profile, env=profile.env | marks)
        driver = self._drivers(marked, real_folder(self.session.folder), emit)
        self.driver, self._profile = driver, profile
        try:
            await driver.start(self.session.conversation)
        except Exception:
            if self.driver is driver:
                self.driver = None
                raise
        if self.driver is not driver:  # Stopped while it was starting.
            await driver.close()
        log.info("agent started", extra={"session": self.session.name, "agent": profile.name, "pid": driver.pid})

    async def _claim_conversation(self) -> None:
        """Two processes on one conversation would each miss the other's turns."""
        for other in self.hub.registry.where(
            "conversation = ? AND id != ?", self.session.conversation, self.session.id
        ):
            warm = next((member for member in self._pool.members if member.session.id == other.id), None)
            if other.mode == "terminal" or (warm and not warm.idle):
                raise HandoffError(f"this conversation is open in the session {other.name}. Use that session.")
            if warm:
                await warm.end_process()

    def _hear(self, event: Event) -> None:
        self.last_heard = self.hub.clock()
        if isinstance(event, events.Exited):
            log.info("agent exited", extra={"session": self.session.name, "code": event.code})
            self._discard()
        self.on_event(event)
