"""What people do in Lark. Each action becomes an event on the socket, and returns its `Delivery`."""

import json
import time

from tests.support.lark import APP_ID, BOT, OWNER
from tests.support.lark.comments import add_reply
from tests.support.lark.gateway import Delivery
from tests.support.lark.state import Chat, shown_text


class People:
    def group(self, chat_id, topics=False):
        """A group that the bot is in. In one with `topics`, each message that is not a reply opens a topic."""
        return self.chats.setdefault(chat_id, Chat(chat_id, topics=topics)).id

    def say(
        self,
        content,
        *,
        user=OWNER,
        chat=None,
        kind="text",
        mention=(),
        reply_to=None,
        in_thread=False,
        age=0,
        message_id=None,
        parts=1,
    ):
        """In the user's private chat, unless there is a `chat` or `reply_to` a message id.

        `mention` lists open ids, or "all", to put before a text. `content` may be a dict, for another `kind`.
        """
        parent = self.messages[reply_to] if reply_to else None
        chat = parent.chat_id if parent else chat
        where = self.chats[self.group(chat)] if chat else self.private_chat(user)
        mentions = [
            {"key": f"@_user_{number}", "id": {"open_id": who}, "name": who.removeprefix("ou_").title()}
            for number, who in enumerate((who for who in mention if who != "all"), 1)
        ]
        if isinstance(content, str):
            keys = [each["key"] for each in mentions] + ["@_all"] * ("all" in mention)
            content = {"text": " ".join([*keys, content])}
        details = {"mentions": mentions, "created": self.now() - age, "id": message_id or self.new_id("om")}
        message = self.add_message(where, user, kind, content, parent, in_thread, **details)
        sent = {
            "message_id": message.id,
            "chat_id": where.id,
            "chat_type": "p2p" if where.private else "group",
            "message_type": kind,
            "content": json.dumps(content, ensure_ascii=False),
            "create_time": str(int(message.created * 1000)),
            **{
                name: value
                for name in ("parent_id", "root_id", "thread_id", "mentions")
                if (value := vars(message)[name])
            },
        }
        event = {"sender": {"sender_id": {"open_id": user}, "sender_type": "user"}, "message": sent}
        return self.emit("im.message.receive_v1", event, message.id, parts)

    def upload(self, data, name=""):
        """The key of a file, or without a name of an image, for the content of a message."""
        key = self.new_id("file" if name else "img")
        self.files[key] = name, data
        return key

    def share(self, data, name="", **options):
        """Send a file, or without a name an image."""
        key = self.upload(data, name)
        content = {"file_key": key, "file_name": name} if name else {"image_key": key}
        return self.say(content, kind="file" if name else "image", **options)

    def click(self, message, button, *, user=OWNER, form=None):
        """`message` is a card or its id, and `button` a label on it or a value. See `.answer` once `.acked`."""
        message = self.messages[getattr(message, "id", message)]
        message.clicked_at = time.monotonic()
        action = {"tag": "button", "value": message.buttons[button] if isinstance(button, str) else button}
        event = {
            "operator": {"open_id": user},
            "token": self.new_id("c"),
            "action": action if form is None else {**action, "form_value": form},
            "context": {"open_message_id": message.id, "open_chat_id": message.chat_id},
        }
        return self.emit("card.action.trigger", event, message.id)

    def comment(self, text, *, document="doxcnDocument", user=OWNER, comment_id="", quote="a passage", mention=True):
        """A new comment, or a reply in `comment_id`. With an empty `quote` it is on the whole document."""
        parts = [{"type": "person", "person": {"user_id": BOT}}] * mention
        content = {"elements": [*parts, {"type": "text_run", "text_run": {"text": text}}]}
        comment_id, reply_id = add_reply(self, document, comment_id, user, content, quote)
        notice = {
            "file_token": document,
            "file_type": "docx",
            "from_user_id": {"open_id": user},
            "to_user_id": {"open_id": BOT},
            "notice_type": "add_comment",
        }
        event = {"notice_meta": notice, "comment_id": comment_id, "reply_id": reply_id, "is_mentioned": mention}
        return self.emit("drive.notice.comment_add_v1", event, comment_id)

    def comment_answers(self, document="doxcnDocument"):
        """The comment id and text of all that the bot wrote in the document, oldest first."""
        written = sorted(
            (reply["reply_id"], comment_id, shown_text(reply["content"]))
            for (token, comment_id), thread in list(self.comments.items())
            for reply in thread["replies"]
            if token == document and reply["user_id"] == BOT
        )
        return [(comment_id, text) for _, comment_id, text in written]

    def emit(self, event_type, event, message_id="", parts=1):
        header = {
            "event_id": self.new_id("event"),
            "event_type": event_type,
            "create_time": str(int(self.now() * 1000)),
            "token": "",
            "app_id": APP_ID,
            "tenant_key": "tenant",
        }
        delivery = Delivery(
            self.new_id("frame"), {"schema": "2.0", "header": header, "event": event}, parts, message_id
        )
        self.in_loop(self.gateway.add, delivery)
        return delivery
