"""The bridge as the daemon sees it: something to run, and a status.

A message passes each layer once: listener, `door`, `router`, `conversation`, the session's queue, then `notices`,
`replies` and `post` on the way back.
"""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from handoff.chat import access, actions, confirmations, database, media, receipts, settings
from handoff.chat.context import Chat
from handoff.chat.door import Door
from handoff.chat.notices import Notices
from handoff.chat.post import Post
from handoff.chat.router import Router
from handoff.chat.texts import t
from handoff.lark.client import Client
from handoff.lark.listener import Listener, Timing
from handoff.lark.settings import App
from handoff.sessions.manager import Sessions
from handoff.transfer.courier import Courier

SETTINGS_CHECK_SECONDS = 2
SWEEP_SECONDS = 300


class Bridge:
    """It follows the settings: when they name another app or secret, it connects as that one."""

    def __init__(
        self, sessions: Sessions, courier: Courier, stop: Callable[[], None], timing: Timing | None = None
    ) -> None:
        self._link: _Link | None = None
        self._connect = partial(_Link, sessions, courier, stop, timing)
        courier.subscribe(lambda transfer: receipts.hear(self._link.chat, transfer) if self._link else None)

    async def run(self) -> None:
        """Until cancelled."""
        while True:
            if app := settings.snapshot().app:
                async with Client(app) as client:
                    self._link = self._connect(client)
                    try:
                        await self._link.serve()
                    finally:
                        self._link = None
            else:
                await asyncio.sleep(SETTINGS_CHECK_SECONDS)

    def status(self) -> dict[str, Any]:
        state, problems = "not set up", [settings.snapshot().problem]
        if self._link:
            state = self._link.listener.status.state
            problems += [self._link.listener.status.error, str(self._link.chat.post.problem or "")]
        if settings.snapshot().app and not settings.owner():
            problems.append("nobody owns the bot. Run `handoff lark bind-code`.")
        return {
            "connection": state,
            "detail": " ".join(filter(None, problems)),
            "clicks": self._link.door.clicks if self._link else 0,
            "refused": access.refusals(),
        }


class _Link:
    """The parts, wired together for one app."""

    def __init__(
        self, sessions: Sessions, courier: Courier, stop: Callable[[], None], timing: Timing | None, client: Client
    ) -> None:
        self.chat = Chat(
            sessions,
            courier,
            Post(client, lambda: self._notices.recover()),
            dispatch=lambda request: self._router.dispatch(request),
            connection=lambda: t(f"connection_{self.listener.status.state}"),
            reconnect=lambda: self.listener.reconnect(),
            stop_daemon=stop,
        )
        self._router: Router = Router(self.chat)
        self._notices: Notices = Notices(self.chat)
        self.door = Door(self.chat)
        self.listener: Listener = Listener(client.app, self.door.admit, timing)

    async def serve(self) -> None:
        """Until the settings name another app."""
        chat, client = self.chat, self.chat.post.client
        unsubscribe = chat.sessions.subscribe(self._notices.hear)
        try:
            self._notices.recover()
            receipts.recover(chat)
            self._router.recover()
            chat.spawn(self.listener.run())
            chat.spawn(self._sweep())
            while _identity(settings.snapshot().app) == _identity(client.app):
                client.secrets = settings.snapshot().secrets
                await asyncio.sleep(SETTINGS_CHECK_SECONDS)
        finally:
            unsubscribe()
            for task in chat.tasks:
                task.cancel()
            await asyncio.gather(*chat.tasks, return_exceptions=True)

    async def _sweep(self) -> None:
        while True:
            confirmations.expire(self.chat)
            database.forget_before(time.time() - actions.LIFETIME - 24 * 3600)
            await asyncio.to_thread(media.sweep, time.time())
            await asyncio.sleep(SWEEP_SECONDS)


def _identity(app: App | None) -> tuple[str, ...]:
    return (app.app_id, app.secret, app.base_url) if app else ()
