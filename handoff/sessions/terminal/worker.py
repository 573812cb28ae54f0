"""A session whose agent runs in tmux, and outlives the daemon."""

import asyncio
import contextlib
import logging
import os
import shutil
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from handoff import files
from handoff.agents import events
from handoff.agents.events import Answer, Event, Message
from handoff.agents.reap import end_tree
from handoff.errors import HandoffError
from handoff.sessions import wording
from handoff.sessions.hub import Hub
from handoff.sessions.records import KEYS, Manual, ManualOver, News, Opened, Reason, Run, Screen, ScreenChanged, Session
from handoff.sessions.terminal import dialects, keyboard, launch, screen, tmux
from handoff.sessions.terminal.fallback import Fallback, fingerprint_of
from handoff.sessions.terminal.hooked import Hooked
from handoff.sessions.terminal.link import Link
from handoff.sessions.terminal.pane import Pane, View
from handoff.sessions.terminal.permissions import Decision, Request
from handoff.sessions.worker import NotNow, Worker
from handoff.waiting import at_most

log = logging.getLogger(__name__)

# How long a prompt from before a restart is kept for its agent to raise it again.
RECONNECT_SECONDS = 10.0
STOP_SECONDS = 8.0
START_SECONDS = 10.0


class Terminal(Worker):
    def __init__(self, hub: Hub, session: Session, on_exit: Callable[[Worker, bool, str], None]) -> None:
        super().__init__(hub, session)
        self._on_exit = on_exit
        self._folder = launch.folder_of(session.id)
        self.pane = Pane(session.id, launch.dialect_of(session.id))
        self.link = self._new_link()
        self.looked_at = 0.0
        self._fallback = Fallback(session.agent, self._from_screen, self.prompts)
        self._inherited = {each for each in self.prompts if fingerprint_of(each) is None}
        self._born = time.monotonic()
        self._hands = asyncio.Lock()  # One look or one series of keys at a time.
        self._poked = asyncio.Event()
        self._watching: asyncio.Task[None] | None = None
        self._again: float | None = None  # Seconds until the next look, if nothing prompts one sooner.
        self._seen: object = None
        self._last_words = ""
        self._briefing = False

    @property
    def in_turn(self) -> bool:
        return self.run is not None or self.link.in_turn

    def recover(self) -> None:
        if self.run and self.run.state == "starting":
            self.end("queued")
        self._watching = self._watching or self.hub.spawn(self._watch())

    def poke(self) -> None:
        """Something has happened: look again."""
        self._poked.set()

    def on_event(self, event: Event) -> None:
        if isinstance(event, events.Prompt):
            self._inherited.discard(event.id)
        if not self.closed and (self.run or not isinstance(event, events.Text | events.ToolCall)):
            super().on_event(event)

    async def started(self) -> None:
        """Wait until the agent shows something, and say why if it exits instead."""

        def up(view: View) -> bool:
            return view.reading.state != "unknown" or (bool(view.text) and time.monotonic() - self._born > 3)

        try:
            await self.pane.view_when(up, START_SECONDS)
        except tmux.Gone:
            self._exited()
            said = " ".join(self._last_words.split())[-500:]
            raise HandoffError(f"{self.session.agent} exited at once: {said or 'run it by hand to see why.'}") from None
        self.tell(Opened())
        self.poke()

    async def refresh(self) -> View:
        async with self._hands:
            return await self._look()

    async def permission(self, request: Request, hangup: asyncio.Future[None]) -> Decision:
        if not isinstance(self.link, Hooked):
            return None
        decision = self.link.permissions.add(request)
        self.poke()
        either: list[asyncio.Future[Any]] = [decision, hangup]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        self.link.permissions.withdraw(request.id)  # Esc at the keyboard kills the hook.
        self.poke()
        return decision.result()

    async def obstacle(self, run: Run) -> Reason | None:
        view = await self.refresh()
        return self.link.obstacle(view) or (keyboard.obstacle(view.reading) if run.command else None)

    async def prepare(self, run: Run) -> Message:
        self._briefing = not run.command and not self.session.briefed and await self.link.needs_brief()
        return await wording.prompt_for(run, self.session.folder if self._briefing else None)

    async def deliver(self, run: Run, message: Message) -> None:
        async with self._hands:
            if self.run is None:
                return
            if reason := self.link.obstacle(await self.pane.view()):
                raise NotNow(reason)
            if run.command and message.text.startswith("/"):
                await self._enter_command(message.text)
                self.end("finished")  # If it begins a turn, that is told of like one from the keyboard.
            else:
                await self.link.send(message)
                # Codex says for itself whether a thread is fresh.
                self.update(briefed=self.session.briefed or (self._briefing and isinstance(self.link, Hooked)))
        self.poke()

    async def reply(self, prompt_id: str, answer: Answer) -> bool:
        while prompt_id in self._inherited and prompt_id in self.prompts:
            await asyncio.sleep(0.05)
        try:
            async with self._hands:
                if fingerprint := fingerprint_of(prompt_id):
                    return await keyboard.answer_dialog(self.pane, fingerprint, answer)
                await self._look()  # The keyboard may have been first.
                return self.link.answer(prompt_id, answer)
        except tmux.Gone:
            return False
        finally:
            self._fallback.restart_clock()
            self.poke()

    async def interrupt(self) -> bool:
        async with self._hands:
            await self._look()
            run, was_in_turn = self.run, self.in_turn
            if self.link.in_turn:
                await self.link.interrupt()
            else:
                self.end("stopped")
        self.poke()
        if run:
            await self.ended_within(run, STOP_SECONDS)
        return was_in_turn

    async def reset(self, conversation: str | None) -> None:
        if await self.interrupt():
            await self.pane.view_when(lambda view: view.reading.state == "idle")
        command = f"/resume {keyboard.one_line(conversation)}" if conversation else self.pane.dialect.new
        try:
            async with self._hands:
                await self._enter_command(command)
        except NotNow:
            raise HandoffError(f"{self.session.name} shows a draft or a dialog. Clear it, and try again.") from None
        self.update(briefed=conversation is not None)
        self.poke()

    async def close(self) -> None:
        with contextlib.suppress(tmux.Gone):
            if listed := self.pane.among(await tmux.panes()):
                await asyncio.to_thread(end_tree, listed.pid)
        await self.leave()
        shutil.rmtree(self._folder, ignore_errors=True)

    async def leave(self) -> None:
        if self._watching:
            self._watching.cancel()
        await self.link.close()

    async def screen(self) -> Screen:
        return await self._screen(await self.pane.view())

    async def press(self, key: str, fingerprint: str | None) -> Screen:
        if key not in KEYS:
            raise HandoffError(f"{key} is not a key that can be sent. Choose one of {', '.join(KEYS)}.")
        return await self._by_hand(fingerprint, partial(self.pane.press, key))

    async def type(self, text: str, submit: bool, fingerprint: str | None) -> Screen:
        line = keyboard.one_line(text)
        actions = [partial(self.pane.paste, line, as_keys=True)] if line else []
        return await self._by_hand(fingerprint, *actions, *([partial(self.pane.press, "enter")] if submit else []))

    async def _enter_command(self, command: str) -> None:
        obeyed = partial(self.link.has_obeyed, command, await self.pane.view())
        await keyboard.enter_prompt(self.pane, command)
        if not obeyed(await self.pane.view_when(obeyed)):
            raise HandoffError(f"{self.session.name} is still in the same conversation. Look at the terminal.")

    async def _by_hand(self, fingerprint: str | None, *actions: Callable[[], Awaitable[None]]) -> Screen:
        """Do what a person asked for, if the screen is still the one that they saw."""
        async with self._hands:
            shown = await self.screen()
            if fingerprint not in (None, shown.fingerprint):
                raise ScreenChanged(shown)
            for action in actions:
                await action()
                try:
                    shown = await self._screen(await self._redrawn(shown.text))
                except tmux.Gone:
                    shown = Screen("", "exited", "", shown.pane)
                    break
        self.poke()
        return shown

    async def _redrawn(self, before: str) -> View:
        await self.pane.view_when(lambda view: view.text != before, 1)
        await asyncio.sleep(0.15)  # The first change is often half a frame.
        return await self.pane.view()

    async def _screen(self, view: View) -> Screen:
        fingerprint = screen.digest(self.session.id, view.text)
        return Screen(view.text, view.reading.state, fingerprint, (await self.pane.find()).pane)

    def _new_link(self) -> Link:
        since = self.run.started if self.run else None
        if self.pane.dialect is dialects.CODEX:
            from handoff.sessions.terminal.codex import Codex

            return Codex(self.session, self._folder, self.on_event, self.poke, in_turn=since is not None)
        return Hooked(self.pane, self.session.folder, self._folder, self.on_event, since)

    def _from_screen(self, news: News) -> None:
        if isinstance(news, Manual | ManualOver):
            self.tell(news)
        elif isinstance(news, events.Prompt | events.PromptResolved):
            self.on_event(news)

    async def _watch(self) -> None:
        while not self.closed:
            self._poked.clear()
            try:
                await self.refresh()
            except tmux.Gone:
                return
            except Exception:
                log.exception("could not look at the terminal", extra={"session": self.session.name})
                self._again = 5
            await at_most(self._again, self._poked.wait())

    async def _look(self) -> View:
        self.looked_at = time.time()
        try:
            view = await self.pane.view()
        except tmux.Gone:
            self._exited()
            raise
        delays = [await self.link.look(view)]
        if self._inherited and time.monotonic() - self._born > RECONNECT_SECONDS:
            while self._inherited:
                self.close_prompt(self._inherited.pop())
        delays += [self._fallback.look(view.reading, await self._screen(view), self.link.reports_prompts)]
        again = min(filter(None, [*delays, 1.0 if self._inherited else None]), default=None)
        if again and asyncio.current_task() is not self._watching:
            self.poke()
        self._again = again
        if (seen := (self.link.obstacle(view), view.reading.state)) != self._seen:
            self._seen = seen
            self.wake()
        return view

    def _exited(self) -> None:
        if not self.closed:
            said = files.read_bytes(os.path.join(self._folder, launch.LAST_WORDS)) or b""
            self._last_words = screen.last_lines(said.decode(errors="replace"), 15)
            self._on_exit(self, True, self._last_words)
            self.hub.spawn(self.close())
