"""A button is a typed command with a signature, so both pass the same table, access rules and handlers."""

import hmac
import os
import time
from functools import lru_cache

import msgspec

from handoff import config
from handoff.chat.database import db

# Lark lets a card be updated for 14 days. Spent nonces are remembered for longer than this.
LIFETIME = 14 * 24 * 3600


class Action(msgspec.Struct, frozen=True, array_like=True):
    command: str
    scope: str
    session: str
    screen: str
    nonce: str  # Buttons that share one exclude each other.
    expires: int

    @property
    def key(self) -> str:
        return key_of(self.nonce)


def key_of(nonce: str) -> str:
    """The inbox key that a click takes, which is what makes it single-use."""
    return f"click:{nonce}"


def sign(
    command: str, scope: str, *, session: str = "", screen: str = "", nonce: str = "", lifetime: int = LIFETIME
) -> dict[str, str]:
    action = Action(command, scope, session, screen, nonce or os.urandom(8).hex(), int(time.time()) + lifetime)
    body = msgspec.json.encode(action).decode()
    return {"action": body, "signature": _signature(body)}


def verify(value: object, now: float) -> Action | None:
    """None unless we signed it and it has not expired."""
    match value:
        case {"action": str(body), "signature": str(signature)} if signature.isascii():
            if hmac.compare_digest(signature, _signature(body)):
                action = msgspec.json.decode(body, type=Action)
                return action if now < action.expires else None
    return None


def command_of(value: dict[str, str]) -> str:
    """What to type in place of one of our own buttons."""
    return msgspec.json.decode(value["action"], type=Action).command


def _signature(body: str) -> str:
    return hmac.new(_key(config.home()), body.encode(errors="replace"), "sha256").hexdigest()[:32]


@lru_cache(maxsize=1)
def _key(_home: str) -> bytes:
    db().execute("INSERT INTO chat_keys SELECT ? WHERE NOT EXISTS (SELECT 1 FROM chat_keys)", (os.urandom(32),))
    return bytes(db().execute("SELECT key FROM chat_keys").fetchone()[0])
