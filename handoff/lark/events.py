"""What reaches the bot, as plain values that msgspec can store."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

MESSAGE = "im.message.receive_v1"
CLICK = "card.action.trigger"
COMMENT = "drive.notice.comment_add_v1"


@dataclass(frozen=True)
class Attachment:
    message_id: str
    kind: str  # image or file
    key: str
    name: str = ""  # As the sender gave it, so not safe as a path.


@dataclass(frozen=True)
class Mention:
    key: str
    open_id: str
    name: str


@dataclass(frozen=True)
class Message:
    """Lark may deliver it again, under the same `message_id`. `raw_text` has each mention's key in its place."""

    message_id: str
    chat_id: str
    sender: str
    created: float
    kind: str
    raw_text: str
    private: bool = False
    from_user: bool = True
    thread_id: str = ""
    parent_id: str = ""
    root_id: str = ""
    mentions: tuple[Mention, ...] = ()
    attachments: tuple[Attachment, ...] = ()

    def mentions_user(self, open_id: str) -> bool:
        """@all mentions nobody."""
        return any(mention.open_id == open_id for mention in self.mentions)

    def text(self, bot: str = "") -> str:
        """The text with mentions as names, and without those of `bot`."""
        names = {mention.key: "" if mention.open_id == bot else f"@{mention.name}" for mention in self.mentions}
        names["@_all"] = "@all"

        def name(match: re.Match[str]) -> str:
            shown = names.get(match[1], match[1])
            return shown and shown + match[2]

        return re.sub(r"(@_user_\d+|@_all)( ?)", name, self.raw_text).strip()


@dataclass(frozen=True)
class Click:
    """Lark never delivers it again, and does not say which topic the card is in."""

    event_id: str
    sender: str
    chat_id: str
    message_id: str
    value: dict[str, Any]
    form: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Comment:
    """A comment or a reply in a document. `Client.fetch_comment` gets its text."""

    file_token: str
    file_type: str
    comment_id: str
    reply_id: str
    sender: str
    created: float
    mentioned: bool
    bot: str = ""

    @property
    def id(self) -> str:
        """The same in each delivery."""
        return f"{self.file_token}:{self.comment_id}:{self.reply_id}"


@dataclass(frozen=True)
class CommentText:
    text: str
    quote: str  # The passage that the comment is on.
    earlier: tuple[str, ...]


Event = Message | Click | Comment


def parse(payload: bytes) -> Event | None:
    """None for an event that we have no use for."""
    envelope = json.loads(payload)
    header, event = envelope.get("header") or {}, envelope.get("event") or {}
    kind = header.get("event_type")
    if kind == MESSAGE:
        sent, sender = event["message"], event["sender"]
        return _message(sent, sent["message_type"], sent["content"], sender["sender_id"].get("open_id") or "", sender)
    if kind == CLICK:
        action, context = event["action"], event.get("context") or {}
        value = action.get("value")
        return Click(
            header["event_id"],
            event["operator"]["open_id"],
            context.get("open_chat_id", ""),
            context.get("open_message_id", ""),
            value if isinstance(value, dict) else {},
            action.get("form_value") or {},
        )
    if kind == COMMENT:
        notice = {**event, **event["notice_meta"]}
        return Comment(
            notice["file_token"],
            notice["file_type"],
            notice["comment_id"],
            notice.get("reply_id") or "",
            notice["from_user_id"]["open_id"],
            int(header["create_time"]) / 1000,
            bool(notice.get("is_mentioned")),
            (notice.get("to_user_id") or {}).get("open_id", ""),
        )
    return None


def fetched_message(items: list[dict[str, Any]]) -> Message:
    first, *inside = (
        _message(item, item["msg_type"], item["body"]["content"], item["sender"]["id"], item["sender"])
        for item in items
    )
    return replace(first, raw_text="\n".join(message.text() for message in inside)) if inside else first


def comment_text(comment: Comment, thread: dict[str, Any], replies: list[dict[str, Any]]) -> CommentText:
    texts = {
        reply["reply_id"]: "".join(_comment_part(part, comment.bot) for part in reply["content"]["elements"]).strip()
        for reply in replies
    }
    ordered = list(texts.values())
    at = list(texts).index(comment.reply_id) if comment.reply_id in texts else None if comment.reply_id else 0
    return CommentText("" if at is None else ordered[at], thread.get("quote") or "", tuple(ordered[:at]))


def _comment_part(part: dict[str, Any], bot: str) -> str:
    inner = part.get(part["type"]) or {}
    if part["type"] == "person":
        return "" if inner.get("user_id") == bot else f"@{inner.get('user_id')}"
    return str(inner.get("text") or inner.get("url") or "")


def _message(sent: dict[str, Any], kind: str, encoded: str, open_id: str, sender: dict[str, Any]) -> Message:
    message_id = sent["message_id"]
    try:
        content = json.loads(encoded)
    except ValueError:
        content = {}  # A forwarded bundle's content is a bare sentence.
    return Message(
        message_id,
        sent["chat_id"],
        open_id,
        int(sent["create_time"]) / 1000,
        kind,
        _text_of(kind, content),
        sent.get("chat_type") == "p2p",
        sender.get("sender_type") == "user",
        sent.get("thread_id") or "",
        sent.get("parent_id") or "",
        sent.get("root_id") or "",
        tuple(map(_mention, sent.get("mentions") or ())),
        () if kind in ("sticker", "interactive") else tuple(_attachments(message_id, content)),
    )


def _mention(mention: dict[str, Any]) -> Mention:
    # An event gives all of a user's ids, and a fetched message just one.
    ids = mention["id"] if isinstance(mention["id"], dict) else {"open_id": mention["id"]}
    return Mention(mention["key"], ids.get("open_id") or "", mention.get("name", ""))


def _text_of(kind: str, content: dict[str, Any]) -> str:
    if kind == "post":
        post = content if "content" in content else next(iter(content.values()), {})
        lines = ["".join(map(_post_part, line)) for line in post.get("content") or ()]
        return "\n".join([post.get("title") or "", *lines]).strip()
    if kind == "interactive":
        shown = (node.get(key) for node in _nodes(content) for key in ("title", "text", "content"))
        return "\n".join(text for text in shown if isinstance(text, str) and text)
    return str(content.get("text", ""))


def _post_part(part: dict[str, Any]) -> str:
    text = str(part.get("text", ""))
    match part.get("tag"):
        case "at":
            return str(part.get("user_id", ""))
        case "a" if part.get("href") != text:
            return f"[{text}]({part.get('href')})"
        case "code_block":
            return f"```{str(part.get('language', '')).lower()}\n{text.rstrip()}\n```"
        case "emotion":
            return f":{part.get('emoji_type')}:"
    return text


def _attachments(message_id: str, content: object) -> Iterator[Attachment]:
    for node in _nodes(content):
        # A video has both keys, and its image is only the cover.
        if node.get("file_key"):
            yield Attachment(message_id, "file", node["file_key"], node.get("file_name", ""))
        elif node.get("image_key"):
            yield Attachment(message_id, "image", node["image_key"])


def _nodes(value: object) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _nodes(child)
