"""The records of a note: log entries, table rows, tasks and risks, each as a span of the text."""

from __future__ import annotations

from functools import cached_property, lru_cache

from handoff import files
from handoff.notes import dates, labels, tables
from handoff.notes.outline import Block, Section, lines_of, marker_length, outline, section_at, sections

DATED_KINDS = ("work-log", "validation", "decisions")


class Record:
    """`shape` is heading, item, text or row. The span ends after the record's last line that is not blank."""

    __slots__ = ("date", "end", "heading", "line", "shape", "start", "table", "weight")

    def __init__(self, first: Block, end: int, date: dates.Date | None, heading: Block | None = None) -> None:
        self.shape = first.kind
        self.start = first.start
        self.line = first.line
        self.end = end
        self.date = date
        # Its own heading if it has one, else the one above it.
        self.heading = heading
        self.table: tables.Table | None = None
        # How much it counts towards a limit: a dated section counts for each check in its table.
        self.weight = 1


class Document:
    """One notes file. In the single layout, each kind of note is looked for under its own headings."""

    def __init__(self, text: str, single: bool = False) -> None:
        self.text = text
        self.single = single
        self.eol = files.line_end(text)
        self._records: dict[str, list[Record]] = {}

    @cached_property
    def blocks(self) -> list[Block]:
        return outline(self.text)

    @cached_property
    def sections(self) -> list[Section]:
        return sections(self.blocks)

    def source(self, span: Block | Section | Record | tables.Table) -> str:
        return self.text[span.start : span.end]

    def kind_of(self, section: Section) -> str | None:
        """Which kind of note a section of the single file holds. A dated one with no other meaning is a log entry."""
        title = section.heading.title
        if kind := labels.section_kind(title):
            return kind
        return "work-log" if not labels.field_key(title) and self._section_date(section) else None

    def blocks_of(self, kind: str) -> list[Block]:
        if not self.single:
            return self.blocks
        return [block for section in self.sections if self.kind_of(section) == kind for block in section.blocks]

    def records(self, kind: str) -> list[Record]:
        if kind not in self._records:
            blocks = _without_guidance(self.blocks_of(kind))
            self._records[kind] = self._dated(blocks, kind) if kind in DATED_KINDS else self._items(blocks, kind)
        return self._records[kind]

    def _items(self, blocks: list[Block], kind: str) -> list[Record]:
        records = []
        heading = None
        for block in blocks:
            if block.level:
                heading = block
            elif block.kind == "item" or (kind == "risks" and block.kind == "text" and heading and heading.level > 1):
                date = dates.find_date(self.source(block)) if kind == "archive" else None
                records.append(Record(block, block.end, date, heading))
        return records

    def _section_date(self, section: Section) -> dates.Date | None:
        if date := dates.find_date(section.heading.title):
            return date
        for block in section.blocks[1:4]:
            if block.kind not in ("item", "text"):
                break
            label, _, value = item_text(self.text[block.start : block.start + 120].replace("：", ":")).partition(":")
            if len(label) < 20 and labels.field_key(label) == "updated" and (date := dates.leading_date(value)):
                return date
        return None

    def _dated(self, blocks: list[Block], kind: str) -> list[Record]:
        table_of = {row.start: table for table in tables.find_tables(self.text, blocks, kind) for row in table.rows}
        records: list[Record] = []
        undated: list[Record] = []
        heading: Block | None = None
        growing: Record | None = None
        at = 0
        while at < len(blocks):
            block = blocks[at]
            at += 1
            if block.level:
                heading, growing = block, None
                section = section_at(blocks, at - 1)
                record = self._entry(section, table_of, kind, is_title=len(section.blocks) == len(self.blocks))
                if record and record.date:
                    records.append(record)
                    at += len(section.blocks) - 1
                elif record and (not undated or record.start >= undated[-1].end):
                    undated.append(record)
            elif block.kind == "row" and (kind != "work-log" or growing is None):
                growing = None
                if table := table_of.get(block.start):
                    records.append(Record(block, block.end, tables.row_date(self.source(block), table), heading))
                    records[-1].table = table
            elif block.kind in ("item", "text") and (date := self._leading_date(block)):
                growing = Record(block, block.end, date, heading)
                records.append(growing)
            elif growing:
                growing.end = block.end
        # Undated headings are entries only in a file that has nothing better, and so are plain bullets.
        return records or undated or self._items(blocks, kind)

    def _leading_date(self, block: Block) -> dates.Date | None:
        opening = self.text[block.start : min(block.end, block.start + 70)].lstrip()
        return dates.leading_date(opening[marker_length(opening) :])

    def _entry(self, section: Section, table_of: dict[int, tables.Table], kind: str, is_title: bool) -> Record | None:
        """The section as one record, unless it only holds records."""
        heading = section.heading
        if labels.section_kind(heading.title) == kind and (is_title or self.single or heading.level == 1):
            return None
        if heading.level == 1 and any(block.level for block in section.blocks[1:]) and is_title:
            return None
        record = Record(heading, section.end, self._section_date(section), heading)
        if not record.date and (heading.level == 1 or len(section.blocks) == 1):
            return None
        if kind != "work-log":
            rows = [block for block in section.blocks if block.start in table_of]
            if any(tables.row_date(self.source(row), table_of[row.start]) for row in rows):
                return None
            record.weight = len(rows) or 1
        return record


def _without_guidance(blocks: list[Block]) -> list[Block]:
    """A guidance section is left with just its heading, which still ends the record above it."""
    kept = []
    guidance = False
    for block in blocks:
        if block.level:
            guidance = block.level > 1 and labels.is_guidance(block.title) and not dates.find_date(block.title)
            kept.append(block)
        elif not guidance:
            kept.append(block)
    return kept


def item_text(source: str) -> str:
    """An item or paragraph as one line, without its list marker."""
    source = source.lstrip()
    return " ".join(source[marker_length(source) :].split())


def checkbox(source: str) -> str | None:
    """'open' or 'done' if the line is a task."""
    source = source.lstrip()
    width = marker_length(source)
    return _box_state(source[width : width + 8].lstrip()[:3]) if width else None


@lru_cache(maxsize=256)
def _box_state(box: str) -> str | None:
    if len(box) < 2 or box[0] not in "[［【":
        return None
    box = labels.plain(box).replace("【", "[").replace("】", "]")
    return "open" if box.startswith(("[ ]", "[]", "[~]", "[/]")) else "done" if box in ("[x]", "[✓]", "[√]") else None


def has_open_task(source: str) -> bool:
    return any(checkbox(line) == "open" for line in lines_of(source))


def is_finished(source: str) -> bool:
    """Ticked, with nothing left open beneath it."""
    return checkbox(source) == "done" and (len(source.splitlines()) == 1 or not has_open_task(source))
