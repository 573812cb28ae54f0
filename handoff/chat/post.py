"""Getting a message through: in order, once, past an outage, and in a simpler form if Lark refuses it."""

import asyncio
import hashlib
import logging
import os
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar
from weakref import WeakValueDictionary

from handoff.chat import scopes
from handoff.chat.request import Address, id_of, kind_of, private_scope
from handoff.chat.texts import hidden, t
from handoff.chat.views import View
from handoff.lark import limits
from handoff.lark.client import Client, Content
from handoff.lark.errors import ContentRefused, Gone, LarkError, Permanent, QuotaExhausted, Retryable

log = logging.getLogger(__name__)
Result = TypeVar("Result")
LONGEST_PAUSE = 60
# While Lark is still handling a click, a change to that card fails or is undone.
CLICK_SECONDS = 1


class Post:
    """`problem` is why the last call failed. `on_quota_back` is called when one passes after the quota ran out."""

    def __init__(self, client: Client, on_quota_back: Callable[[], None]) -> None:
        self.client = client
        self.problem: LarkError | None = None
        self._on_quota_back = on_quota_back
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._clicked: dict[str, float] = {}  # Until when each card is left alone.

    def note_click(self, message: str) -> None:
        now = time.monotonic()
        self._clicked = {card: over for card, over in self._clicked.items() if over > now}
        self._clicked[message] = now + CLICK_SECONDS

    async def patch(self, message: str, view: View) -> None:
        """One try at changing a card."""
        for _ in range(3):  # Somebody who keeps clicking must not hold it back for good.
            if (left := self._clicked.get(message, 0) - time.monotonic()) > 0:
                await asyncio.sleep(left)
        await self.client.patch(message, view.card())

    async def send(self, to: Address, what: View | str, key: str = "") -> str:
        """The new card's id, or nothing if it went in another form. Under one `key`, Lark posts it once."""
        key = key or os.urandom(16).hex()
        if isinstance(what, str) or to.comment:
            await self._send_text(to, what if isinstance(what, str) else what.text(), key)
            return ""
        for name, text in what.files.items():
            await self.attach(to, name, text, key)
        try:
            return await self._send(to, what.card(), key)
        except ContentRefused:
            await self._send_text(to, what.text(), f"{key} as text")
            return ""

    async def attach(self, to: Address, name: str, text: str, key: str) -> None:
        stored = await self._persist(lambda: self.client.upload_file(name, hidden(text)))
        await self._send(to, stored, f"{key} {name}")

    async def update(self, message: str, view: View) -> bool:
        """False if that card can no longer be changed, or not to this."""
        try:
            await self._persist(lambda: self.patch(message, view))
        except QuotaExhausted:
            raise
        except Permanent:
            return False
        return True

    async def attempt(self, call: Awaitable[Result]) -> Result:
        try:
            result = await call
        except LarkError as error:
            log.warning("lark call failed", extra={"error": type(error).__name__, "code": error.code})
            self.problem = error
            raise
        problem, self.problem = self.problem, None
        if isinstance(problem, QuotaExhausted):
            self._on_quota_back()
        return result

    async def _send_text(self, to: Address, text: str, key: str) -> None:
        if comment := to.comment:
            try:
                async with self._turn(to):
                    return await self.attempt(self.client.answer_comment(comment, text))
            except LarkError as error:
                # Comments have no idempotency key, so another try might answer twice.
                to, text = Address(private_scope(comment.sender)), f"{t('comment_failed', cause=error)}\n\n{text}"
        try:
            await self._send(to, text, key)
        except ContentRefused:
            await self.attach(to, "message.md", text, key)

    async def _send(self, to: Address, content: Content, key: str) -> str:
        key = hashlib.sha256(key.encode()).hexdigest()[:40]
        chat, in_topic = id_of(to.scope), kind_of(to.scope) == "topic"
        if isinstance(content, str) and limits.size(content) > limits.TEXT_BYTES:
            raise ContentRefused("too long for a text message. Send a file.")

        async def deliver(parent: str) -> str:
            async with self._turn(to):
                if parent:
                    sent = await self.client.reply(parent, content, key=key, in_thread=in_topic, chat_id=chat)
                else:
                    sent = await self.client.send(chat, content, key=key)
            if to.detour:
                scopes.mark_detour(sent.message_id, to.detour)
            return sent.message_id

        if to.message:
            try:
                return await self._persist(lambda: deliver(to.message))
            except Gone:
                log.info("the message to reply to is gone", extra={"scope": to.scope})
        return await self._persist(lambda: deliver(scopes.get(to.scope).anchor if in_topic else ""))

    def _turn(self, to: Address) -> asyncio.Lock:
        """One message at a time in each chat or document, so that none overtakes another."""
        return self._turns.setdefault(id_of(to.scope), asyncio.Lock())

    async def _persist(self, call: Callable[[], Awaitable[Result]]) -> Result:
        pause = 1
        while True:
            try:
                return await self.attempt(call())
            except Retryable:
                await asyncio.sleep(pause)
                pause = min(pause * 2, LONGEST_PAUSE)
