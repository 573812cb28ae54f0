"""Adding and closing tasks and risks."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime

from handoff import redact
from handoff.errors import HandoffError
from handoff.notes import labels, splice
from handoff.notes.edit import Edit, Recorded, clean_line, edit_note
from handoff.notes.outline import Block, indent_of, lines_of, marker_length
from handoff.notes.record import end_of_body
from handoff.notes.records import Document, Record, checkbox
from handoff.notes.state import risk_role, task_text

_RISK_HEADINGS = {
    "blocker": ("Current Blockers", "当前阻塞"),
    "risk": ("Current Risks", "当前风险"),
    "unknown": ("Unknowns / Confirmations Needed", "未知项 / 待确认"),
}


def add_task(root: str, text: str, now: datetime | None = None) -> Recorded:
    task = clean_line(root, text)

    def change(document: Document) -> Edit:
        records = document.records("backlog")
        if any(known == task for known, _ in _open_tasks(document)):
            return Edit(document.text)
        still_open = [record for record in records if checkbox(document.source(record)) == "open"]
        return Edit(
            _append(document, still_open or records, end_of_body(document, "backlog"), f"[ ] {splice.escape(task)}")
        )

    return edit_note(root, "backlog", change, now or datetime.now())


def finish_task(root: str, text: str, now: datetime | None = None) -> Recorded:
    chosen = [""]

    def change(document: Document) -> Edit:
        tasks = _open_tasks(document)
        chosen[0], start = tasks[_choose([task for task, _ in tasks], text, "open task")]
        line = document.text[start : start + 200].splitlines()[0]
        box = re.match(r"\s*\S+\s+([\[［【]\s?[~/]?[\]］】])?", line)
        assert box
        ticked = box[0] + "[x] " if box[1] is None else box[0][: box.start(1)] + "[x]"
        return Edit(document.text[:start] + ticked + document.text[start + box.end() :])

    recorded = edit_note(root, "backlog", change, now or datetime.now())
    recorded.subject = f"[x] {chosen[0]}"
    return recorded


def add_risk(root: str, text: str, role: str = "risk", now: datetime | None = None) -> Recorded:
    """`role` is risk, blocker or unknown."""
    risk = clean_line(root, text)

    def change(document: Document) -> Edit:
        blocks = document.blocks_of("risks")
        heading = _risk_heading(blocks, role)
        if heading is None:
            title = _RISK_HEADINGS[role][labels.is_chinese(document.text[blocks[0].start :][:300])]
            lines = f"{'#' * max(2, blocks[0].level + 1)} {title}\n\n- {splice.escape(risk)}"
            return Edit(splice.insert(document.text, end_of_body(document, "risks"), lines, spaced=True))
        records = [record for record in document.records("risks") if record.heading is heading]
        if any(task_text(document.source(record)) == risk for record in records):
            return Edit(document.text)
        return Edit(_append(document, records, heading.end, splice.escape(risk)))

    return edit_note(root, "risks", change, now or datetime.now())


def resolve_risk(root: str, text: str, now: datetime | None = None) -> Recorded:
    chosen = [""]

    def change(document: Document) -> Edit:
        records = document.records("risks")
        texts = [task_text(document.source(record)) for record in records]
        at = _choose(texts, text, "risk")
        chosen[0] = texts[at]
        return Edit(splice.cut(document.text, [(records[at].start, records[at].end)]), [records[at]])

    recorded = edit_note(root, "risks", change, now or datetime.now())
    recorded.subject = f"resolved: {chosen[0]}"
    return recorded


def _risk_heading(blocks: list[Block], role: str) -> Block | None:
    """The standing heading for this role. A dated one is about that day's risks."""
    headings = [block for block in blocks if block.level > 1 and risk_role(block.title) == role]
    standing = (block for block in headings[::-1] if labels.section_kind(block.title) == "risks" or role != "risk")
    return next((block for block in standing if not block.title[:1].isdigit()), None)


def _append(document: Document, records: list[Record], otherwise: int, item: str) -> str:
    """A bullet after the last of `records`, or in its place if that one only says `none`."""
    if not records:
        return splice.insert(document.text, otherwise, f"- {item}", spaced=True)
    last = records[-1]
    source = document.source(last)
    marker = source.lstrip()[: marker_length(source.lstrip())] or "-"
    marker = f"{int(marker[:-1]) + 1}{marker[-1]}" if marker[0].isdigit() else marker
    start = last.start if labels.says_nothing(task_text(source)) else last.end
    line = f"{' ' * indent_of(source)}{marker} {item}"
    return splice.replace(document.text, start, last.end, line, spaced=last.shape != "item")


def _open_tasks(document: Document) -> list[tuple[str, int]]:
    """Each open task's text and where its line starts, subtasks included."""
    tasks = []
    for record in document.records("backlog"):
        offset = record.start
        for line in lines_of(document.source(record)):
            box = checkbox(line)
            if box == "open" or (box is None and offset == record.start and task_text(line)):
                tasks.append((task_text(line), offset))
            offset += len(line)
    return tasks


def _choose(candidates: Sequence[str], wanted: str, what: str) -> int:
    """The one candidate that is the wanted text, or else holds it."""
    wanted = labels.plain(wanted)
    folded = list(map(labels.plain, candidates))
    if wanted in folded:
        return folded.index(wanted)
    found = [at for at, text in enumerate(folded) if wanted and wanted in text]
    if len(found) == 1:
        return found[0]
    if not found:
        raise HandoffError(f"no {what} holds that text. `handoff search TEXT` shows how it is worded.")
    shown = "; ".join(f'"{redact.mask(candidates[at])[:60]}"' for at in found[:3])
    raise HandoffError(f"{len(found)} {what}s hold that text, such as {shown}. Give more of it.")
