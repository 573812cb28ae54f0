"""Merging a snapshot's fields. The outcome is written into all three versions, so no later step sees a difference."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container

from handoff.notes import dates, labels
from handoff.notes.fields import LISTS, SCALARS, Field, values_of
from handoff.notes.merge.lines import pick
from handoff.notes.merge.nodes import Node, split_items
from handoff.notes.merge.sequence import interleave
from handoff.notes.merge.sides import Side
from handoff.notes.outline import lines_of, marker_length
from handoff.notes.records import Document
from handoff.notes.snapshot import Snapshot
from handoff.notes.splice import escape_label


class _Slot:
    """A field in one version, followed by the rival values that earlier merges left beside it."""

    def __init__(self, document: Document, field: Field) -> None:
        self.document = document
        self.field = field
        self.fields = [field]

    @property
    def source(self) -> str:
        return self.gap.join(map(self.written, self.fields))

    @property
    def gap(self) -> str:
        return self.document.eol if self.field.shape == "heading" else ""

    @property
    def is_plain(self) -> bool:
        """Do its values say all that it holds? If not, it is merged like any other text."""
        bodies = (self.written(field)[len(field.prefix) :] for field in self.fields)
        return not any(re.search(r"(?:^|\n)[ \t]*(?:<!--|```|~~~|#+ |\|)", body) for body in bodies)

    def written(self, field: Field) -> str:
        return self.document.text[field.start : field.end]

    def edits(self, source: str) -> list[tuple[int, int, str]]:
        """The spans to replace so that it reads `source`."""
        found = [(self.field.start, self.field.end, source)]
        for rival in self.fields[1:]:
            is_spaced = self.document.text.endswith(self.gap * 2, 0, rival.start)
            found.append((rival.start - len(self.gap) * is_spaced, rival.end, ""))
        return found


def settle_fields(documents: list[Document], sides: tuple[Side, Side]) -> list[Document]:
    """Base, ours and theirs, agreeing on each field that both sides have."""
    base, ours, theirs = versions = [_slots(document) for document in documents]
    edits: list[list[tuple[int, int, str]]] = [[], [], []]
    theirs_is_newer = _updated(theirs) > _updated(ours)
    for name, own in ours.items():
        if not (other := theirs.get(name)):
            continue
        was = base.get(name)
        merged = pick(was.source if was else None, own.source, other.source)
        if merged is None and not (own.is_plain and other.is_plain):
            continue
        if merged is None and own.field.key in SCALARS:
            merged = _scalar(was, own, other, sides)
        elif merged is None and own.field.key in LISTS:
            merged = _list(was, own, other)
        elif merged is None:
            merged = (other if theirs_is_newer else own).source
        for slots, changes in zip(versions, edits, strict=True):
            if (slot := slots.get(name)) and slot.source != merged:
                changes += slot.edits(merged)
    return [_edited(document, changes) for document, changes in zip(documents, edits, strict=True)]


def _slots(document: Document) -> dict[tuple[str, str, str, int], _Slot]:
    """The fields in force, by what they are and where they stand."""
    snapshot = Snapshot(document)
    entries = document.records("work-log") if document.single else []
    logged = {field.start for record in entries for field in snapshot.within(record)}
    titles = {field.start: part.heading.title for part in snapshot.sections for field in snapshot.within(part)}
    slots = {}
    latest: dict[str, _Slot] = {}
    seen: Counter[tuple[str, str, str]] = Counter()
    for field in snapshot.fields:
        if field.start in logged:
            continue
        if field.rival and field.key in latest:
            latest[field.key].fields.append(field)
            continue
        # `Blockers for CI` is another list than `Blockers`.
        name = field.key, labels.plain(field.label).partition(" for ")[2], titles.get(field.start, "")
        slots[(*name, seen[name])] = latest[field.key] = _Slot(document, field)
        seen[name] += 1
    return slots


def _updated(slots: dict[tuple[str, str, str, int], _Slot]) -> tuple[int, int]:
    written = next((" ".join(slot.field.values) for slot in slots.values() if slot.field.key == "updated"), "")
    date = dates.find_date(written)
    return (date.day, date.seconds or 0) if date else (0, 0)


def _edited(document: Document, changes: list[tuple[int, int, str]]) -> Document:
    pieces: list[str] = []
    at = 0
    for start, end, text in sorted(changes):
        pieces += document.text[at:start], text
        at = end
    return Document("".join(pieces) + document.text[at:], document.single) if changes else document


def _survives(value: str, base: Container[str], ours: Container[str], theirs: Container[str]) -> bool:
    return not labels.says_nothing(value) and (value not in base or (value in ours and value in theirs))


def _scalar(base: _Slot | None, ours: _Slot, theirs: _Slot, sides: tuple[Side, Side]) -> str:
    """One value in place and the others beside it. A value that either side has replaced is gone."""
    was, own, other = (
        {" ".join(field.values) for field in slot.fields} if slot else set() for slot in (base, ours, theirs)
    )
    # Where git does not say what is coming in, as in a cherry-pick, it is our value that gets the label.
    turns = [(ours, sides[0]), (theirs, sides[1])][:: 1 if sides[1].name else -1]
    kept: dict[str, tuple[_Slot, Field, Side]] = {}
    candidates = [(slot, field, side) for slot, side in turns for field in slot.fields]
    for slot, field, side in sorted(candidates, key=lambda each: each[1] is not each[0].field):
        value = " ".join(field.values)
        if _survives(value, was, own, other):
            kept.setdefault(value, (slot, field, side))
    if not kept:
        # Each side settled an earlier merge its own way, or emptied the field.
        return _scalar(None, ours, theirs, sides) if was else ours.source
    written: list[str] = []
    for slot, field, side in kept.values():
        source = slot.written(field)
        if field.rival and not written:
            source = source.replace(f" (from {field.rival})", "", 1)
        elif not field.rival and written:
            source = source.replace(field.label, f"{field.label} (from {(side.name or 'HEAD')[-60:]})", 1)
        written.append(source)
    return ours.gap.join(written)


def _items(slot: _Slot | None) -> dict[str, str]:
    """Each item's value and its lines. One that is not a bullet has no lines to keep."""
    if slot is None:
        return {}
    field = slot.field
    if field.shape == "row":
        return dict.fromkeys(field.values, "")
    rest = lines_of(slot.document.text[field.start + len(field.prefix) : field.end])
    inline = rest.pop(0) if rest and field.shape == "line" else ""
    opening, bullets = split_items("".join(rest))
    values = {" ".join(values_of("", source)): source for _, source in bullets}
    return dict.fromkeys(values_of(inline, opening), "") | values


