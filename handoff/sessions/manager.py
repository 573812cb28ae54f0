"""The one way in to sessions. It lives in the daemon, and every method is called on the daemon's event loop."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from typing import Any

import msgspec

from handoff.agents import driver, profiles
from handoff.agents.events import Answer, Message
from handoff.errors import HandoffError
from handoff.sessions import settings
from handoff.sessions.headless import Drivers, Headless
from handoff.sessions.hub import Hub
from handoff.sessions.pool import Pool
from handoff.sessions.records import (
    Closed,
    Notice,
    NotRetryable,
    NotTerminal,
    OpenPrompt,
    Process,
    Run,
    RunChanged,
    Screen,
    Session,
    Submitted,
)
from handoff.sessions.registry import real_folder
from handoff.sessions.terminal import watcher
from handoff.sessions.terminal.permissions import Decision, Request
from handoff.sessions.terminal.tmux import Gone
from handoff.sessions.terminal.worker import Terminal
from handoff.sessions.worker import Worker


class Sessions:
    def __init__(self, drivers: Drivers = driver.headless, clock: Callable[[], float] = time.time) -> None:
        self._hub = Hub(clock)
        self._registry, self._queue = self._hub.registry, self._hub.queue
        self._pool, self._drivers = Pool(), drivers
        self._workers: dict[str, Worker] = {}
        self._watcher: asyncio.Task[None] | None = None

    async def start(self) -> None:
        """Settle what the last daemon left, and let the queues move. Subscribe first, to hear of it."""
        unsettled = "mode = 'terminal' OR name IN (SELECT session FROM runs WHERE ended IS NULL)"
        workers = [self._worker(session.name) for session in self._registry.where(unsettled)]
        self._hub.open = True
        for worker in workers:
            self._resume(worker)

    async def shutdown(self) -> None:
        """Headless turns end as interrupted. Queues and terminal sessions stay for the next daemon."""
        self._hub.open = False
        await asyncio.gather(*(worker.leave() for worker in list(self._workers.values())))
        for task in self._hub.tasks:
            task.cancel()
        await asyncio.gather(*self._hub.tasks, return_exceptions=True)

    def prune(self) -> None:
        """Forget the runs that ended over a week ago."""
        self._queue.prune()

    def subscribe(self, subscriber: Callable[[Notice], None]) -> Callable[[], None]:
        """The subscriber is called in order, and must neither block nor change sessions. Returns how to stop."""
        self._hub.subscribers.append(subscriber)
        return lambda: self._hub.subscribers.remove(subscriber)

    # Sessions and scopes

    def all(self) -> list[Session]:
        """Most recently used first."""
        return self._registry.where()

    def find(self, name: str) -> Session | None:
        return self._registry.find(name)

    def create(self, agent: str | None, folder: str, name: str | None = None) -> Session:
        """A new headless session. Its agent starts with the first run."""
        return self._registry.add(self._registry.draft(name, profiles.get(agent).name, folder, "headless"))

    def open(self, scope: str, agent: str | None, folder: str) -> Session:
        """Point the scope at its own headless session for this backend and folder, which is made if need be."""
        agent, folder = profiles.get(agent).name, real_folder(folder)
        known = self._registry.where("home = ? AND agent = ? AND folder = ?", scope, agent, folder)
        session = (
            known[0] if known else self._registry.add(self._registry.draft(None, agent, folder, "headless", scope))
        )
        self._registry.point(scope, session)
        return session

    def use(self, scope: str, name: str) -> Session:
        session = self._registry.get(name)
        self._registry.point(scope, session)
        return session

    def unpoint(self, scope: str) -> None:
        self._registry.point(scope, None)

    def current(self, scope: str) -> Session | None:
        return self._registry.current(scope)

    def scopes(self, name: str) -> list[str]:
        session = self.find(name)
        return self._registry.scopes(session) if session else []

    async def reset(self, name: str, conversation: str | None = None) -> Session:
        """Stop, drop the queue, and go on in a fresh conversation or in the one given."""
        worker = self._worker(name)
        worker.drop(self._queue.queued(worker.session.name))
        await worker.reset(conversation)
        return worker.session

    async def close(self, name: str) -> None:
        """End the agent and forget the session. The agent keeps its own history."""
        worker = self._worker(name)
        self._remove(worker)
        await worker.close()

    def hold(self, name: str, why: str) -> None:
        """Start no more runs until `release`. The one under way goes on."""
        worker = self._worker(name)
        worker.update(held=why)
        worker.wake()
        self._pool.wake_front()

    def release(self, name: str) -> None:
        self.hold(name, "")

    def set_timeout(self, name: str, minutes: float | None) -> None:
        worker = self._worker(name)
        worker.update(timeout=minutes)
        if isinstance(worker, Headless):
            worker.watch_clock()

    def processes(self) -> list[Process]:
        now = self._hub.clock()
        return [
            Process(
                worker.session,
                worker.driver.pid if worker.driver else None,
                worker.run,
                len(self._queue.queued(worker.session.name)),
                now - worker.last_heard,
                worker.last_error,
            )
            for worker in self._pool.members
        ]

    # Runs

    def submit(
        self,
        name: str,
        message: Message,
        *,
        key: str | None = None,
        scope: str = "",
        sender: str = "",
        origin: str = "",
        command: bool = False,
        once: bool = False,
    ) -> Submitted:
        """Store a message for the session. A `key` that was seen before adds nothing.

        `command` passes a leading slash on to the agent. A `once` run is never merged or retried.
        """
        return self._add(key, Run("", name, scope, sender, message, origin, command, once))

    def retry(self, run_id: str, scope: str | None = None, sender: str | None = None) -> Submitted:
        """Queue a run's message again, as a new run. Each run is retried once: asking again is a duplicate."""
        run = self.run(run_id)
        if run is None or scope not in (None, run.scope):
            raise NotRetryable(f"there is no run {run_id} here. List the runs to find its id.")
        if not run.retryable:
            why = "must not be sent twice" if run.once else f"is {run.state}"
            raise NotRetryable(f"run {run.id} {why}, so it cannot be retried. Send a new message.")
        again = Run("", run.session, run.scope, sender or run.sender, run.message, run.origin, run.command)
        return self._add(f"retry:{run.id}", msgspec.structs.replace(again, retry_of=run.id))

    async def stop(self, name: str) -> tuple[bool, list[Run]]:
        """Drop the queue and interrupt the turn. Returns whether there was a turn, and what was dropped."""
        worker = self._worker(name)
        dropped = worker.drop(self._queue.queued(worker.session.name))
        return await worker.interrupt(), dropped

    async def cancel(self, run_id: str) -> bool:
        """Drop or interrupt this one run. False if it had ended."""
        run = self.run(run_id)
        if run is None or not run.active:
            return False
        worker = self._worker(run.session)
        if run.state != "queued":
            return await worker.interrupt()
        worker.drop([run])
        worker.wake()
        return True

    def run(self, run_id: str) -> Run | None:
        return self._queue.find(run_id.lower())

    def run_for(self, key: str) -> Run | None:
        return self._queue.by_key(key)

    def runs(self, scope: str, limit: int = 10) -> list[Run]:
        """Newest first."""
        return self._queue.where("scope = ?", scope, newest=limit)

    def active(self, name: str | None = None) -> list[Run]:
        """What is under way or queued, oldest first."""
        return self._queue.where("ended IS NULL AND session = coalesce(?, session) COLLATE NOCASE", name)

    def busy(self, name: str) -> bool:
        """A turn is under way, begun at the keyboard or not, or a run is queued."""
        return bool(self.active(name)) or self._worker(name).in_turn

    async def wait(self, run_id: str) -> Run:
        """The run, once it has ended."""
        changed = asyncio.Event()
        unsubscribe = self.subscribe(lambda notice: changed.set() if isinstance(notice.event, RunChanged) else None)
        try:
            while (run := self.run(run_id)) and run.active:
                changed.clear()
                await changed.wait()
        finally:
            unsubscribe()
        if run is None:
            raise HandoffError(f"there is no run {run_id}. Runs are kept for a week.")
        return run

    def unreported(self) -> list[Run]:
        """Runs from a scope that ended without `mark_reported`, so that a crash loses no answer."""
        return self._queue.where("scope != '' AND ended IS NOT NULL AND NOT reported")

    def mark_reported(self, run_id: str) -> None:
        self._queue.mark_reported(run_id)

    # Prompts

    def prompts(self, name: str | None = None) -> list[OpenPrompt]:
        """Oldest first within a session."""
        asking = self._registry.where(
            "name IN (SELECT session FROM session_prompts) AND name = coalesce(?, name)", name
        )
        workers = [self._worker(session.name) for session in asking]
        return [OpenPrompt(each.session, each.run, prompt) for each in workers for prompt in each.prompts.values()]

    async def answer(self, name: str, prompt_id: str, answer: Answer, by: str = "") -> bool:
        """False if the prompt is no longer open. The first answer wins."""
        return self.find(name) is not None and await self._worker(name).answer(prompt_id, answer, by)

    # Terminals

    async def make_way(self, name: str, folder: str | None) -> None:
        """Before a launch: free the name if its agent has just exited, and the conversations in a folder to resume."""
        if (session := self.find(name)) and session.mode == "terminal":
            with contextlib.suppress(Gone):
                await self._terminal(name).refresh()
        for worker in list(self._pool.members):
            if worker.idle and worker.session.folder == folder:
                await worker.end_process()

    async def adopt(self, name: str) -> Session:
        terminal = self._terminal(name)
        await terminal.started()
        return terminal.session

    async def screen(self, name: str) -> Screen:
        return await self._terminal(name).screen()

    async def tail(self, name: str, lines: int = 80) -> str:
        return await self._terminal(name).pane.tail(lines)

    async def press(self, name: str, key: str, fingerprint: str | None = None) -> Screen:
        """One of `KEYS`, whatever it does there. Given a fingerprint, only if the screen still has it."""
        return await self._terminal(name).press(key, fingerprint)

    async def type(self, name: str, text: str, submit: bool = False, fingerprint: str | None = None) -> Screen:
        """One line of text as keys, whatever they do there, and then Enter if `submit`."""
        return await self._terminal(name).type(text, submit, fingerprint)

    def poke(self, id: str) -> None:
        """A hook has left an event."""
        if terminal := self._terminal_by_id(id):
            terminal.poke()

    async def permission(self, id: str, request: dict[str, Any], hangup: asyncio.Future[None]) -> Decision:
        """What a PermissionRequest hook is to print, if anything."""
        terminal = self._terminal_by_id(id)
        return await terminal.permission(msgspec.convert(request, Request), hangup) if terminal else None

    def _add(self, key: str | None, draft: Run) -> Submitted:
        if key and (known := self._queue.by_key(key)):  # Even if its session has gone since.
            return Submitted(known, "duplicate")
        worker, chosen = self._worker(draft.session), settings.load()
        draft = msgspec.structs.replace(draft, session=worker.session.name)
        submitted = self._queue.add(key, draft, chosen.burst_seconds)
        if submitted.outcome == "new":
            worker.tell(RunChanged(), submitted.run)
        current = worker.run
        if chosen.interrupt and current and current.state == "running" and _may_interrupt(draft, current):
            self._hub.spawn(self.cancel(current.id))
        worker.wake()
        return submitted

    def _worker(self, name: str) -> Worker:
        session = self._registry.get(name)
        if session.id not in self._workers:
            if session.mode == "terminal":
                self._workers[session.id] = Terminal(self._hub, session, self._remove)
            else:
                self._workers[session.id] = Headless(self._hub, session, self._pool, self._drivers)
            if self._hub.open:
                self._resume(self._workers[session.id])
        return self._workers[session.id]

    def _resume(self, worker: Worker) -> None:
        worker.recover()
        worker.wake()
        if isinstance(worker, Terminal) and (self._watcher is None or self._watcher.done()):
            self._watcher = self._hub.spawn(watcher.watch(self._terminals))

    def _terminals(self) -> list[Terminal]:
        return [worker for worker in self._workers.values() if isinstance(worker, Terminal)]

    def _terminal(self, name: str) -> Terminal:
        if isinstance(worker := self._worker(name), Terminal):
            return worker
        raise NotTerminal(name)

    def _terminal_by_id(self, session_id: str) -> Terminal | None:
        return next((self._terminal(each.name) for each in self._registry.where("id = ?", session_id)), None)

    def _remove(self, worker: Worker, exited: bool = False, detail: str = "") -> None:
        if worker.closed:
            return
        worker.closed = True
        worker.drop(self._queue.queued(worker.session.name))
        worker.end("failed" if exited else "stopped", cause=f"{worker.session.agent} exited" if exited else "")
        worker.close_prompts()
        scopes = tuple(self._registry.scopes(worker.session))
        self._registry.remove(worker.session)
        del self._workers[worker.session.id]
        worker.tell(Closed(scopes, exited, detail))


def _may_interrupt(new: Run, current: Run) -> bool:
    return new.scope == current.scope and not new.once and not current.once
