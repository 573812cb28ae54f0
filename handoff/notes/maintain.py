"""Bringing the notes back within their limits."""

from __future__ import annotations

from datetime import datetime

from handoff import files
from handoff.notes import archive, hazards, limits, tree, writer
from handoff.notes.records import Document
from handoff.notes.rotate import ROTATED_KINDS, rotate


class Outcome:
    """What moved, and the notes as they are afterwards (or, in a dry run, would be)."""

    def __init__(self, notes: tree.Notes) -> None:
        self.notes = notes
        self.moved: list[archive.Moved] = []


def maintain(root: str, compact: bool, dry_run: bool = False, now: datetime | None = None) -> Outcome:
    """Rotate the logs and the backlog, and with `compact` the snapshot too."""
    return _run(root, (*ROTATED_KINDS, "snapshot") if compact else ROTATED_KINDS, dry_run, now)


def rotate_if_needed(root: str, kind: str, now: datetime | None = None) -> Outcome:
    """After recording: only the file that was written to is looked at."""
    notes = tree.open_notes(root)
    document = notes.document(kind)
    kinds = ROTATED_KINDS if document.single else tuple({kind} & set(ROTATED_KINDS))
    watched = (*kinds, "snapshot") if document.single else kinds
    if not any(gauge.over for each in watched for gauge in limits.gauges(document, each)):
        return Outcome(notes)
    return _run(root, kinds, False, now)


def _run(root: str, kinds: tuple[str, ...], dry_run: bool, now: datetime | None) -> Outcome:
    outcome = Outcome(tree.open_notes(root))

    def plan(notes: tree.Notes) -> list[writer.Change]:
        outcome.moved.clear()
        return _plan(notes, kinds, now or datetime.now(), outcome)

    if dry_run:
        for change in plan(outcome.notes):
            outcome.notes.suppose(change.path, change.after)
        return outcome
    writer.write(root, plan, undoable=True)
    outcome.notes = tree.open_notes(root)
    return outcome


def _plan(notes: tree.Notes, kinds: tuple[str, ...], now: datetime, outcome: Outcome) -> list[writer.Change]:
    taken = archive.names_in_use(notes)
    changes = []
    for path in dict.fromkeys(map(notes.path_of, kinds)):
        own_kinds = [kind for kind in kinds if notes.path_of(kind) == path]
        try:
            document = notes.document(own_kinds[0])
            notes.text(tree.PATHS["archive"])
        except files.Unreadable:
            continue  # The check that follows names it.
        if not hazards.is_editable(document):
            continue
        text, moves = _shrink(document, own_kinds)
        change = writer.Change(path, document.text, text)
        for move in moves:
            chunks = archive.pack(move, now, taken)
            change.chunks += chunks
            outcome.moved.append(archive.Moved(path, move, chunks))
        changes += [change] if moves else []
    return changes


def _shrink(document: Document, kinds: list[str]) -> tuple[str, list[archive.Move]]:
    """Repeats until nothing more moves, which is what makes a second run change nothing."""
    moves: list[archive.Move] = []
    while True:
        before = len(moves)
        for kind in kinds:
            if kind == "snapshot":
                from handoff.notes.compact import compact

                step = compact(document)
            else:
                step = rotate(document, kind)
            if step:
                document = Document(step[0], document.single)
                moves.append(step[1])
        if len(moves) == before:
            return document.text, moves
