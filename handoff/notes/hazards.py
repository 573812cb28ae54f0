"""What makes a file unsafe to edit by machine: conflict markers, and a fence or comment that never closes."""

from __future__ import annotations

import re
from bisect import bisect_right

from handoff.errors import NeedsAttention
from handoff.notes.outline import Block, line_at
from handoff.notes.records import Document

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def conflict_lines(document: Document) -> list[int]:
    """The line on which each conflict starts, or of a marker left alone. One inside a closed fence is an example."""
    text = document.text
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return []
    found = []
    opened = False
    for line, match in outside_fences(document, re.finditer(r"(?<![^\r\n\ufeff])(?:<{7}|>{7})(?![^ \r\n])", text)):
        found += [line] if match[0][0] == "<" or not opened else []
        opened = match[0][0] == "<"
    return found


def outside_fences(document: Document, matches: Iterable[re.Match[str]]) -> list[tuple[int, re.Match[str]]]:
    """Those of the matches that no closed fence holds, each with its line."""
    fences = [block for block in document.blocks if block.kind == "fence" and block.closed]
    found = []
    line, counted = 1, 0
    for match in matches:
        start = match.start()
        line, counted = line + line_at(document.text[counted:start], start - counted) - 1, start
        at = bisect_right(fences, start, key=lambda fence: fence.start) - 1
        if at < 0 or fences[at].end <= start:
            found.append((line, match))
    return found


def unclosed(document: Document) -> Block | None:
    return next((block for block in document.blocks[-1:] if not block.closed), None)


def is_editable(document: Document) -> bool:
    return not conflict_lines(document) and not unclosed(document)


def refuse_unless_editable(document: Document, path: str) -> None:
    for line in conflict_lines(document):
        raise NeedsAttention(f"{path}:{line} has a conflict marker, so nothing was written. Resolve it first.")
    if block := unclosed(document):
        raise NeedsAttention(f"{path}:{block.line} opens a {block.kind} that never closes. Close it first.")
