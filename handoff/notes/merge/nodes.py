"""A notes file as a tree of sections, tables, items and other blocks, in which every byte has one place."""

from __future__ import annotations

import re
from functools import cached_property

from handoff.notes import labels, tables
from handoff.notes.outline import Block, indent_of, is_table_rule, lines_of, marker_length, section_at
from handoff.notes.records import DATED_KINDS, Document, Record, checkbox, item_text

_LISTED_KINDS = ("snapshot", "backlog", "risks", "archive")
_DEEPEST = 8
# A date that was added on ticking is no part of the task.
_DONE_DATE = r" ?[(（](?:done|完成)[^()（）]{0,30}[)）]$"


class Node:
    """`shape` is section, table or a block's kind. `gap` is the blank lines above it.

    `kind` is the kind of note that it stands in, and is None in prose, the inside of a record included.
    """

    def __init__(self, shape: str, source: str, gap: str, kind: str | None, depth: int = 0) -> None:
        self.shape = shape
        self.source = source
        self.gap = gap
        self.kind = kind
        self.depth = depth
        self.record: Record | None = None
        self.tree: Tree | None = None
        self.blocks: list[Block] = []
        # The same for a node in all three versions.
        self.id = -1

    @cached_property
    def words(self) -> str:
        return " ".join(self.source.split())

    @property
    def head(self) -> str:
        """Its own text, without its children."""
        return self._parts[0]

    @property
    def children(self) -> list[Node]:
        return self._parts[1]

    @cached_property
    def title(self) -> str:
        """What it goes by, whatever happens below it and whether or not it is ticked."""
        if self.shape == "table":
            return "|".join(tables.cells(self.head.partition("\n")[0]))
        if self.shape != "item":
            return " ".join(self.head.split())
        text = item_text(self.head)
        return re.sub(_DONE_DATE, "", text[2 if text.startswith("[]") else 3 :].strip()) if self.box else text

    @property
    def box(self) -> str | None:
        return checkbox(self.source) if self.shape == "item" else None

    @property
    def is_placeholder(self) -> bool:
        return self.shape in ("item", "text") and not self.children and labels.says_nothing(self.title)

    @property
    def is_listed(self) -> bool:
        """One of a list of independent things, where taking another's place does not make it an edit of that one."""
        return bool(self.record) or self.shape == "section" or (self.shape == "item" and self.kind in _LISTED_KINDS)

    @property
    def is_prose(self) -> bool:
        return not self.is_listed and self.shape in ("text", "fence")

    @cached_property
    def _parts(self) -> tuple[str, list[Node]]:
        if self.tree and self.shape in ("section", "table"):
            own = 1 if self.shape == "section" else 2
            head = self.tree.text[self.blocks[0].start : self.blocks[own - 1].end]
            kind = None if self.record else self.kind
            return head, self.tree.nodes(self.blocks[own:], self.blocks[own - 1].end, kind, self.shape == "table")
        if self.shape != "item" or self.depth > _DEEPEST or "```" in self.source or "~~~" in self.source:
            return self.source, []
        first, _, rest = self.source.partition("\n")
        wrapped, items = split_items(rest)
        kind = self.kind if self.kind == "backlog" else None
        nodes = [Node("item", source, gap, kind, self.depth + 1) for gap, source in items]
        return (f"{first}\n{wrapped}", nodes) if items else (self.source, [])


def split_items(text: str) -> tuple[str, list[tuple[str, str]]]:
    """The lines before the first bullet, then the gap and the source of each outermost bullet."""
    pieces: list[tuple[str, list[str]]] = [("", [])]
    blank: list[str] = []
    outermost: int | None = None
    for line in lines_of(text):
        if line.isspace():
            blank.append(line)
            continue
        if marker_length(line.lstrip(" \t")) and (outermost is None or indent_of(line) <= outermost):
            outermost = indent_of(line)
            pieces.append(("".join(blank), [line]))
        else:
            pieces[-1][1].extend([*blank, line])
        blank = []
    return "".join(pieces[0][1]), [(gap, "".join(lines)) for gap, lines in pieces[1:]]


class Tree:
    """One version of a file. `kind` is the kind of note that all of it holds, if there is one."""

    def __init__(self, document: Document, kind: str | None) -> None:
        self.document = document
        self.text = document.text
        single = document.single
        self._kind_at = {section.start: document.kind_of(section) for section in document.sections} if single else {}
        self.kinds = [each for each in (*DATED_KINDS, "archive", "risks") if each in (kind, *self._kind_at.values())]
        self._record_at = {
            record.start: record
            for each in self.kinds
            for record in document.records(each)
            # A risk that is a bullet is listed anyway, and may have bullets of its own.
            if each != "risks" or record.shape == "text"
        }
        self.top = self.nodes(document.blocks, 0, kind)
        self.tail = self.text[document.blocks[-1].end if document.blocks else 0 :]

    def nodes(self, blocks: list[Block], start: int, kind: str | None, in_table: bool = False) -> list[Node]:
        found = []
        at = 0
        while at < len(blocks):
            first = blocks[at]
            record = self._record_at.get(first.start)
            shape, count = ("row", 1) if in_table else self._extent(blocks, at, record)
            own = blocks[at : at + count]
            source, gap = self.text[first.start : own[-1].end], self.text[start : first.start]
            node = Node(shape, source, gap, self._kind_at.get(first.start, kind))
            node.record, node.tree, node.blocks = record, self, own
            found.append(node)
            start, at = own[-1].end, at + count
        return found

    def _extent(self, blocks: list[Block], at: int, record: Record | None) -> tuple[str, int]:
        """The shape of the node that starts at this block, and how many blocks it takes."""
        first, after = blocks[at], at + 1
        if first.level:
            return "section", len(section_at(blocks, at).blocks)
        if not record and self._heads_table(blocks, at):
            while after < len(blocks) and blocks[after].kind == "row" and not self._heads_table(blocks, after):
                after += 1
            return "table", max(2, after - at)
        while record and after < len(blocks) and blocks[after].end <= record.end:
            after += 1
        return first.kind if after == at + 1 else "text", after - at

    def _heads_table(self, blocks: list[Block], at: int) -> bool:
        pair = blocks[at : at + 2]
        return [block.kind for block in pair] == ["row", "row"] and is_table_rule(self.document.source(pair[1]))