def _list(base: _Slot | None, ours: _Slot, theirs: _Slot) -> str:
    was, own, other = versions = [_items(slot) for slot in (base, ours, theirs)]
    values = list(was | own | other)
    ids = {value: number for number, value in enumerate(values)}
    a, b, c = ([_numbered(ids[value]) for value in items] for items in versions)
    kept = [values[key] for key in interleave(a, b, c) if _survives(values[key], was, own, other)]
    for slot, items in ((ours, own), (theirs, other)):
        if kept == [value for value in items if not labels.says_nothing(value)]:
            return slot.source
    return _write_list(ours, [(value, own.get(value) or other.get(value, "")) for value in kept])


def _numbered(number: int) -> Node:
    node = Node("item", "", "", None)
    node.id = number
    return node


def _write_list(slot: _Slot, items: list[tuple[str, str]]) -> str:
    """The field with these items as its bullets, all in the style of the first that already is one."""
    field, eol = slot.field, slot.document.eol
    items = items or [("无" if labels.is_chinese(field.label) else "none", "")]
    if field.shape == "row":
        return field.prefix + "<br>".join(value.replace("|", "\\|") for value, _ in items) + f" |{eol}"
    opening = field.prefix.lstrip(" \t")
    nested = " " * (len(field.prefix) - len(opening) + marker_length(opening) + 1) if marker_length(opening) else ""
    models = [lines for lines in (*_items(slot).values(), *(lines for _, lines in items)) if lines]
    style = _bullet(models[0]) if models else f"{nested}- "
    written = [field.prefix.rstrip() + eol + slot.gap]
    for number, (value, lines) in enumerate(items, 1):
        bullet = re.sub(r"\d+", str(number), style)
        if not lines:
            written.append(bullet + escape_label(value) + eol)
            continue
        old = _bullet(lines)
        first, *rest = lines_of(lines[len(old) :])
        written += bullet, first, *(re.sub(rf"^ {{{len(old)}}}", " " * len(bullet), line) for line in rest)
    # The rest of a paragraph would otherwise read as part of the last bullet.
    in_paragraph = not nested and slot.document.text[field.end : field.end + 1].strip()
    return "".join(written) + (eol if in_paragraph else "")


def _bullet(lines: str) -> str:
    """The indent and marker that an item starts with, and the space after them."""
    content = lines.lstrip(" \t")
    return lines[: len(lines) - len(content[marker_length(content) :].lstrip(" \t"))]
