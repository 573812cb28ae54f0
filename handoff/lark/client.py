"""Everything that we ask of Lark as an app. Secrets are masked here, in all that is sent."""

import os
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote
from uuid import uuid4

from handoff.lark import cards, events, http, limits
from handoff.lark.api import Api
from handoff.lark.cards import Card
from handoff.lark.errors import Gone, Permanent, TooLarge
from handoff.lark.markdown import defuse
from handoff.lark.settings import App
from handoff.redact import mask

_WHOLE_DOCUMENT_COMMENT = 1069302


@dataclass(frozen=True)
class Upload:
    """A file that Lark holds, ready to be sent."""

    file_key: str


# A string is sent as plain text, and a dict as a card.
Content = str | Card | Upload


@dataclass(frozen=True)
class Sent:
    message_id: str
    chat_id: str
    thread_id: str = ""


@dataclass(frozen=True)
class Bot:
    open_id: str
    name: str


def _id(value: str) -> str:
    return quote(value, safe="")


class Client(Api):
    async def bot_info(self) -> Bot:
        bot = (await self.call("GET", "bot/v3/info"))["bot"]
        return Bot(bot["open_id"], bot.get("app_name", ""))

    async def send(self, to: str, content: Content, *, key: str | None = None) -> Sent:
        """`to` is a chat (oc_…) or a user (ou_…). Within an hour, one `key` (50 characters) is sent only once."""
        params = {"receive_id_type": "open_id" if to.startswith("ou_") else "chat_id"}
        body = {"receive_id": to, **self._message(content, key)}
        return _sent(await self.call("POST", "im/v1/messages", body, params=params, pace=(to, limits.PER_CHAT)))

    async def reply(
        self, message_id: str, content: Content, *, key: str | None = None, in_thread: bool = False, chat_id: str = ""
    ) -> Sent:
        """A reply to a message in a topic stays there. Give `chat_id`, and the chat's rate limit is kept."""
        body = {**self._message(content, key), "reply_in_thread": in_thread}
        pace = (chat_id or message_id, limits.PER_CHAT)
        return _sent(await self.call("POST", f"im/v1/messages/{_id(message_id)}/reply", body, pace=pace))

    async def patch(self, message_id: str, card: Card) -> None:
        path, pace = f"im/v1/messages/{_id(message_id)}", (message_id, limits.PER_MESSAGE)
        await self.call("PATCH", path, {"content": self._json(card)}, pace=pace)

    async def fetch_message(self, message_id: str) -> events.Message:
        """A quoted or forwarded message. The messages inside a forwarded bundle become its text."""
        items = (await self.call("GET", f"im/v1/messages/{_id(message_id)}")).get("items")
        if not items or items[0].get("deleted"):
            raise Gone("that message was recalled. Send its text again.")
        return events.fetched_message(items)

    async def upload_file(self, name: str, data: str | bytes) -> Upload:
        """Text is masked. Bytes go as they are."""
        raw = mask(data, self.secrets).encode(errors="replace") if isinstance(data, str) else data
        _check_upload(raw, limits.FILE_BYTES)
        form = {"file_type": "stream", "file_name": name}
        answer = await self.call("POST", "im/v1/files", data=form, files={"file": (name, raw)}, timeout=120)
        return Upload(answer["file_key"])

    async def download(self, attachment: events.Attachment, path: str, most: int = limits.DOWNLOAD_BYTES) -> str:
        """Save it at `path`, for the user alone, and return its media type. Past `most` bytes nothing is kept."""
        url = self._url(f"im/v1/messages/{_id(attachment.message_id)}/resources/{_id(attachment.key)}")

        async def exchange(headers: dict[str, str]) -> str:
            async with self._http.stream("GET", url, params={"type": attachment.kind}, headers=headers) as response:
                if response.status_code != 200:
                    await response.aread()
                    http.answer(response)
                with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                    async for chunk in response.aiter_bytes():
                        if file.tell() + len(chunk) > most:
                            raise TooLarge(f"the file is over {most / 2**20:.3g} MiB. Send a smaller one.")
                        file.write(chunk)
                return str(response.headers.get("content-type", "")).partition(";")[0]

        try:
            return await self._retrying(exchange, repeatable=True)
        except BaseException:
            if os.path.exists(path):
                os.unlink(path)
            raise

    async def create_chat(self, name: str, members: list[str], *, key: str | None = None) -> str:
        """A private group that the bot owns, so that it may disband it."""
        body = {
            "name": mask(name, self.secrets)[:60],
            "user_id_list": members,
            "chat_type": "private",
        }
        params = {"user_id_type": "open_id", "uuid": key or uuid4().hex}
        return str((await self.call("POST", "im/v1/chats", body, params=params))["chat_id"])

    async def delete_chat(self, chat_id: str) -> None:
        await self.call("DELETE", f"im/v1/chats/{_id(chat_id)}", done_codes=(232009,))

    async def fetch_comment(self, comment: events.Comment) -> events.CommentText:
        """What the comment says: its event carries no text."""
        path = f"drive/v1/files/{_id(comment.file_token)}/comments"
        params = {"file_type": comment.file_type, "user_id_type": "open_id"}
        found = await self.call("POST", f"{path}/batch_query", {"comment_ids": [comment.comment_id]}, params=params)
        if not found.get("items"):
            raise Gone("that comment was deleted. Write it again.")
        page = thread = found["items"][0]
        replies = list(thread["reply_list"]["replies"])
        while page.get("has_more"):
            more = {**params, "page_token": page["page_token"]}
            page = await self.call("GET", f"{path}/{_id(comment.comment_id)}/replies", params=more)
            replies += page["items"]
        return events.comment_text(comment, thread, replies)

    async def answer_comment(self, comment: events.Comment, text: str) -> None:
        """Lark has no idempotency key for this, so a call whose reply is lost raises and is not repeated."""
        path = f"drive/v1/files/{_id(comment.file_token)}/comments"
        reply = {"content": {"elements": [{"type": "text_run", "text_run": {"text": mask(text, self.secrets)}}]}}
        options: dict[str, Any] = {"params": {"file_type": comment.file_type}, "repeatable": False}
        try:
            await self.call("POST", f"{path}/{_id(comment.comment_id)}/replies", reply, **options)
        except Permanent as error:
            if error.code != _WHOLE_DOCUMENT_COMMENT:
                raise
            await self.call("POST", path, {"reply_list": {"replies": [reply]}}, **options)

    def _json(self, card: Card) -> str:
        return limits.compact(cards.masked(card, self.secrets))

    def _message(self, content: Content, key: str | None) -> dict[str, str]:
        if isinstance(content, str):
            kind, encoded = "text", limits.compact({"text": defuse(mask(content, self.secrets))})
        elif isinstance(content, Upload):
            kind, encoded = "file", limits.compact({"file_key": content.file_key})
        else:
            kind, encoded = "interactive", self._json(content)
        return {"msg_type": kind, "content": encoded, "uuid": key or uuid4().hex}


async def bot_of(app: App) -> Bot:
    """Proof that Lark accepts the app's credentials."""
    async with Client(app, attempts=2) as client:
        return await client.bot_info()


def _sent(data: dict[str, Any]) -> Sent:
    return Sent(data.get("message_id", ""), data.get("chat_id", ""), data.get("thread_id", ""))


def _check_upload(data: bytes, most: int) -> None:
    if len(data) > most:
        raise TooLarge(f"Lark takes files up to {most >> 20} MiB. Send a smaller one.")
    if not data:
        raise Permanent("Lark does not take an empty file. Send one with contents.")
