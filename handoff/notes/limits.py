"""How large each note may grow, and how large it is."""

from __future__ import annotations

from contextlib import suppress

from handoff import files
from handoff.notes.outline import line_at
from handoff.notes.records import Document
from handoff.notes.tree import Notes

KIB = 1024
CHUNK_BYTES = 128 * KIB

# Kind, unit, soft limit, hard limit. Past a soft limit is a warning, past a hard one is unresolved.
_COUNTS = (("work-log", "entries", None, 30), ("validation", "rows", None, 200))
_LIMITS: dict[bool, tuple[tuple[str, str, int | None, int | None], ...]] = {
    False: (
        ("snapshot", "bytes", 16 * KIB, 32 * KIB),
        ("snapshot", "lines", 240, 400),
        ("work-log", "bytes", None, 64 * KIB),
        ("validation", "bytes", None, 64 * KIB),
        *_COUNTS,
        ("decisions", "bytes", 64 * KIB, None),
        ("backlog", "bytes", None, 32 * KIB),
        ("risks", "bytes", None, 32 * KIB),
    ),
    True: (("snapshot", "bytes", 32 * KIB, 64 * KIB), *_COUNTS),
}


class Gauge:
    """One limit and how much of it is used. In the single layout, the snapshot's bytes are the whole file's."""

    def __init__(self, kind: str, unit: str, used: int, soft: int | None, hard: int | None) -> None:
        self.kind = kind
        self.unit = unit
        self.used = used
        self.limit = soft or hard or 0
        self.hard = hard
        self.over = used > self.limit
        self.over_hard = hard is not None and used > hard

    def amount(self, value: int) -> str:
        return f"{value / KIB:.1f} KiB".replace(".0 ", " ") if self.unit == "bytes" else f"{value} {self.unit}"

    def __str__(self) -> str:
        return f"{self.amount(self.used).split()[0]} of {self.amount(self.limit)}{', over' * self.over}"


def size(text: str, unit: str) -> int:
    return len(text.encode()) if unit == "bytes" else line_at(text, len(text)) - text.endswith(("\n", "\r"))


def gauges(document: Document, kind: str) -> list[Gauge]:
    return [
        Gauge(kind, unit, _used(document, kind, unit), soft, hard)
        for limited, unit, soft, hard in _LIMITS[document.single]
        if limited == kind
    ]


def _used(document: Document, kind: str, unit: str) -> int:
    if unit in ("bytes", "lines"):
        return size(document.text, unit)
    return sum(record.weight for record in document.records(kind))


def limited_kinds(notes: Notes) -> list[str]:
    return list(dict.fromkeys(kind for kind, *_ in _LIMITS[notes.layout == "single"]))


def fullest(notes: Notes) -> list[Gauge]:
    """Each readable note's fullest gauge."""
    found = []
    for kind in limited_kinds(notes):
        with suppress(files.Unreadable):
            found.append(max(gauges(notes.document(kind), kind), key=lambda gauge: gauge.used / gauge.limit))
    return found
