"""Merging the notes that a commit holds into the notes on disk. It only ever adds or changes files."""

from __future__ import annotations

from dataclasses import dataclass, field

from handoff import files, git
from handoff.errors import HandoffError, NeedsAttention
from handoff.notes import baseline, checkpoint, hazards, tree
from handoff.notes.merge.file import merge_file
from handoff.notes.merge.sides import Side
from handoff.notes.records import Document

Contents = dict[str, bytes]
MOST_FILES = 10_000
MOST_BYTES = 256 * 1024 * 1024


@dataclass
class Outcome:
    """The paths that were written, and those among them that now hold conflict markers."""

    written: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)

    def __iadd__(self, other: Outcome) -> Outcome:
        self.written = sorted({*self.written, *other.written})
        self.conflicts = sorted({*self.conflicts, *other.conflicts})
        return self


def contents(root: str, commit: str | None) -> Contents:
    blobs = checkpoint.listing(root, commit) if commit else {}
    if not blobs:
        return {}
    names = "".join(f"{blob}\n" for blob in blobs.values()).encode()
    sizes = [int(size) for size in git.run(root, "cat-file", "--batch-check=%(objectsize)", stdin=names).split()]
    if len(sizes) > MOST_FILES or sum(sizes) > MOST_BYTES or max(sizes) > files.MAX_BYTES:
        raise HandoffError(
            f"the notes in commit {str(commit)[:12]} are over {MOST_FILES} files, {MOST_BYTES >> 20} MiB in all or "
            f"{files.MAX_BYTES >> 20} MiB in one file. Trim them where they were written."
        )
    return {path: data or b"" for path, data in zip(blobs, git.read_blobs(root, list(blobs.values())), strict=True)}


def common_notes(root: str, ours: str | None, theirs: str) -> Contents:
    """What both commits grew from. A file that either side has lost since then was not edited from it."""
    bases = (git.ask(root, "merge-base", "--all", ours, theirs) or "").split() if ours else []
    if not ours or not bases:
        return {}
    common = contents(root, bases[0])
    for other in bases[1:]:
        # Two work trees that each took in the other's notes.
        common |= merged(common_notes(root, bases[0], other), common, contents(root, other), "base")[0]
    for tip in (ours, theirs):
        lost = {path for _, paths in checkpoint.losses(root, tip, bases[0]) for path in paths}
        common = {path: data for path, data in common.items() if path not in lost}
    return common


def merged(base: Contents, ours: Contents, theirs: Contents, name: str) -> tuple[Contents, list[str]]:
    """The files that change, and the paths of those with conflicts."""
    sides = Side(lambda: "here", lambda: _chunks(ours)), Side(lambda: name, lambda: _chunks(theirs))
    changed, conflicts = {}, []
    for path, incoming in theirs.items():
        if path in ours:
            incoming, clean = merge_file(path, base.get(path, b""), ours[path], incoming, sides)
            conflicts += [] if clean else [path]
        if incoming != ours.get(path):
            changed[path] = incoming
    return changed, conflicts


def _chunks(notes: Contents) -> list[bytes]:
    return [data for path, data in notes.items() if path.startswith(f"{tree.ARCHIVE_FOLDER}/")]


def refuse_conflict_markers(notes: Contents) -> None:
    for path, data in notes.items():
        for line in hazards.conflict_lines(Document(data.decode(errors="replace"))):
            raise NeedsAttention(f"{path}:{line} has a conflict marker. Resolve it, then run this again.")


def bring_in(
    root: str, base: Contents, ours: Contents, theirs: Contents, name: str, only_if_clean: bool = False
) -> Outcome:
    """Write the merge over `ours`, which is what is on disk. The caller holds the notes' lock."""
    refuse_conflict_markers(ours)
    tracked = checkpoint.tracked_paths(root)
    changed, conflicts = merged(base, ours, {path: data for path, data in theirs.items() if path not in tracked}, name)
    for path in conflicts:  # Markers in a file that we cannot read would only spoil it.
        files.decode(ours[path], path)
        files.decode(theirs[path], f"{path} from {name}")
    if conflicts and only_if_clean:
        raise NeedsAttention(
            f"a record in {conflicts[0]} was edited on both sides, so nothing was merged. "
            f"Run `handoff sync restore --from {name}` in {root} and resolve it there."
        )
    # Archives first, so that being killed half way loses no record that the other side has rotated.
    order = sorted(changed, key=lambda path: path in tree.LIVE_PATHS)
    targets = [files.inside(root, path) for path in order]
    for path, target in zip(order, targets, strict=True):
        files.replace_if_unchanged(target, ours.get(path), changed[path])
    if tree.Notes(root).path_of("snapshot") in changed:
        baseline.forget(root)
    return Outcome(sorted(changed), conflicts)


def merge_commit(root: str, commit: str, name: str, only_if_clean: bool = False) -> Outcome:
    """Merge a checkpoint or a remote's notes, and remember that for the next merge. The caller holds the lock."""
    ours = checkpoint.take(root)
    base = common_notes(root, ours, commit)
    outcome = bring_in(root, base, contents(root, ours), contents(root, commit), name, only_if_clean)
    if outcome.written or git.ask(root, "merge-base", "--is-ancestor", commit, ours or commit) is None:
        checkpoint.take(root, f"Merge {name}", merged=commit)
    return outcome
