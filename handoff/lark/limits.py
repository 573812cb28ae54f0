"""Lark's limits, less a margin: it counts markup for more than its bytes."""

import json

CARD_BYTES = 28_000
WEBHOOK_BYTES = 18_000
TEXT_BYTES = 140_000
ELEMENTS = 200
TABLES = 3
LABEL_CHARACTERS = 100
FILE_BYTES = 30 * 1024 * 1024
DOWNLOAD_BYTES = 100 * 1024 * 1024
PATCH_SECONDS = 14 * 24 * 3600

# Calls, and the seconds that they must be spread over.
Rate = tuple[tuple[int, float], ...]
PER_CHAT: Rate = ((5, 1),)
PER_MESSAGE: Rate = ((5, 1),)
PER_API: Rate = ((50, 1), (1000, 60))
PER_WEBHOOK: Rate = ((5, 1), (100, 60))


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def size(value: object) -> int:
    """The bytes that a card or a text takes in a request, where it is JSON inside a JSON string."""
    return len(compact(compact(value)).encode(errors="replace"))


def fits(card: object, most: int = CARD_BYTES) -> bool:
    return size(card) <= most and _elements(card) <= ELEMENTS


def _elements(value: object) -> int:
    if isinstance(value, dict):
        return ("tag" in value) + sum(map(_elements, value.values()))
    return sum(map(_elements, value)) if isinstance(value, list) else 0


def shorten(text: str, most: int) -> str:
    """The text on one line, cut with an ellipsis to `most` characters."""
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1] + "…"


def clip(text: str, most: int, *, keep_end: bool = False) -> str:
    """The text, cut with an ellipsis to a `size` of at most `most`. Mask it first: half a secret is not found."""
    if len(text) <= most and size(text) <= most:
        return text

    def cut(length: int) -> str:
        return "…" + text[len(text) - length :] if keep_end else text[:length] + "…"

    low, high = 0, min(len(text), most)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if size(cut(middle)) <= most else (low, middle - 1)
    return cut(low)
