"""The first stop for every event: is it for us, may its sender speak, is it new. Lark is answered when this returns."""

import asyncio
import logging
import time
from typing import Any

import msgspec

from handoff.chat import access, actions, inbox, incoming, pairing, settings, syntax
from handoff.chat.access import Role
from handoff.chat.commands import table
from handoff.chat.context import Chat
from handoff.chat.database import db
from handoff.chat.request import Request, group_scope, id_of, kind_of, place_of, private_scope
from handoff.chat.texts import t
from handoff.errors import HandoffError
from handoff.lark import cards, events
from handoff.lark import settings as lark

log = logging.getLogger(__name__)


class Door:
    def __init__(self, chat: Chat) -> None:
        self._chat = chat
        self._bot = ""
        self.clicks = 0  # That any arrive shows that the app has its callback.
        self._in_order = asyncio.Lock()

    async def admit(self, event: events.Event) -> dict[str, Any] | None:
        now = time.time()
        if isinstance(event, events.Click):
            self.clicks += 1
            self._chat.post.note_click(event.message_id)
            return self._admit_click(event, now)
        if isinstance(event, events.Comment):
            request = incoming.from_comment(event, now)
        else:
            async with self._in_order:
                bot = await self._own_id() if event.mentions else ""
            request = incoming.from_message(event, bot, settings.current().require_mention, now)
        if request is None:
            return None
        request = self._pair(request, now)
        if access.role(request.sender, request.scope) == Role.STRANGER:
            self._refuse(request.sender, request.chat or request.scope, now)
        else:
            self._accept(request)
        return None

    def _admit_click(self, click: events.Click, now: float) -> dict[str, Any] | None:
        action = actions.verify(click.value, now)
        # A card can be forwarded, and its buttons do not work in another chat.
        if action and id_of(action.scope) != (click.sender if kind_of(action.scope) == "user" else click.chat_id):
            action = None
        role = access.role(click.sender, action.scope) if action else access.rank(click.sender)
        if role == Role.STRANGER or (not action and access.is_detached(group_scope(click.chat_id))):
            self._refuse(click.sender, click.chat_id, now)
            return None
        if action is None or (action.session and self._chat.session_by_id(action.session) is None):
            return cards.click_answer(t("stale"), kind="warning")
        # Checked before the nonce is taken, so that a user's click does not use up an admin's button.
        found = table.find(action.command)
        if found and role < found[0].role:
            return cards.click_answer(t("owner_only" if found[0].role == Role.OWNER else "admins_only"), kind="error")
        if not self._accept(incoming.from_click(click, action, now)):
            return cards.click_answer(t("stale"), kind="warning")
        return cards.click_answer(t("received"))

    def _accept(self, request: Request) -> bool:
        new = inbox.store(request)
        ids = {"request": request.key, "scope": request.scope, "sender": request.sender}
        log.info("accepted" if new else "duplicate", extra=ids)
        if new:
            self._chat.dispatch(request)
        return new

    def _refuse(self, user: str, chat: str, now: float) -> None:
        if problem := settings.snapshot().problem:
            raise HandoffError(problem)  # They may be on a list that cannot be read. Lark will deliver it again.
        access.note_refusal(user, chat, now)
        log.info("refused", extra={"sender": user, "chat": chat})

    def _pair(self, request: Request, now: float) -> Request:
        """`/attach CODE` is the one thing that is heard from a chat before it is paired. The code is not stored."""
        word, code = syntax.first_word(request.text)
        if syntax.fold(word) != "/attach" or not code or inbox.has(request.key):
            return request
        owner = settings.owner()
        may = access.rank(request.sender) >= Role.ADMIN if owner else request.scope == private_scope(request.sender)
        right = may and pairing.redeem(code, now)
        if right:
            if not owner:
                lark.set_owner(request.sender)
            pairing.set_paired(place_of(request.scope), owner or request.sender, True)
        return msgspec.structs.replace(request, text="/attach …", confirmed=("code",) if right else ())

    async def _own_id(self) -> str:
        """Asked of Lark once for each app."""
        client = self._chat.post.client
        if not self._bot:
            row = db().execute("SELECT open_id FROM chat_bots WHERE app = ?", (client.app.app_id,)).fetchone()
            self._bot = row[0] if row else (await self._chat.post.attempt(client.bot_info())).open_id
            db().execute("INSERT OR IGNORE INTO chat_bots VALUES (?, ?)", (client.app.app_id, self._bot))
        return self._bot
