"""What came from Lark, in one shape for messages, clicks and comments, and where its answer goes."""

from typing import Literal

from msgspec import Struct

from handoff.lark.events import Attachment, Comment

# A scope is `user:OPEN_ID`, `chat:CHAT_ID`, `topic:CHAT_ID:THREAD_ID` or `doc:TOKEN`.


def private_scope(user: str) -> str:
    return f"user:{user}"


def group_scope(chat: str) -> str:
    return f"chat:{chat}"


def doc_scope(token: str) -> str:
    return f"doc:{token}"


def kind_of(scope: str) -> str:
    return scope.partition(":")[0]


def id_of(scope: str) -> str:
    """The user, the chat (of a topic too) or the document."""
    return scope.split(":")[1]


def place_of(scope: str) -> str:
    """The scope whose access rules hold here: a topic follows its group."""
    return group_scope(id_of(scope)) if kind_of(scope) == "topic" else scope


class Address(Struct, frozen=True, omit_defaults=True):
    scope: str
    message: str = ""  # The message to reply to.
    comment: Comment | None = None
    detour: str = ""  # The repository that a reply to its commit card went to, in place of the scope's own folder.


class Request(Struct, frozen=True, omit_defaults=True):
    key: str  # What makes a second delivery the same request.
    source: Literal["message", "click", "comment"]
    sender: str
    address: Address
    text: str = ""
    chat: str = ""
    sent_at: float = 0
    received_at: float = 0
    attachments: tuple[Attachment, ...] = ()
    mentions: dict[str, str] = {}  # Name to open id.
    parent: str = ""  # The message that it quotes.
    topic_root: str = ""  # The first message of its topic, which is every other's parent unless they quote one.
    form: dict[str, str | list[str]] = {}
    session: str = ""  # The id of the session that a clicked card was made for.
    screen: str = ""  # The fingerprint of the screen that the card showed.
    confirmed: tuple[str, ...] = ()  # The kinds of confirmation that it has passed.

    @property
    def scope(self) -> str:
        return self.address.scope
