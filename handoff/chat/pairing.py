"""Pairing a chat with a code that only this machine's user can make."""

import hashlib
import hmac
import os
import re
import secrets
import time

from handoff import store
from handoff.chat import syntax
from handoff.chat.database import db
from handoff.lark import settings as lark

CODE_MINUTES = 10
ATTEMPTS = 5
# No I, L, O or U, which are misread. Twelve make 60 bits, too many to find from the hash in ten minutes.
_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"


def new_bind_code() -> str:
    """It replaces any earlier code."""
    code, salt = "".join(secrets.choice(_ALPHABET) for _ in range(12)), os.urandom(16)
    with store.transaction(db()) as database:
        database.execute("DELETE FROM chat_code")
        row = (salt, _digest(salt, code), time.time() + CODE_MINUTES * 60, ATTEMPTS)
        database.execute("INSERT INTO chat_code VALUES (?, ?, ?, ?)", row)
    return "-".join(re.findall("....", code.upper()))


def redeem(typed: str, now: float) -> bool:
    code = re.sub(r"[\W_]", "", syntax.fold(typed)).translate(str.maketrans("oil", "011"))
    with store.transaction(db()) as database:
        live = database.execute("SELECT salt, digest FROM chat_code WHERE expires > ? AND attempts", (now,)).fetchone()
        if live is None:
            return False
        right = hmac.compare_digest(live["digest"], _digest(live["salt"], code))
        database.execute("DELETE FROM chat_code" if right else "UPDATE chat_code SET attempts = attempts - 1")
        return right


def paired(place: str, owner: str) -> bool | None:
    """True after /attach, False after /detach, and None if neither was said to this owner's bot."""
    row = db().execute("SELECT paired FROM chat_pairs WHERE place = ? AND owner = ?", (place, owner)).fetchone()
    return bool(row[0]) if row else None


def set_paired(place: str, owner: str, value: bool) -> None:
    db().execute("INSERT OR REPLACE INTO chat_pairs VALUES (?, ?, ?)", (place, owner, value))


def drop_pairings() -> None:
    with store.transaction(db()) as database:
        database.execute("DELETE FROM chat_pairs")
        database.execute("DELETE FROM chat_code")


def reset_owner() -> None:
    """Nobody is heard until somebody sends a new code."""
    lark.set_owner("")
    drop_pairings()


def _digest(salt: bytes, code: str) -> bytes:
    return hashlib.sha256(salt + code.encode(errors="replace")).digest()
