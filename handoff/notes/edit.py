"""What every recording command does around its own edit: clean the text, take the lock, and keep the limits."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from datetime import datetime

from handoff import redact
from handoff.errors import HandoffError
from handoff.notes import archive, hazards, splice, tree, writer
from handoff.notes.blank import blank, language_of
from handoff.notes.maintain import rotate_if_needed
from handoff.notes.records import Document, Record

MAX_TEXT = 16_000


class Edit:
    """A file's new text, and the records that leave it for the archive."""

    def __init__(self, text: str, archived: list[Record] | None = None) -> None:
        self.text = text
        self.archived = archived or []


class Recorded:
    """`replaced` is the old values by field, and `moved` whatever went to the archive."""

    def __init__(self, path: str, written: bool, moved: list[archive.Moved]) -> None:
        self.path = path
        self.written = written
        self.moved = moved
        self.subject = ""
        self.replaced: dict[str, list[str]] = {}
        self.remark = ""

    def describe(self) -> str:
        done = f"recorded in {self.path}" if self.written else f"{self.path} says that already"
        lines = [f"{done}: {self.subject}" if self.subject else done]
        lines += (f"replaced {key}: {value}" for key, values in self.replaced.items() for value in values)
        lines += (move.describe() for move in self.moved)
        return redact.mask("\n".join(filter(None, [*lines, self.remark])))


def clean(root: str, text: str) -> str:
    """Text that is fit to record: no secret, and no path that holds only on this machine."""
    if len(text) > MAX_TEXT:
        raise HandoffError(f"that text is over {MAX_TEXT:,} characters. Record a summary and name the file.")
    text = text.encode(errors="replace").decode()
    redact.refuse_secrets(text, splice.one_line(text))
    for folder, name in ((root, "."), (os.path.realpath(root), "."), (os.path.expanduser("~"), "~")):
        if len(folder) > 3:
            path = rf"(?<![\w./~-]){re.escape(folder)}"
            text = re.sub(rf"{path}[/\\](?=[\w.])", "" if name == "." else "~/", text)
            text = re.sub(rf"{path}(?![\w-]|\.\w)", name, text)
    return text


def clean_line(root: str, text: str, what: str = "the text") -> str:
    if line := splice.one_line(clean(root, text)):
        return line
    raise HandoffError(f"{what} is empty, so nothing was written.")


def edit_note(root: str, kind: str, change: Callable[[Document], Edit], now: datetime) -> Recorded:
    """Apply `change` to the note of this kind, which is created if need be. It may be called more than once."""
    moved: list[archive.Moved] = []

    def plan(notes: tree.Notes) -> list[writer.Change]:
        path = notes.path_of(kind)
        hazards.refuse_unless_editable(notes.document(kind), path)
        document = _with_place_for(notes, kind, now)
        edit = change(document)
        moved.clear()
        chunks = []
        if edit.archived:
            move = archive.Move.of(document, kind, edit.archived)
            chunks = archive.pack(move, now, archive.names_in_use(notes))
            moved.append(archive.Moved(path, move, chunks))
        return [writer.Change(path, notes.text(path), edit.text, chunks)]

    written = bool(writer.write(root, plan))
    outcome = rotate_if_needed(root, kind, now)
    return Recorded(outcome.notes.path_of(kind), written, moved + outcome.moved)


def _with_place_for(notes: tree.Notes, kind: str, now: datetime) -> Document:
    document = notes.document(kind)
    if document.blocks_of(kind) or (document.single and kind == "snapshot"):
        return document
    empty = blank(kind, language_of(notes), document.single, today=f"{now:%Y-%m-%d}")
    return Document(splice.insert(document.text, len(document.text), empty.rstrip(), spaced=True), document.single)
