"""Who is heard, and where."""

from enum import IntEnum

from handoff import store
from handoff.chat import pairing, settings
from handoff.chat.database import db
from handoff.chat.request import id_of, kind_of, place_of

KEPT_REFUSALS = 20


class Role(IntEnum):
    STRANGER = 0
    USER = 1
    ADMIN = 2
    OWNER = 3


def rank(user: str) -> Role:
    """The person's role, wherever they are."""
    owner, chosen = settings.owner(), settings.current()
    if not owner:
        return Role.STRANGER
    if user == owner:
        return Role.OWNER
    return Role.ADMIN if user in chosen.admins else Role.USER if user in chosen.users else Role.STRANGER


def role(user: str, scope: str) -> Role:
    """Their role in this scope. The owner needs no list, so no change to a list can lock them out."""
    person, place = rank(user), place_of(scope)
    paired = pairing.paired(place, settings.owner())
    listed = kind_of(place) != "chat" or paired or id_of(place) in settings.current().chats
    return person if paired is not False and (listed or person == Role.OWNER) else Role.STRANGER


def is_detached(scope: str) -> bool:
    return pairing.paired(place_of(scope), settings.owner()) is False


def note_refusal(user: str, chat: str, now: float) -> None:
    with store.transaction(db()) as database:
        database.execute("INSERT OR REPLACE INTO chat_refused VALUES (?, ?, ?)", (user, chat, now))
        newest = "SELECT rowid FROM chat_refused ORDER BY at DESC LIMIT ?"
        database.execute(f"DELETE FROM chat_refused WHERE rowid NOT IN ({newest})", (KEPT_REFUSALS,))


def refusals() -> list[dict[str, object]]:
    return [dict(row) for row in db().execute("SELECT user, chat, at FROM chat_refused ORDER BY at DESC")]
