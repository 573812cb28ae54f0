"""Where the code stood when the snapshot was last written, for a snapshot that no commit holds. Light."""

from __future__ import annotations

import json
import os
import zlib
from contextlib import suppress

from handoff import files, git
from handoff.errors import HandoffError
from handoff.notes import labels
from handoff.notes.code import read_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from handoff.notes.records import Document
    from handoff.notes.snapshot import Snapshot
    from handoff.notes.tree import Notes

_FILE = "baseline.json"
_OTHER_KINDS = ("pointer", "workspace", "decisions", "work-log", "validation", "backlog", "risks")


class Stamp:
    """Enough of a snapshot to tell a real update from compaction, new line ends, or a log entry in a single file."""

    def __init__(self, fields: int, lines: list[int]) -> None:
        self.fields = fields
        self.lines = lines

    @classmethod
    def of(cls, snapshot: Snapshot) -> Stamp:
        document = snapshot.document
        pieces, at = [], 0
        for section in document.sections:
            kind = document.kind_of(section) if document.single else labels.section_kind(section.heading.title)
            if kind in (_OTHER_KINDS if document.single else ("pointer",)):
                pieces.append(document.text[at : section.start])
                at = section.end
        lines = "".join([*pieces, document.text[at:]]).lstrip("\ufeff").encode().splitlines()
        fields = ascii([(field.key, field.values) for field in snapshot.fields])
        return cls(zlib.crc32(fields.encode()), [zlib.crc32(line.strip()) for line in lines if line.strip()])

    @classmethod
    def of_document(cls, document: Document) -> Stamp:
        # The parser is loaded late, as the pre-commit hook needs only a baseline's commit.
        from handoff.notes.snapshot import Snapshot

        return cls.of(Snapshot(document))

    def updates(self, older: Stamp) -> bool:
        return self.fields != older.fields or not set(older.lines).issuperset(self.lines)

    def updates_file(self, older: bytes | None, single: bool) -> bool:
        from handoff.notes.records import Document

        return older is None or self.updates(Stamp.of_document(Document(older.decode(errors="replace"), single)))


class Baseline:
    """`head` is None before the first commit. `fingerprint` and `entries` are unknown for a hand edit."""

    def __init__(self, values: dict[str, Any]) -> None:
        self.head: str | None = values["head"] and bytes.fromhex(values["head"]).hex()
        self.branch = str(values.get("branch") or "")
        self.fingerprint = str(values.get("fingerprint") or "")
        self.entries: dict[str, str] = dict(values.get("entries") or {})
        self.stamp = Stamp(int(values["fields"]), list(map(int, values["lines"])))


def load(root: str) -> Baseline | None:
    with suppress(HandoffError, OSError, ValueError, LookupError, TypeError):
        return Baseline(json.loads(files.read_bytes(files.cache_path(root, _FILE, create=False)) or b""))
    return None


def record(notes: Notes) -> None:
    """The snapshot was just written, and describes the code as it is."""
    if code := read_code(notes.root):
        entries = code.entries() if len(code.uncommitted) <= 2000 else {}
        _save(notes, head=code.head, branch=code.branch, fingerprint=code.fingerprint(), entries=entries)


def forget(root: str) -> None:
    """The snapshot came from somewhere else, so its age is unknown."""
    with suppress(FileNotFoundError):
        os.unlink(files.cache_path(root, _FILE, create=False))


def keep_hand_edit(notes: Notes) -> None:
    """A hand edit is dated by the file's time. Note it down before one of our own writes changes that."""
    known = load(notes.root)
    if known and Stamp.of_document(notes.document("snapshot")).updates(known.stamp):
        if head := head_at_edit(notes):
            _save(notes, head=head)
        else:
            forget(notes.root)


def _save(notes: Notes, **values: object) -> None:
    stamp = Stamp.of_document(notes.document("snapshot"))
    files.write_atomic(files.cache_path(notes.root, _FILE), json.dumps({**values, **vars(stamp)}).encode())


def head_at_edit(notes: Notes) -> str | None:
    """The commit that was checked out when the snapshot file was last saved, if the reflog goes back that far."""
    path = os.path.join(notes.root, notes.path_of("snapshot"))
    saved = os.stat(path).st_mtime if os.path.exists(path) else 0
    for line in (git.ask(notes.root, "reflog", "--date=unix", "--format=%H %gd", "HEAD") or "").splitlines():
        commit, second = line.partition(" ")[0], int(line.rpartition("{")[2].rstrip("}"))
        if second < int(saved) or (second == int(saved) and _written_by(notes.root, commit, saved)):
            return commit
    return None


def _written_by(root: str, commit: str, moment: float) -> bool:
    """The reflog counts whole seconds, and an agent edits and commits within one. The commit's file is more exact."""
    loose = os.path.join(root, git.run(root, "rev-parse", "--git-path", f"objects/{commit[:2]}/{commit[2:]}"))
    return not os.path.exists(loose) or os.stat(loose).st_mtime <= moment
