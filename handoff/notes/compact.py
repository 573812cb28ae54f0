"""Choosing whole sections to move out of a snapshot that has passed its soft limit."""

from __future__ import annotations

from itertools import pairwise

from handoff.notes import labels, limits, splice
from handoff.notes.archive import Move
from handoff.notes.fields import LISTS, SCALARS
from handoff.notes.outline import Section
from handoff.notes.records import Document, Record, has_open_task
from handoff.notes.snapshot import Snapshot
from handoff.render import render

# A heading that mentions one of these may hold live state in words that we cannot read as fields.
_LIVE_WORDS = (
    *("objective", "goal", "next", "blocker", "constraint", "question", "active file", "risk", "decision", "todo"),
    *("current stat", "in progress", "in-progress"),
    *("目标", "下一", "阻塞", "阻断", "约束", "风险", "决策", "待办", "当前"),
)


def compact(document: Document) -> tuple[str, Move] | None:
    """The text that stays and the sections that go, or None if nothing should or can move."""
    gauges = limits.gauges(document, "snapshot")
    if not any(gauge.over for gauge in gauges):
        return None
    snapshot = Snapshot(document)
    has_pointer = any(labels.section_kind(section.heading.title) == "pointer" for section in snapshot.sections)
    language = "zh" if labels.is_chinese(document.text) else "en"
    pointer = "" if has_pointer else render(f"notes/{language}/pointer.md.j2").rstrip()
    added = (pointer + "\n\n").replace("\n", document.eol) if pointer else ""
    excess = {gauge.unit: gauge.used + limits.size(added, gauge.unit) - gauge.limit for gauge in gauges}
    next_start = {block.end: after.start for block, after in pairwise(document.blocks)}
    chosen: list[Section] = []
    for section in _movable(snapshot):
        if all(amount <= 0 for amount in excess.values()):
            break
        chosen.append(section)
        freed = document.text[section.start : next_start.get(section.end, section.end)]
        excess = {unit: amount - limits.size(freed, unit) for unit, amount in excess.items()}
    if not chosen:
        return None
    chosen.sort(key=lambda section: section.start)
    text = splice.cut(document.text, [(section.start, section.end) for section in chosen])
    if pointer:
        at = min(chosen[0].start, len(text))
        text = splice.insert(text, at, f"{'#' * chosen[0].heading.level}{pointer.lstrip('#')}", spaced=True)
    return text, Move.of(document, "snapshot", [Record(section.heading, section.end, None) for section in chosen])


def _movable(snapshot: Snapshot) -> list[Section]:
    """Replaced states, then history, oldest first, then the rest from the bottom up, and the summary last."""
    superseded = {section.start for section in snapshot.superseded}
    in_force = {field.start for field in snapshot.fields}

    def rank(section: Section) -> tuple[int, int, int]:
        date, title = snapshot.date_of(section), section.heading.title
        if labels.section_kind(title) == "summary":
            return 3, 0, 0
        tier = 0 if section.start in superseded else 1 if date or labels.is_history(title) else 2
        return tier, date.day if date else 0, -section.start

    # In free-form notes the opening section is the state.
    candidates = snapshot.sections if snapshot.named("objective") else snapshot.sections[1:]
    movable = [part for part in candidates if part.start in superseded or not _is_live(snapshot, part, in_force)]
    return sorted((part for part in movable if not has_open_task(snapshot.document.source(part))), key=rank)


def _is_live(snapshot: Snapshot, section: Section, in_force: set[int]) -> bool:
    document = snapshot.document
    kind = document.kind_of(section) if document.single else labels.section_kind(section.heading.title)
    if kind in ("snapshot", "pointer", "risks", "decisions", "backlog") or (
        document.single and kind not in (None, "summary")
    ):
        return True
    titles = labels.plain(" ".join(block.title for block in section.blocks))
    return any(word in titles for word in _LIVE_WORDS) or any(
        field.key in (*SCALARS, *LISTS)
        and (field.start in in_force or (field.key in LISTS and not all(map(labels.says_nothing, field.values))))
        for field in snapshot.within(section)
    )
