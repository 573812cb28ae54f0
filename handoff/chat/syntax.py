"""Reading a command as people type it on a phone: any letter case, full-width forms, and dashes for hyphens."""

import re
import unicodedata

_INVISIBLE = "\ufeff\u200b\u200c\u200d\u2060"
_WORD = re.compile(r"\s*(\S*)\s*")


def is_slash(text: str) -> bool:
    """`/usr/bin/env is missing` is a sentence about a path."""
    return bool(re.fullmatch(r"//?[a-z][\w:-]*", fold(first_word(text)[0]), re.ASCII))


def fold(word: str) -> str:
    """A keyword, flag or number in its plain form."""
    plain = unicodedata.normalize("NFKC", word).lower().strip(_INVISIBLE)
    return re.sub("^[—–]+", "--", plain)


def first_word(text: str) -> tuple[str, str]:
    """The first word, and the rest as it was typed."""
    match = _WORD.match(text.lstrip(_INVISIBLE))
    assert match
    return match[1], match.string[match.end() :].rstrip()


def number(word: str) -> int | None:
    plain = fold(word).removeprefix("#")
    return int(plain) if re.fullmatch("[0-9]{1,12}", plain) else None


def unquoted(text: str) -> str:
    """A path or name without the quotes that a shell would have needed."""
    return text[1:-1] if len(text) > 1 and text[0] + text[-1] in ('""', "''", "“”", "‘’", "``") else text


def for_agent(text: str) -> str:
    """A slash command as the agent should get it: `//status` is its own `/status`."""
    word, rest = first_word(text)
    name = unicodedata.normalize("NFKC", word).strip(_INVISIBLE).lstrip("/")
    return f"/{name} {rest}".rstrip()


def amount(word: str) -> float | None:
    plain = fold(word)
    return float(plain) if re.fullmatch(r"[0-9]{1,6}(\.[0-9]{1,6})?", plain) else None
