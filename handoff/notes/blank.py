"""Notes as they are before anything is recorded, in the language of those that exist."""

from __future__ import annotations

from contextlib import suppress

from handoff import files
from handoff.notes import labels, tree


def language_of(notes: tree.Notes) -> str:
    with suppress(files.Unreadable):
        # The index and the titles stay as they were made, whatever language is recorded later.
        text = notes.text(tree.INDEX) or notes.text(tree.PATHS["snapshot"]) or ""
        return "zh" if labels.is_chinese(text[:300]) else "en"
    return "en"


def blank(kind: str, language: str, single: bool = False, **values: object) -> str:
    """A whole file, or with `single` a section of the one file."""
    from handoff.render import render

    return render(f"notes/{language}/{kind}.md.j2", h="##" if single else "#", **values)
