"""The part of transfer that lives in the daemon: it reaches the agents, and watches for their answers."""

import asyncio
import contextlib
import logging
import time
import weakref
from collections.abc import Callable

from handoff.agents import profiles
from handoff.agents.events import Failed, Finished
from handoff.agents.peers import MaybeDelivered
from handoff.errors import HandoffError, NeedsAttention
from handoff.sessions.manager import Sessions
from handoff.sessions.records import Notice, RunChanged, Session
from handoff.transfer import aftermath, dispatch, ledger, outcome, routes, sources, steps, targets
from handoff.transfer.records import AWAITED, Decision, Party, Transfer
from handoff.transfer.routes import Route
from handoff.waiting import at_most

log = logging.getLogger(__name__)

# After this, a transfer that is still open is looked at only when somebody checks it.
WATCH_SECONDS = 24 * 3600


class Courier:
    def __init__(self, sessions: Sessions) -> None:
        self.sessions = sessions
        self._subscribers: list[Callable[[Transfer], None]] = []
        self._locks: weakref.WeakValueDictionary[str, asyncio.Lock] = weakref.WeakValueDictionary()
        self._wake = asyncio.Event()
        self._watching = False
        sessions.subscribe(self._on_notice)
        for transfer in ledger.outstanding():  # Before any queue moves.
            with contextlib.suppress(ledger.Overtaken):
                aftermath.hold_source(sessions, transfer)

    def subscribe(self, subscriber: Callable[[Transfer], None]) -> None:
        """Called on the loop after each change. It must not block."""
        self._subscribers.append(subscriber)

    async def run(self) -> None:
        while True:
            self._wake.clear()
            self._watching = True
            for transfer in ledger.outstanding():
                try:
                    await self.check(transfer.id)
                except (HandoffError, OSError):
                    log.warning("transfer not advanced", extra={"transfer": transfer.id}, exc_info=True)
            ages = [time.time() - transfer.updated for transfer in ledger.outstanding()]
            self._watching = bool(ages)
            # An answer is likeliest soon after the message, so the pauses grow with its age.
            pauses = [min(60.0, max(0.1, age / 20)) for age in ages if age < WATCH_SECONDS]
            await at_most(min(pauses, default=None), self._wake.wait())

    async def send(
        self, task_id: str, target: str, new: bool = False, acknowledge_only: bool = False, trust: bool = False
    ) -> Transfer:
        """The transfer, once it is on its way. If the task has been sent there already, nothing is sent again."""
        task = ledger.task(task_id)
        if ledger.find(task.id):
            await self.check(task.id)  # A crash may have left it half way.
        async with self._lock(task.id):
            if earlier := steps.standing(task, target):
                return earlier
            route = await routes.resolve(self.sessions, task, target, new)
            if route.channel == "inbox":
                return self._tell(await asyncio.to_thread(steps.post, task, target, route.party, acknowledge_only))
            _require_idle(route)
            if not trust and not route.party.conversation:
                await asyncio.to_thread(routes.require_trust, profiles.get(route.party.agent), route.folder)
            draft, identity = await asyncio.gather(
                asyncio.to_thread(steps.draft, task, target, route.party, route.channel, acknowledge_only),
                dispatch.identity(route.party.agent),
            )
            if route.bound_by and route.party.conversation:
                dispatch.require_same(route.bound_by, identity, "Change it back, or send to a new conversation.")
            return await self._dispatch(ledger.add(draft), route, draft.packet, **identity)

    async def hand_over(self, session: Session, target: str, goal: str = "") -> Transfer:
        """Send on a managed session's task, for a user who has confirmed its repository."""
        task = await asyncio.to_thread(sources.task_of_session, session, goal)
        ledger.save_task(task)
        return await self.send(task.id, target, trust=True)

    def targets(self, session: Session) -> list[str]:
        return [profile.name for profile in targets.installed() if profile.name != session.agent]

    async def supplement(self, name: str, text: str) -> Transfer:
        async with self._lock(ledger.get(name).task):
            transfer = ledger.get(name)
            if transfer.channel == "inbox":
                return self._tell(steps.post_supplement(transfer, text))
            message = steps.supplement_text(transfer, text)
            await dispatch.verify(transfer)
            route = await routes.locate(self.sessions, transfer.recipient, transfer.root)
            _require_idle(route)
            if route.channel == "inbox":
                raise NeedsAttention(f"{route.party} is open where no message can reach it. Close it there first.")
            supplements = (*transfer.supplements, message)
            return await self._dispatch(transfer, route, message, supplements=supplements, attempt=transfer.attempt + 1)

    async def reply(self, name: str, caller: Party, decision: Decision, words: str) -> Transfer:
        """A decision by tool call. It counts only from the conversation that was given the packet."""
        await self.check(name)
        async with self._lock(ledger.get(name).task):
            transfer = ledger.get(name)
            if not caller.same_as(transfer.recipient):
                raise HandoffError(f"{transfer.id} was sent to {transfer.recipient}, and only that one can answer it.")
            self._tell(aftermath.hold_source(self.sessions, steps.decide(transfer, decision, words, verified=True)))
        return await self.check(name)

    async def close(self, name: str) -> Transfer:
        """Forget the transfer and release its source. Nothing that the recipient does is cancelled."""
        await self.check(name)
        async with self._lock(ledger.get(name).task):
            return self._tell(aftermath.hold_source(self.sessions, steps.close(ledger.get(name))))

    async def check(self, name: str) -> Transfer:
        """The transfer, after doing whatever is due for it."""
        async with self._lock(ledger.get(name).task):
            transfer = before = ledger.get(name)
            if transfer.state in ("prepared", *AWAITED) and transfer.channel != "inbox":
                transfer = await outcome.settle(self.sessions, transfer)
            transfer = aftermath.hold_source(self.sessions, transfer)
            if transfer.log_due:
                transfer = await asyncio.to_thread(steps.log_receipt, transfer)
            if transfer != before:  # Before the second turn, so that a chat can move to the recipient first.
                before = self._tell(transfer)
            transfer = await aftermath.proceed(self.sessions, transfer)
            return transfer if transfer == before else self._tell(transfer)

    def changed(self, name: str) -> None:
        """Another process has changed the row."""
        self._tell(aftermath.hold_source(self.sessions, ledger.get(name)))

    async def _dispatch(self, transfer: Transfer, route: Route, text: str, **values: object) -> Transfer:
        try:
            where = await dispatch.ready(self.sessions, route)
            transfer = ledger.change(transfer, state="sending", detail="", **where, **values)
            await dispatch.deliver(self.sessions, route, transfer.recipient, text, transfer.marker)
        except MaybeDelivered as error:
            return self._tell(ledger.change(transfer, state="unknown", detail=steps.shown(str(error))))
        except (HandoffError, OSError) as error:
            if transfer.state in ("prepared", "sending"):
                self._tell(ledger.change(transfer, **dispatch.undelivered(transfer, steps.shown(str(error)))))
            raise
        return self._tell(ledger.change(transfer, state="pending"))

    def _tell(self, transfer: Transfer) -> Transfer:
        log.info("transfer", extra={"transfer": transfer.id, "state": transfer.state})
        self._wake.set()
        for subscriber in self._subscribers:
            try:
                subscriber(transfer)
            except Exception:
                log.exception("subscriber failed")
        return transfer

    def _on_notice(self, notice: Notice) -> None:
        if self._watching and isinstance(notice.event, RunChanged | Finished | Failed):
            self._wake.set()

    def _lock(self, task_id: str) -> asyncio.Lock:
        return self._locks.setdefault(task_id, asyncio.Lock())


def _require_idle(route: Route) -> None:
    if route.busy:
        raise NeedsAttention(f"{route.party} is busy: {route.busy}. Nothing was sent, so it is safe to send again.")
