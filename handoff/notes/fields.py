"""The fields of a snapshot, however they are written: as bullets, bold labels, headings or table rows."""

from __future__ import annotations

import re

from handoff.notes import labels, tables
from handoff.notes.outline import Block, closes_fence, fence_mark, indent_of, lines_of, marker_length
from handoff.notes.splice import unescape

SCALARS = ("objective", "status")
LISTS = ("next", "files", "blockers", "questions", "constraints")
_COLOUR = r"\x1b\[[0-9;]*m"  # Comes along with text that was pasted from a terminal.


class Field:
    """`shape` is line, heading or row. `start` to `end` is all of it, and `prefix` its label as written.

    `values` are its items, each on one line. `rival` names the branch of a value that a merge set beside another.
    """

    __slots__ = ("end", "key", "label", "line", "prefix", "rival", "shape", "start", "values")

    def __init__(self, key: str, label: str, prefix: str, shape: str, start: int, end: int, line: int) -> None:
        self.key = key
        self.label = label
        self.prefix = prefix
        self.shape = shape
        self.start = start
        self.end = end
        self.line = line
        self.values: list[str] = []
        branch = label.partition("(from ")[2].rstrip("*_ ")
        self.rival = branch[:-1] if key in SCALARS and branch.endswith(")") else None


def _split_label(line: str) -> tuple[str, str] | None:
    """The label, and the line up to its value, if the line has the form `label: value`."""
    content = line.lstrip(" \t>")
    content = re.sub(f"^(?:{_COLOUR})+", "", content) if content.startswith("\x1b") else content
    start = len(line) - len(content) + marker_length(content)
    colon = line[: start + 160].replace("：", ":").find(":", start)
    label = line[start:colon].strip()
    if colon < 0 or not label or label.endswith("\\") or label.startswith("["):
        return None
    after = colon + 1
    if line.startswith(("**", "__"), after) and label.count(line[after : after + 2]) % 2:
        after += 2
    return label, line[:after] + line[after:][: len(line[after:]) - len(line[after:].lstrip(" \t"))]


def values_of(first: str, body: str) -> list[str]:
    """A field's items: what follows its label, then each outermost bullet or paragraph with all that hangs on it."""
    first, body = (re.sub(_COLOUR, "", part) if "\x1b" in part else part for part in (first, body))
    items = [[first]] if first.strip() else []
    outermost: int | None = None
    after_blank = False
    fence = ""
    for line in lines_of(body):
        content = line.strip()
        if fence or fence_mark(content):
            fence = ("" if closes_fence(content, fence) else fence) if fence else fence_mark(content)
            content = content if fence and not fence_mark(content) else ""
        elif content.startswith("<!--") or not content.strip("-*_|: "):
            after_blank = True
            continue
        else:
            width = marker_length(content)
            if (width or after_blank or not items) and (outermost is None or indent_of(line) <= outermost):
                outermost = indent_of(line) if width else outermost
                items.append([])
                content = content[width:]
        after_blank = False
        items = items or [[]]
        items[-1].append(content)
    return [value for parts in items if (value := unescape(" ".join(" ".join(parts).split())))]


def _line_fields(text: str, block: Block) -> list[Field]:
    found: list[Field] = []
    field: Field | None = None
    depth = 0
    fence = ""
    offset = block.start
    for number, line in enumerate(lines_of(text[block.start : block.end]), block.line):
        start, offset = offset, offset + len(line)
        content = line.strip()
        in_fence = bool(fence or fence_mark(content))
        fence = ("" if closes_fence(content, fence) else fence) if fence else fence_mark(content)
        if not content:
            continue
        if field and (in_fence or indent_of(line) > depth):
            field.end = offset
            continue
        label, prefix = (None if in_fence else _split_label(line)) or ("", "")
        key = labels.field_key(label) if label else None
        # Under some other bullet, `Status: done` is about that bullet.
        if key and (number == block.line or not indent_of(line) or key in ("blockers", "constraints")):
            field, depth = Field(key, label, prefix, "line", start, offset, number), indent_of(line)
            found.append(field)
        elif field and not marker_length(content) and not (label and (content[0] in "*_" or len(label) < 20)):
            field.end = offset
        else:
            field = None
    return found


def _heading_field(text: str, heading: Block) -> Field | None:
    label, prefix = _split_label(heading.title) or (heading.title, "")
    key = labels.field_key(label)
    if not key:
        return None
    source = text[heading.start : heading.end]
    inline = heading.title[len(prefix) :] if prefix else ""
    shape, written = ("line", source[: source.rfind(inline)]) if inline else ("heading", source)
    return Field(key, label, written, shape, heading.start, heading.end, heading.line)


def _row_field(text: str, row: Block) -> Field | None:
    cells = tables.cells(text[row.start : row.end])
    key = labels.field_key(cells[0]) if len(cells) == 2 and not labels.column_role(cells[1]) else None
    if not key:
        return None
    field = Field(key, cells[0], f"| {cells[0]} | ", "row", row.start, row.end, row.line)
    field.values = [value for part in cells[1].split("<br>") if (value := part.strip())]
    return field


def find_fields(text: str, blocks: list[Block]) -> list[Field]:
    found: list[Field] = []
    # A heading takes the blocks below it, and a bare `Label:` the list below it, up to the next field.
    taking: Field | None = None
    level = 0
    for block in blocks:
        if block.level:
            own = [field] if (field := _heading_field(text, block)) else []
        elif block.kind == "row":
            own = [field] if (field := _row_field(text, block)) else []
        else:
            own = _line_fields(text, block) if block.kind in ("item", "text") else []
        takes_block = block.kind == "item" if not level else not 0 < block.level <= level
        if taking and not own and takes_block:
            taking.end = block.end if block.kind not in ("rule", "comment") else taking.end
            continue
        found += own
        is_bare = block.kind == "text" and own and text[own[-1].start : block.end].strip() == own[-1].prefix.strip()
        taking = own[-1] if is_bare or (own and own[-1].shape == "heading") else None
        level = block.level
    for field in found:
        if field.shape != "row":
            rest = lines_of(text[field.start + len(field.prefix) : field.end])
            first = rest.pop(0) if rest and field.shape == "line" else ""
            field.values = values_of(first, "".join(rest))
    # `## Current State` above a list of fields only holds them.
    return [field for field in found if field.values or field.shape != "heading" or field.key != "status"]
