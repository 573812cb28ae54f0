"""Which way a file runs, and so which of its records are the oldest."""

from __future__ import annotations

from itertools import groupby, pairwise

from handoff.notes import labels
from handoff.notes.dates import Date
from handoff.notes.records import Document, Record

_SAYS_NEWEST_FIRST = ("newest first", "latest first", "most recent first", "最新在前", "最新的在前", "最新在上", "倒序")
_SAYS_OLDEST_FIRST = ("oldest first", "newest last", "最新在后", "最新在下")


class Order:
    """`groups` runs from oldest to newest, and each group is records whose order among themselves is unknown.

    `newest_first` is None when the file does not show its direction. `problem` says why records are missing
    from `groups`, or why a group has several.
    """

    def __init__(self, records: list[Record], declared: bool | None = None) -> None:
        self.records = records
        self.problem = ""
        dated = [(record, record.date) for record in records if record.date]
        keys = self._keys(dated) if dated else []
        self.newest_first = _direction(keys, declared)
        self.groups = self._group([record for record, _ in dated], keys) if keys else []
        if not self.problem and len(dated) < len(records):
            first = next(record for record in records if not record.date)
            count = len(records) - len(dated)
            self.problem = f"{count} of its records have no date that can be read (the first on line {first.line})"
        elif not self.problem and len(self.groups) < len(dated):
            self.problem = "records share a date, and the file does not show whether it runs newest or oldest first"

    @property
    def adds_at_top(self) -> bool:
        """Where a new record goes. Failing a direction, at the end that holds the newest; undated lists grow down."""
        if self.newest_first is not None:
            return self.newest_first
        if not self.groups:
            return not self.records
        return self.records[0] in self.groups[-1] or self.records[-1] not in self.groups[-1]

    def newest_to_oldest(self) -> list[Record]:
        """A best guess, for showing. Whatever moves records goes by `groups`."""
        if sum(map(len, self.groups)) * 2 < len(self.records):
            return self.records if self.adds_at_top else self.records[::-1]
        step = 1 if self.adds_at_top else -1
        return [record for group in reversed(self.groups) for record in group[::step]]

    def _keys(self, dated: list[tuple[Record, Date]]) -> list[tuple[int, int | None]]:
        """Day and second of each record. One reading of `05/03/2026` must hold for the whole file."""
        either = [(record, date) for record, date in dated if date.other_day is not None]
        day_first = all(date.day for _, date in either)
        month_first = all(date.other_day for _, date in either)
        unclear = next((record for record, date in either if date.day != date.other_day), None)
        if unclear and day_first == month_first:
            self.problem = f"the date on line {unclear.line} can be read day first or month first; write YYYY-MM-DD"
            return []
        if all(date.utc_offset is not None for _, date in dated):
            return [divmod(_instant(date), 86400) for _, date in dated]
        return [(date.day if day_first else date.other_day or date.day, date.seconds) for _, date in dated]

    def _group(self, records: list[Record], keys: list[tuple[int, int | None]]) -> list[list[Record]]:
        # A day's times count only if all its records have one.
        untimed = {day for day, second in keys if second is None}
        moments = [(day, 0 if day in untimed else second or 0) for day, second in keys]
        positions = range(len(records))[:: -1 if self.newest_first else 1]
        ranked = sorted(positions, key=moments.__getitem__)
        if self.newest_first is not None:
            return [[records[at]] for at in ranked]
        return [[records[at] for at in tied] for _, tied in groupby(ranked, key=moments.__getitem__)]


def _instant(date: Date) -> int:
    import datetime

    day = date.day or date.other_day or 0
    ordinal = datetime.date(day // 10000, day // 100 % 100, 1).toordinal() + day % 100
    return ordinal * 86400 + (date.seconds or 0) - (date.utc_offset or 0)


def _direction(keys: list[tuple[int, int | None]], declared: bool | None) -> bool | None:
    """Newest first? A few strays do not change a file's direction, but one written at both ends has none."""
    steps = [after[0] - before[0] for before, after in pairwise(keys) if after[0] != before[0]]
    if not steps and declared is None:
        times = [second for _, second in keys if second is not None]
        steps = [after - before for before, after in pairwise(times) if after != before]
    down = sum(step < 0 for step in steps)
    up = len(steps) - down
    if not steps:
        return declared
    return down > up if min(up, down) * 3 <= max(up, down) else None


def declared_direction(document: Document, kind: str) -> bool | None:
    """What the text above the first record says, such as `Newest first.`"""
    blocks, records = document.blocks_of(kind), document.records(kind)
    if not blocks:
        return None
    opening = document.text[blocks[0].start : records[0].start if records else blocks[-1].end]
    opening = labels.plain(opening[:2000])
    if any(phrase in opening for phrase in _SAYS_OLDEST_FIRST):
        return False
    return any(phrase in opening for phrase in _SAYS_NEWEST_FIRST) or None


def order_of(document: Document, kind: str) -> Order:
    return Order(document.records(kind), declared_direction(document, kind))
