"""Empties the outbox, for whoever holds the sender's lock. Each destination has its own queue, in order."""

import asyncio
import contextlib
import logging
import random
import time
from functools import partial

from handoff.errors import HandoffError
from handoff.hook import spool
from handoff.lark import http, limits, webhook
from handoff.lark.client import Client
from handoff.lark.errors import Gone, Permanent, RateLimited, Retryable
from handoff.lark.settings import App, Webhook
from handoff.notify import card, intake, settings
from handoff.notify.outbox import Frozen, Outbox
from handoff.waiting import at_most

log = logging.getLogger(__name__)
LOOK_SECONDS = 0.25
LONGEST_RETRY = 120


class Sender:
    def __init__(self) -> None:
        self._outbox = Outbox()
        self._lanes: dict[str, asyncio.Task[None]] = {}
        self._clients: dict[App, Client] = {}
        self._pace = http.Pace()
        self._news = asyncio.Event()
        self._linger = settings.Settings.linger_minutes * 60

    async def run(self, until_idle: bool = False) -> None:
        """With `until_idle` it ends when nothing is left to try, or an outage has outlasted `linger_minutes`."""
        try:
            async with asyncio.TaskGroup() as tasks:
                heard = None
                while True:
                    if (names := spool.names()) or heard is None:
                        heard = time.monotonic()
                        await asyncio.to_thread(intake.take, names[: card.MOST_COMMITS])
                        self._open_lanes(tasks)
                    busy = [lane for lane in self._lanes.values() if not lane.done()]
                    if names:
                        continue
                    if until_idle and (not busy or time.monotonic() - heard > self._linger):
                        break
                    await (asyncio.wait(busy, timeout=LOOK_SECONDS) if busy else asyncio.sleep(LOOK_SECONDS))
                for lane in busy:
                    lane.cancel()
        finally:
            self._outbox.close()
            for client in self._clients.values():
                await client.close()

    def _open_lanes(self, tasks: asyncio.TaskGroup) -> None:
        self._news.set()
        self._news = asyncio.Event()
        for name in self._outbox.destinations():
            if name not in self._lanes or self._lanes[name].done():
                self._lanes[name] = tasks.create_task(self._empty(name))

    async def _empty(self, name: str) -> None:
        failures = 0
        while name in self._outbox.destinations():
            # Events that come during this wait fold into one digest.
            await asyncio.sleep(self._outbox.wait_for(name))
            started, news = time.time(), self._news
            try:
                chosen = settings.load()
                self._linger = chosen.linger_minutes * 60
                await self._send_next(name, chosen)
            except Retryable as error:
                log.warning("card not sent, to be tried again: %s", error)
                failures = min(failures + 1, 20)
                least = error.wait if isinstance(error, RateLimited) else chosen.retry_seconds
                self._outbox.note_attempt(name, started, least, str(error))
                backoff = min(chosen.retry_seconds * 2 ** (failures - 1), LONGEST_RETRY) * random.uniform(0.75, 1)
                await at_most(backoff, news.wait())
            except HandoffError as error:
                log.warning("cards are held: %s", error)
                self._outbox.note_attempt(name, started, 0, str(error), held=True)
                return
            else:
                failures = 0
                self._outbox.note_attempt(name, started, chosen.gap_seconds)

    async def _send_next(self, name: str, chosen: settings.Settings) -> None:
        destination = settings.resolve(name)
        frozen = self._outbox.next_card(name, partial(card.build, language=settings.language_of(destination)))
        if frozen is None:
            return
        try:
            message_id = await self._deliver(destination, frozen, chosen.timeout_seconds)
        except Permanent as error:
            log.error("card failed: %s", error)
            self._outbox.settle(frozen.id, "failed", error=str(error))
        else:
            self._outbox.settle(frozen.id, "sent", message_id)

    async def _deliver(self, destination: settings.Destination, frozen: Frozen, timeout: float) -> str:
        if isinstance(destination, Webhook):
            await self._pace.wait(destination.url, limits.PER_WEBHOOK)
            await webhook.post(destination, frozen.payload, timeout)
            return ""
        if destination.app not in self._clients:
            self._clients[destination.app] = Client(destination.app, attempts=1, timeout=timeout)
        client = self._clients[destination.app]
        if frozen.message_id:
            with contextlib.suppress(Gone):
                await client.patch(frozen.message_id, frozen.payload)
                return frozen.message_id
        return (await client.send(destination.id, frozen.payload, key=frozen.key)).message_id
