"""Edits as cuts and insertions in the original text, so that every other byte stays as it was."""

from __future__ import annotations

from handoff import files
from handoff.notes import labels
from handoff.notes.outline import BOM, is_table_rule, marker_length


def _after_blank_lines(text: str, at: int) -> int:
    start_of_line = at
    while at < len(text) and text[at] in " \t\r\n":
        at += 1
        if text[at - 1] in "\r\n":
            start_of_line = at
    return start_of_line


def _line_before(text: str, at: int) -> str:
    """The end of the line that ends at `at`."""
    return text[max(0, at - 400) : at].removesuffix("\n").removesuffix("\r").replace("\r", "\n").rpartition("\n")[2]


def cut(text: str, spans: list[tuple[int, int]]) -> str:
    """The text without these whole-line spans, and without the blank lines that only separated them."""
    merged: list[list[int]] = []
    for start, end in sorted(spans):
        if merged and not text[merged[-1][1] : start].strip():
            merged[-1][1] = max(end, merged[-1][1])
        else:
            merged.append([start, end])
    kept = []
    at = 0
    for start, end in merged:
        kept.append(text[at:start])
        above, below = _line_before(text, start), _after_blank_lines(text, end)
        rejoins_table = is_table_rule(above) and text.startswith("|", below)
        at = below if rejoins_table or not above.strip(" \t" + BOM) else end
    return "".join(kept) + text[at:]


def replace(text: str, start: int, end: int, lines: str, spaced: bool = False) -> str:
    """Put `lines` in place of a whole-line span, with the text's own line ends. `spaced` sets them off by blanks."""
    eol = files.line_end(text)
    before, after = text[:start], text[end:]
    if before.strip(BOM):
        before += "" if before.endswith(("\n", "\r")) else eol
        before += eol if spaced and _line_before(before, len(before)).strip() else ""
    gap = eol if spaced and after and not _after_blank_lines(after[:200], 0) else ""
    return before + lines.replace("\n", eol) + eol + gap + after


def insert(text: str, at: int, lines: str, spaced: bool = False) -> str:
    return replace(text, at, at, lines, spaced)


def one_line(value: str) -> str:
    """Without line breaks or control characters."""
    return " ".join("".join(character if character >= " " else " " for character in value).split())


def escape(line: str) -> str:
    """The line as text in a list item, whatever Markdown or our own readers would make of it."""
    opens_markup = line.startswith(("#", "```", "~~~", "<", ">", "|", "｜", "\\", "[ ]", "[x]", "[X]"))
    if opens_markup or not line.strip("-=*_|: "):
        return "\\" + line
    if width := marker_length(line):
        return f"{line[: width - 1]}\\{line[width - 1 :]}"
    return line


def escape_label(line: str) -> str:
    """`escape`, for places where `Status: x` would be read as a field."""
    colon = line.replace("：", ":").find(":")
    return escape(f"{line[:colon]}\\{line[colon:]}" if colon > 0 and labels.field_key(line[:colon]) else line)


def unescape(line: str) -> str:
    if "\\" not in line:
        return line
    if line[0] == "\\" and not line[1:2].isalnum():
        line = line[1:]
    elif (digits := len(line) - len(line.lstrip("0123456789"))) and line[digits : digits + 2] in ("\\.", "\\)"):
        line = line[:digits] + line[digits + 1 :]
    colon = line.replace("：", ":").find(":")
    is_label = colon > 1 and line[colon - 1] == "\\" and labels.field_key(line[: colon - 1])
    return line[: colon - 1] + line[colon:] if is_label else line
