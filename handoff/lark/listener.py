"""The long connection on which Lark delivers messages, clicks and comments, kept alive for as long as it runs.

The SDKs' socket clients cannot be stopped, run handlers on their own loop, and give up without a sign after some
refusals. So this one takes only their frame type.
"""

import asyncio
import contextlib
import logging
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import parse_qs, urlsplit

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from handoff import config
from handoff.lark import cards, events, frames, http
from handoff.lark.errors import LarkError, Permanent, Retryable
from handoff.lark.settings import App, is_loopback

log = logging.getLogger(__name__)
# websockets logs the address, which holds a ticket, and whole frames.
_silent = logging.Logger("websockets", logging.CRITICAL)

Handler = Callable[[events.Event], Awaitable[dict[str, Any] | None]]
State = Literal["connecting", "connected", "reconnecting", "refused", "stopped"]


@dataclass(frozen=True)
class Timing:
    """In seconds."""

    handshake: float = 10
    keepalive: float = 15  # A ping this often, and as long to answer it.
    tick: float = 2
    slept: float = 20  # The wall clock jumping this far means that the computer was asleep.
    first_retry: float = 0.5
    longest_retry: float = 60
    refused_retry: float = 300


@dataclass(frozen=True)
class Status:
    state: State
    since: float
    error: str = ""
    connections: int = 0


class Listener:
    """An event is acknowledged once `handle` returns, so `handle` should store it and leave the work for later.

    If it raises, Lark delivers a message or a comment again. For a click it may return `cards.click_answer(…)`.
    Lark waits 3 seconds. Handlers start in the order of arrival, and one that waits does not hold up the next.
    """

    def __init__(
        self, app: App, handle: Handler, timing: Timing | None = None, clock: Callable[[], float] = time.time
    ) -> None:
        self._app, self._handle, self._timing, self._clock = app, handle, timing or Timing(), clock
        self._secrets = (app.secret, *config.secret_values())
        self._asked = asyncio.Event()
        self._heard = 0.0
        self.status = Status("connecting", clock())

    def reconnect(self) -> None:
        """Drop the connection, or stop waiting to retry, and connect now."""
        self._asked.set()

    async def run(self) -> None:
        """Until cancelled."""
        failures = 0
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._notice_sleep())
                while True:
                    self._asked.clear()
                    started = time.monotonic()
                    error = await self._connect_once(tasks)
                    lasted = self.status.state == "connected" and time.monotonic() - started > self._timing.first_retry
                    failures = 0 if lasted else min(failures + 1, 20)
                    refused = isinstance(error, Permanent)
                    self._become("refused" if refused else "reconnecting", str(error))
                    wait = min(self._timing.first_retry * 2**failures, self._timing.longest_retry)
                    await self._pause(self._timing.refused_retry if refused else wait * random.uniform(0.5, 1))
        finally:
            self._become("stopped")

    async def _connect_once(self, tasks: asyncio.TaskGroup) -> LarkError:
        """Why the connection failed or ended."""
        try:
            url, ping_interval = await self._discover()
            async with connect(
                url,
                proxy=http.proxy_for(url),
                open_timeout=self._timing.handshake,
                ping_interval=self._timing.keepalive,
                ping_timeout=self._timing.keepalive,
                close_timeout=min(1, self._timing.keepalive),
                max_size=16 * 1024 * 1024,
                logger=_silent,
            ) as socket:
                self._become("connected")
                self._heard = time.monotonic()
                reading = tasks.create_task(self._read(socket, tasks))
                try:
                    return await self._supervise(socket, reading, url, ping_interval)
                finally:
                    reading.cancel()
        except LarkError as error:
            return error
        except InvalidStatus as error:
            return _handshake_refusal(error)
        except Exception as error:
            # Whatever it is, the one thing not to do is to stop listening.
            return Retryable(f"the connection failed ({type(error).__name__}). Check the network or proxy.")

    async def _discover(self) -> tuple[str, float]:
        base = self._app.base_url
        credentials = http.json_body({"AppID": self._app.app_id, "AppSecret": self._app.secret})
        async with http.connect(base, self._timing.handshake) as client:
            with http.reaching(base):
                data = http.answer(await client.post(f"{base}/callback/ws/endpoint", **credentials))["data"]
        if not data["URL"].startswith("wss://") and not (is_loopback(data["URL"]) and is_loopback(base)):
            raise Permanent("Lark offered a socket without encryption. Check `lark.domain` in the settings.")
        return data["URL"], (data.get("ClientConfig") or {}).get("PingInterval") or 120

    async def _supervise(
        self, socket: ClientConnection, reading: asyncio.Task[None], url: str, ping_interval: float
    ) -> LarkError:
        """A gateway can go on answering the socket's own pings after Lark has forgotten us, so ping Lark too."""
        ping = frames.ping(int(parse_qs(urlsplit(url).query)["service_id"][0]))
        ended = asyncio.Event()
        reading.add_done_callback(lambda _: ended.set())
        while True:
            pinged = time.monotonic()
            await socket.send(ping)
            await self._pause(ping_interval, ended)
            if self._asked.is_set():
                return Retryable("reconnecting on request, or after the computer slept.")
            if ended.is_set():
                return Retryable("the connection was lost.")
            if self._heard < pinged - ping_interval:
                return Retryable("Lark stopped answering pings.")

    async def _read(self, socket: ClientConnection, tasks: asyncio.TaskGroup) -> None:
        reader = frames.Reader()
        with contextlib.suppress(ConnectionClosed):
            async for data in socket:
                self._heard = time.monotonic()
                try:
                    frame = reader.read(data if isinstance(data, bytes) else data.encode())
                except Exception as error:
                    log.warning("unreadable frame: %s", type(error).__name__)
                    continue
                if frame is not None:
                    tasks.create_task(self._deliver(socket, frame))

    async def _deliver(self, socket: ClientConnection, frame: Any) -> None:
        try:
            event = events.parse(frame.payload)
            answer = await self._handle(event) if event else None
            reply = frames.acknowledgement(frame, 200, cards.masked(answer, self._secrets))
        except Exception as error:
            # The error's text may quote the message, so only its type is logged.
            log.error("event not stored: %s", type(error).__name__)
            reply = frames.acknowledgement(frame, 500)
        with contextlib.suppress(ConnectionClosed):
            await socket.send(reply)

    async def _notice_sleep(self) -> None:
        while True:
            before = self._clock()
            await asyncio.sleep(self._timing.tick)
            if self._clock() - before > self._timing.tick + self._timing.slept:
                self.reconnect()

    async def _pause(self, seconds: float, *others: asyncio.Event) -> None:
        waits = [asyncio.create_task(event.wait()) for event in (self._asked, *others)]
        try:
            await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()

    def _become(self, state: State, error: str = "") -> None:
        before = self.status
        since = before.since if state == before.state else self._clock()
        self.status = Status(state, since, error, before.connections + (state == "connected"))
        if (state, error) != (before.state, before.error):
            log.info("socket %s%s", state, error and f": {error}")


def _handshake_refusal(error: InvalidStatus) -> LarkError:
    headers = error.response.headers
    if headers.get("handshake-autherrcode") == "1000040350":
        return Retryable("the app has 50 connections already. Stop the other programs that use it.", 1000040350)
    status = headers.get("handshake-status", error.response.status_code)
    return Retryable(f"Lark refused the socket ({status}). Check that the app receives events by long connection.")
