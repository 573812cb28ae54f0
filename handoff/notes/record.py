"""Adding dated records (log entries, decisions and checks) in the shape and direction that the file already has."""

from __future__ import annotations

from datetime import datetime

from handoff.errors import HandoffError
from handoff.notes import labels, splice, tables, tree
from handoff.notes.edit import Edit, Recorded, clean, clean_line, edit_note
from handoff.notes.order import order_of
from handoff.notes.outline import indent_of, marker_length
from handoff.notes.records import Document, Record
from handoff.notes.search import mentions

_HEADERS = {"decisions": "Date | Decision | Reason | Evidence", "validation": "Date | Command/Check | Result | Notes"}
_PROSE = {"decisions": {"reason": "Reason: ", "notes": "Evidence: "}, "validation": {"result": "Result: "}}


def add_log(root: str, text: str, title: str = "", unless_present: str = "", now: datetime | None = None) -> Recorded:
    """Each line of `text` is a point. Nothing is written if the log or its archive already holds `unless_present`."""
    now = now or datetime.now()
    lines = [line for line in map(splice.one_line, clean(root, text).splitlines()) if line]
    if not lines:
        raise HandoffError("the text is empty, so nothing was written.")
    points = [line[2:] if line.startswith(("- ", "* ")) else line for line in lines]
    title = splice.one_line(clean(root, title))

    def change(document: Document) -> Edit:
        if unless_present and mentions(tree.Notes(root), unless_present):
            return Edit(document.text)
        return Edit(
            _add(document, "work-log", {"subject": "; ".join(filter(None, [title, *points]))}, points, title, now)
        )

    return edit_note(root, "work-log", change, now)


def add_decision(root: str, decision: str, reason: str, evidence: str = "", now: datetime | None = None) -> Recorded:
    values = {"subject": clean_line(root, decision, "the decision"), "reason": clean_line(root, reason, "the reason")}
    return _add_row(root, "decisions", {**values, "notes": splice.one_line(clean(root, evidence))}, now)


def add_check(root: str, check: str, result: str, notes: str = "", now: datetime | None = None) -> Recorded:
    values = {"subject": clean_line(root, check, "the check"), "result": clean_line(root, result, "the result")}
    return _add_row(root, "validation", {**values, "notes": splice.one_line(clean(root, notes))}, now)


def _add_row(root: str, kind: str, values: dict[str, str], now: datetime | None) -> Recorded:
    moment = now or datetime.now()
    points = [_PROSE[kind].get(role, "") + value for role, value in values.items() if value]
    return edit_note(root, kind, lambda document: Edit(_add(document, kind, values, points, "", moment)), moment)


def _add(document: Document, kind: str, values: dict[str, str], points: list[str], title: str, now: datetime) -> str:
    order = order_of(document, kind)
    records, on_top = order.records, order.adds_at_top
    stamp = f"{now:%Y-%m-%d %H:%M}"
    if not records:
        return _add_first(document, kind, values, points, title, now)
    neighbour = records[0] if on_top else records[-1]
    at = neighbour.start if on_top else neighbour.end
    if neighbour.table:
        timed = order.newest_first is None or (neighbour.date and neighbour.date.seconds is not None)
        lines = tables.format_row({"date": stamp if timed else stamp[:10], **values}, neighbour.table.roles)
        text = splice.insert(document.text, at, lines)
    elif neighbour.shape == "heading" and neighbour.heading:
        entry = _entry(document, neighbour.heading.level, stamp, title, points)
        text = splice.insert(document.text, at, entry, spaced=True)
    else:
        # Undated bullets stay the file's records only while none of them starts with a date.
        lines = _bullet(document, neighbour, stamp, [*filter(None, [title]), *points])
        text = splice.insert(document.text, at, lines, spaced=neighbour.shape == "text")
    if order.newest_first is None and len(records) == 1 and neighbour.date:
        # Two records of one minute do not show which is newer, so the file says it.
        text = splice.insert(text, (neighbour.table or neighbour).start, "<!-- newest first -->", spaced=True)
    return text


def _add_first(
    document: Document, kind: str, values: dict[str, str], points: list[str], title: str, now: datetime
) -> str:
    blocks = document.blocks_of(kind)
    if found := tables.find_tables(document.text, blocks, kind):
        row = tables.format_row({"date": f"{now:%Y-%m-%d}", **values}, found[0].roles)
        return splice.insert(document.text, found[0].end, row)
    if kind == "work-log":
        lines = _entry(document, blocks[0].level + 1 if blocks[0].level else 2, f"{now:%Y-%m-%d %H:%M}", title, points)
    else:
        row = tables.format_row({"date": f"{now:%Y-%m-%d}", **values}, tables.STANDARD_COLUMNS[kind])
        lines = f"| {_HEADERS[kind]} |\n| --- | --- | --- | --- |\n{row}"
    return splice.insert(document.text, end_of_body(document, kind), lines, spaced=True)


def end_of_body(document: Document, kind: str) -> int:
    """Where a note's records end: above its guidelines, if it has any."""
    blocks = document.blocks_of(kind)
    guidance = (block.start for block in blocks[1:] if block.level and labels.is_guidance(block.title))
    return next(guidance, blocks[-1].end)


def _escape(document: Document, point: str) -> str:
    # In the single file, `Status: x` in the newest entry could be taken for the snapshot's.
    return splice.escape_label(point) if document.single else splice.escape(point)


def _entry(document: Document, level: int, stamp: str, title: str, points: list[str]) -> str:
    heading = f"{'#' * min(level, 6)} {stamp} {title}".rstrip()
    return "\n".join([heading, "", *(f"- {_escape(document, point)}" for point in points)])


def _bullet(document: Document, neighbour: Record, stamp: str, points: list[str]) -> str:
    source = document.source(neighbour)
    content = source.lstrip()
    marker = " " * indent_of(source) + content[: marker_length(content)] + " " if neighbour.shape == "item" else ""
    first = f"{stamp}: {points[0]}" if neighbour.date else f"{_escape(document, points[0])} ({stamp})"
    return "\n".join([marker + first, *(f"{' ' * len(marker)}- {_escape(document, point)}" for point in points[1:])])
