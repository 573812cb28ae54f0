"""What the emulated tenant holds."""

import itertools
import json
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field

from tests.support.lark import APP_ID, APP_SECRET, BOT, GROUP


class Refusal(Exception):
    def __init__(self, code, message, status=400, headers=None):
        self.code, self.message, self.status, self.headers = code, message, status, headers or {}


def need(condition, code, message, status=400):
    if not condition:
        raise Refusal(code, message, status)


def nodes(value):
    """Every object in a JSON value."""
    if isinstance(value, dict):
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from nodes(child)


def shown_text(content):
    """All the text of a message or a card, a line for each element."""
    found = (node.get(key) for node in nodes(content) for key in ("text", "content", "file_name"))
    return "\n".join(text for text in found if isinstance(text, str))


@dataclass
class Call:
    method: str
    path: str
    query: dict
    raw: bytes
    at: float  # time.monotonic()
    code: int | None = None

    @property
    def body(self):
        return json.loads(self.raw)


@dataclass
class Chat:
    id: str
    private: bool = False
    name: str = ""
    members: list = field(default_factory=list)
    owner: str = ""
    topics: bool = False
    disbanded: bool = False


@dataclass
class Message:
    id: str
    chat_id: str
    sender: str
    kind: str
    created: float
    # (time.monotonic(), content) for the first form and for each change.
    versions: list
    parent_id: str = ""
    root_id: str = ""
    thread_id: str = ""
    mentions: list = field(default_factory=list)
    uuid: str = ""
    card_id: str = ""
    recalled: bool = False
    clicked_at: float = float("-inf")  # time.monotonic()

    @property
    def content(self):
        return self.versions[-1][1]

    @property
    def text(self):
        content = self.content
        return shown_text([content.get("header"), content["body"]] if "body" in content else content)

    @property
    def buttons(self):
        """Each button's label, and the value that a click on it sends."""
        return {
            node["text"]["content"]: behavior["value"]
            for node in nodes(self.content)
            if node.get("tag") == "button"
            for behavior in node.get("behaviors", ())
            if behavior["type"] == "callback"
        }

    def change(self, content):
        self.versions.append((time.monotonic(), content))


@dataclass
class Entity:
    """A CardKit card."""

    card: dict
    created: float
    streaming_since: float | None
    sequence: int = 0
    uuids: set = field(default_factory=set)
    message: Message | None = None


class Tenant:
    def __init__(self):
        self.apps = {APP_ID: APP_SECRET}
        self.tokens = {}  # Token: app id, and when it expires.
        self.chats = {GROUP: Chat(GROUP, name="Team")}
        self.messages = {}
        self.entities = {}
        self.files = {}  # Key: name and bytes.
        self.comments = {}  # (file token, comment id): the thread, as the API gives it.
        self.webhooks = {}  # Id: signing secret.
        self.keys = {}  # Idempotency key: when it was used, and what for.
        self.calls = []
        self.enforce_rates = True
        # Users report that a late stream update can vanish with no error.
        self.drop_late_stream_updates = False
        self._skipped = 0.0
        self._numbers = itertools.count(1)
        self._windows = defaultdict(deque)

    def now(self):
        return time.time() + self._skipped

    def advance(self, seconds):
        """Move Lark's clock: tokens, keys and streams expire, and unacknowledged events come again."""
        self._skipped += seconds

    def new_id(self, prefix):
        return f"{prefix}_{next(self._numbers):06d}"

    def private_chat(self, user):
        chat_id = f"oc_p2p_{user.removeprefix('ou_')}"
        return self.chats.setdefault(chat_id, Chat(chat_id, private=True, members=[user]))

    def limit(self, key, calls, seconds, code, status=400):
        if not self.enforce_rates:
            return
        window, now = self._windows[key, seconds], self.now()
        while window and window[0] <= now - seconds:
            window.popleft()
        if len(window) >= calls:
            reset = {"x-ogw-ratelimit-reset": str(int(window[0] + seconds - now) + 1)} if status == 429 else {}
            raise Refusal(code, "request trigger frequency limit", status, reset)
        window.append(now)

    def add_message(self, chat, sender, kind, content, parent=None, in_thread=False, **details):
        details = {"id": self.new_id("om"), "created": self.now(), **details}
        message = Message(chat_id=chat.id, sender=sender, kind=kind, versions=[(time.monotonic(), content)], **details)
        if parent:
            if in_thread and not parent.thread_id:
                parent.thread_id = self.new_id("omt")
            message.parent_id, message.root_id = parent.id, parent.root_id or parent.id
            message.thread_id = parent.thread_id
        elif chat.topics or in_thread:
            message.thread_id = self.new_id("omt")
        self.messages[message.id] = message
        return message

    def sent(self, chat_id=None):
        """What the bot and the webhooks posted, oldest first."""
        messages = list(self.messages.values())
        return [each for each in messages if each.sender in (BOT, "webhook") and chat_id in (None, each.chat_id)]
