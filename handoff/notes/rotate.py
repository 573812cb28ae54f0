"""Choosing the oldest records to move out of a note that has passed a limit."""

from __future__ import annotations

from collections import Counter

from handoff.notes import dates, limits, splice
from handoff.notes.archive import Move
from handoff.notes.order import Order, order_of
from handoff.notes.records import Document, Record, is_finished

ROTATED_KINDS = ("work-log", "validation", "backlog")
# In a single file, other text can use up the whole limit. Recent history still keeps this much.
_LEAST_BYTES = 2 * limits.KIB


def rotate(document: Document, kind: str) -> tuple[str, Move] | None:
    """The text that stays and the records that go, or None if nothing should or can move."""
    excess_bytes, excess_count = _excess(document, kind)
    if excess_bytes <= 0 and excess_count <= 0:
        return None
    order = _movable(document, kind)
    chosen: list[Record] = []
    for group in order.groups if kind == "backlog" else order.groups[:-1]:
        if excess_bytes <= 0 and excess_count <= 0:
            break
        for record in group:
            chosen.append(record)
            excess_bytes -= len(document.source(record).encode())
            excess_count -= record.weight
    if not chosen:
        return None
    chosen.sort(key=lambda record: record.start)
    text = splice.cut(document.text, [(record.start, record.end) for record in chosen] + _emptied_headers(chosen))
    if kind != "backlog" and order.newest_first is not None:
        text = _keep_direction(Document(text, document.single), kind, order.newest_first)
    return text, Move.of(document, kind, chosen)


def _two_thirds(limit: int) -> int:
    return limit * 2 // 3


def _excess(document: Document, kind: str) -> tuple[int, int]:
    """How many bytes and records should go. Once a limit is passed we make real room, so archives stay few."""
    gauges = limits.gauges(document, kind)
    excess = {gauge.unit == "bytes": gauge.used - _two_thirds(gauge.limit) for gauge in gauges}
    if not any(gauge.over for gauge in gauges):
        excess = {}
    if document.single and (whole := limits.gauges(document, "snapshot")[0]).over:
        sizes = {other: _bytes(document, _movable(document, other).records) for other in ROTATED_KINDS}
        room = _two_thirds(whole.limit) - (whole.used - sum(sizes.values()))
        excess[True] = sizes[kind] - max(_LEAST_BYTES, room // max(1, sum(map(bool, sizes.values()))))
    return excess.get(True, 0), excess.get(False, 0)


def _bytes(document: Document, records: list[Record]) -> int:
    return sum(len(document.source(record).encode()) for record in records)


def _movable(document: Document, kind: str) -> Order:
    if kind != "backlog":
        return order_of(document, kind)
    # Any finished item may go, so a missing date is no obstacle: dated ones go last, oldest first.
    finished = []
    for record in document.records(kind):
        if is_finished(source := document.source(record)):
            record.date = dates.find_date(source)
            finished.append(record)
    order = Order(finished, declared=False)
    dated = {record.start for group in order.groups for record in group}
    order.groups = [[record] for record in finished if record.date is None or record.start not in dated] + order.groups
    return order


def _emptied_headers(chosen: list[Record]) -> list[tuple[int, int]]:
    moved = Counter(record.table for record in chosen)
    return [(table.start, table.end) for table, count in moved.items() if table and count == len(table.rows)]


def _keep_direction(document: Document, kind: str, newest_first: bool) -> str:
    """If the records that are left share one date, write down the direction that the moved ones showed."""
    records = document.records(kind)
    if not records or order_of(document, kind).newest_first is not None:
        return document.text
    at = records[0].table.start if records[0].table else records[0].start
    return splice.insert(document.text, at, f"<!-- {'newest' if newest_first else 'oldest'} first -->", spaced=True)
