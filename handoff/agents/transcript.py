"""What an agent's saved conversation holds, the same for every agent, and how its lines are read."""

from collections.abc import Iterator
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

Row = TypeVar("Row")
MAX_ROW_BYTES = 32 * 1024 * 1024
# A title comes from the first request. A listing reads no further than this to find it.
HEAD_BYTES = 512 * 1024


class Past(Struct, frozen=True):
    """A saved conversation. Its title is only a hint at what it is about, and is masked."""

    id: str
    kind: Literal["claude", "codex"]
    title: str
    folder: str
    updated: float
    path: str


class Entry(Struct, frozen=True):
    """One step of a conversation. Reasoning, tool output and what the agent's harness adds are left out.

    request: from the user, or from another agent if `peer`. `follows` is the turn before it, which after a rewind is
    not the last one in the file. answer: a message, or more of the last one if `continued`. command: `result` says how
    it ended. edit: a path. end: the turn is over, and `text` is the error, if any.
    """

    kind: Literal["request", "answer", "command", "edit", "end"]
    turn: str
    text: str = ""
    result: str = ""
    follows: str = ""
    peer: bool = False
    continued: bool = False


def lines(path: str, start: int = 0, end: int | None = None) -> Iterator[bytes]:
    """An oversized line comes in pieces, which do not parse."""
    with open(path, "rb") as file:
        position = file.seek(start)
        while line := file.readline(MAX_ROW_BYTES if end is None else max(0, end - position)):
            position += len(line)
            yield line


def parse(decoder: "msgspec.json.Decoder[Row]", line: bytes) -> Row | None:
    """None for a row that was cut short by a crash, or has a shape that we do not know."""
    try:
        return decoder.decode(line)
    except (ValueError, RecursionError):
        return None
