"""Our own words, in the language of the settings. They are all in messages.toml."""

import os
import tomllib
from functools import cache

from handoff.chat import settings
from handoff.errors import HandoffError
from handoff.lark.limits import shorten
from handoff.lark.markdown import clean
from handoff.redact import mask

LANGUAGES = ("en", "zh")


class Refusal(HandoffError):
    """Nothing was done, for a reason that the sender can read in their language."""

    def __init__(self, key: str, /, **values: object) -> None:
        super().__init__(t(key, **values))


@cache
def catalogue() -> dict[str, list[str]]:
    with open(os.path.join(os.path.dirname(__file__), "messages.toml"), "rb") as file:
        return tomllib.load(file)


def t(key: str, /, **values: object) -> str:
    return catalogue()[key][LANGUAGES.index(settings.snapshot().language)].format(**values)


def hidden(text: str) -> str:
    """Without secrets. The client masks all that it sends, but it cannot find a secret that was cut in two."""
    return clean(mask(text, settings.snapshot().secrets))


def one_line(text: str, most: int = 80) -> str:
    return shorten(hidden(text[: most + 10_000]), most)


def duration(seconds: float) -> str:
    for key, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return t(key, count=int(seconds // size))
    return t("seconds", count=max(0, round(seconds)))
