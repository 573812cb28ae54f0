"""What the agent hooks remember of each conversation, to notice code that changed while the notes did not. Light."""

from __future__ import annotations

import json
import os
import zlib
from contextlib import suppress

from handoff import files
from handoff.errors import HandoffError
from handoff.notes import tree

_FOLDER = "conversations"
_KEPT = 20


class Mark:
    """The code and the notes when they were last in step. `brief` is a checksum of the last brief given."""

    def __init__(self, code: str, notes: int, reminded: bool = False, brief: int = 0) -> None:
        self.code = code
        self.notes = notes
        self.reminded = reminded
        self.brief = brief

    def shows_lapse(self, code: str, notes: int) -> bool:
        return bool(code) and self.code != code and self.notes == notes


def notes_checksum(notes: tree.Notes) -> int:
    checksum = 0
    for path in tree.LIVE_PATHS:
        with suppress(files.Unreadable):
            checksum = zlib.crc32((notes.text(path) or "").encode(), checksum)
    return checksum


def _path(root: str, conversation: str, create: bool = False) -> str:
    name = "".join(c for c in conversation[:100] if c.isascii() and (c.isalnum() or c in "-_")) or "unnamed"
    return files.cache_path(root, f"{_FOLDER}/{name}", create=create)


def load(root: str, conversation: str) -> Mark | None:
    with suppress(HandoffError, OSError, ValueError, TypeError):
        return Mark(**json.loads(files.read_bytes(_path(root, conversation)) or b""))
    return None


def save(root: str, conversation: str, mark: Mark) -> None:
    """A mark is a convenience: a work tree that cannot be written still gets its brief."""
    with suppress(HandoffError, OSError):
        path = _path(root, conversation, create=True)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "w", encoding="utf-8") as file:
            file.write(json.dumps(vars(mark)))
        for old in _conversations(root)[_KEPT:]:
            remove(root, old)


def remove(root: str, conversation: str) -> None:
    with suppress(HandoffError, OSError):
        os.unlink(_path(root, conversation))


def _conversations(root: str) -> list[str]:
    with suppress(HandoffError, OSError):
        entries = os.scandir(files.cache_path(root, _FOLDER, create=False))
        return [entry.name for entry in sorted(entries, key=lambda entry: -entry.stat().st_mtime)]
    return []


def unrecorded(notes: tree.Notes, code: str, caller: str = "") -> str | None:
    """The latest conversation, other than the caller's, since whose mark the code changed and the notes did not."""
    others = [name for name in _conversations(notes.root)[:_KEPT] if name != caller and name.isprintable()]
    checksum = notes_checksum(notes) if others else 0
    return next((name for name in others if (m := load(notes.root, name)) and m.shows_lapse(code, checksum)), None)
