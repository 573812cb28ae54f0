"""The only way notes are written: under a lock, archive first, with a journal that outlives a crash."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from typing import Any

from filelock import FileLock, Timeout

from handoff import files
from handoff.errors import HandoffError, NeedsAttention
from handoff.notes import archive, baseline, checkpoint, tree

_JOURNAL = "journal.json"
_UNDO = "undo.json"
_LOCK_SECONDS = 60
_TRIES = 5


class Change:
    """One file's new text (`before` is None for a new file), and the chunks that must be safe before it is."""

    def __init__(self, path: str, before: str | None, after: str, chunks: list[archive.Chunk] | None = None) -> None:
        self.path = path
        self.before = before
        self.after = after
        self.chunks = chunks or []


@contextmanager
def locked(root: str) -> Iterator[None]:
    """Hold the notes' lock, having first settled whatever a killed run left behind."""
    try:
        with FileLock(files.cache_path(root, "lock"), timeout=_LOCK_SECONDS):
            _recover(root)
            yield
    except Timeout:
        raise HandoffError(f"another handoff has held the notes for {_LOCK_SECONDS} s. Try again.") from None


def write(root: str, plan: Callable[[tree.Notes], list[Change]], undoable: bool = False) -> list[Change]:
    """Plan changes from the notes as they are, and make them. An outside edit meanwhile means planning again."""
    tree.open_notes(root)
    with locked(root):
        for tries_left in reversed(range(_TRIES)):
            notes = tree.open_notes(root)
            changes = [change for change in plan(notes) if change.after != change.before]
            if any(change.path == notes.path_of("snapshot") for change in changes):
                baseline.keep_hand_edit(notes)
            try:
                apply(root, changes, undoable)
                break
            except files.ChangedMeanwhile:
                if not tries_left:
                    raise
    checkpoint.save(root)
    return changes


def apply(root: str, changes: list[Change], undoable: bool = False) -> None:
    """Make the changes. The caller holds the lock."""
    if not any(change.chunks for change in changes):
        for change in changes:
            _replace(root, change)
        return
    index = tree.PATHS["archive"]
    before = files.read_text(files.inside(root, index), index)
    lines = [chunk.index_line for change in changes for chunk in change.chunks]
    changes = [*changes, Change(index, before, archive.with_index_lines(before, lines))]
    journal = files.cache_path(root, _JOURNAL)
    files.write_atomic(journal, json.dumps([_entry(change) for change in changes]).encode(), mode=0o600)
    try:
        for change in changes:
            mode = files.mode_of(files.inside(root, change.path))
            for chunk in change.chunks:
                files.replace_if_unchanged(files.inside(root, chunk.path), None, chunk.text.encode(), mode)
            _replace(root, change)
    except (OSError, HandoffError):
        with suppress(OSError):
            _recover(root)
        raise
    if undoable:
        os.replace(journal, files.cache_path(root, _UNDO))
    else:
        os.unlink(journal)


def _replace(root: str, change: Change) -> None:
    path = files.inside(root, change.path)
    if change.before is None:
        files.replace_if_unchanged(path, None, change.after.encode())
    else:
        files.replace_keeping_appends(path, change.before.encode(), change.after.encode())


def _digest(text: str | None) -> str | None:
    return None if text is None else sha256(text.encode()).hexdigest()


def _entry(change: Change) -> dict[str, Any]:
    chunks = [{"path": part.path, "digest": _digest(part.text), "line": part.index_line} for part in change.chunks]
    return {"path": change.path, "before": change.before, "digest": _digest(change.after), "chunks": chunks}


def _load(root: str, name: str) -> list[dict[str, Any]]:
    path = files.cache_path(root, name)
    if not os.path.exists(path):
        return []
    with open(path, "rb") as file:
        entries: list[dict[str, Any]] = json.load(file)
    # A cloned repository could ship this file, so it is trusted with nothing but notes.
    if not all(tree.is_note(item["path"]) for entry in entries for item in (entry, *entry["chunks"])):
        raise HandoffError(f"{files.CACHE_DIR}/{name} names a file outside the notes. Delete it.")
    return entries


def _text(root: str, path: str) -> str | None:
    return files.read_text(files.inside(root, path), path)


def _recover(root: str) -> None:
    """Drop the chunks of a file that was never replaced, and list those of a file that was."""
    _sweep_drafts(root)
    entries = _load(root, _JOURNAL)
    lines = []
    for entry in entries:
        was, now = (Counter((text or "").splitlines()) for text in (entry["before"], _text(root, entry["path"])))
        for chunk in entry["chunks"]:
            digest = _digest(_text(root, chunk["path"]))
            if digest == chunk["digest"] and was <= now:
                os.unlink(files.inside(root, chunk["path"]))
            elif digest:
                lines.append(chunk["line"])
    if lines:
        index = _text(root, tree.PATHS["archive"])
        _replace(root, Change(tree.PATHS["archive"], index, archive.with_index_lines(index, lines)))
    if entries:
        os.unlink(files.cache_path(root, _JOURNAL))


def _sweep_drafts(root: str) -> None:
    for folder, prefix in (("", tree.INDEX), (tree.FOLDER, ""), (tree.ARCHIVE_FOLDER, ""), (files.CACHE_DIR, _JOURNAL)):
        path = files.inside(root, folder)
        for name in os.listdir(path) if os.path.isdir(path) else ():
            if name.startswith(f".{prefix}") and name.endswith(files.DRAFT_SUFFIX):
                os.unlink(os.path.join(path, name))


def undo(root: str, dry_run: bool = False) -> list[str]:
    """Put back the files of the last undoable run, and return their paths. All or nothing."""
    with locked(root):
        entries = _load(root, _UNDO)
        if not entries:
            raise HandoffError("there is no maintain run to undo in this work tree.")
        # Live files first, so that being killed half way leaves records doubled, not lost, until the next undo.
        steps = [*entries, *({**chunk, "before": None} for entry in entries for chunk in entry["chunks"])]
        present = {step["path"]: _text(root, step["path"]) for step in steps}
        steps = [step for step in steps if present[step["path"]] != step["before"]]
        for step in steps:
            if _digest(present[step["path"]]) != step["digest"]:
                raise NeedsAttention(f"{step['path']} was edited after the last run, so nothing was undone.")
        if not dry_run:
            for step in steps:
                if step["before"] is None:
                    os.unlink(files.inside(root, step["path"]))
                else:
                    _replace(root, Change(step["path"], present[step["path"]], step["before"]))
            os.unlink(files.cache_path(root, _UNDO))
            for folder in (tree.ARCHIVE_FOLDER, tree.FOLDER):
                with suppress(OSError):
                    os.rmdir(files.inside(root, folder))
    if not dry_run:
        checkpoint.save(root)
    return [step["path"] for step in steps]
