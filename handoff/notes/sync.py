"""Bringing ignored notes back from their checkpoints, and moving them between the work trees of one clone."""

from __future__ import annotations

import os

from handoff import git
from handoff.errors import HandoffError
from handoff.notes import checkpoint, tree, writer
from handoff.notes.nested import ref_ending
from handoff.notes.sync_merge import Outcome, bring_in, contents, merge_commit


def require_untracked_notes(root: str) -> None:
    if git.work_tree(root) is None:
        raise HandoffError(f"{root} is not a git repository, so its notes have no checkpoints. Run `git init`.")
    tracked = checkpoint.tracked_paths(root)
    if tracked & {tree.INDEX, tree.PATHS["snapshot"]} and tracked.issuperset(tree.note_paths(root)):
        raise HandoffError("these notes are tracked, so they travel with your commits. Use git's own commands.")


def restore(root: str, source: str | None = None) -> Outcome:
    """Merge in what this work tree has lost, or else the notes of the work tree `source`, by default the main one."""
    require_untracked_notes(root)
    with writer.locked(root):
        tip = checkpoint.take(root)
        if source is None and tip and (lost := checkpoint.losses(root, tip)):
            return _restore_losses(root, lost)
        # Their notes may have been edited by hand since their last checkpoints.
        for other in _same_notes_elsewhere(root):
            checkpoint.save(other)
        ref = _source_ref(root, source, has_own=tip is not None)
        if ref is None:
            return Outcome()
        return merge_commit(root, checkpoint.resolve(root, ref) or ref, _name(root, ref))


def carry_notes(source_root: str, target_root: str) -> None:
    """Merge one work tree's ignored notes into another's. If they conflict it writes nothing, and says so."""
    paths = tree.note_paths(source_root)
    if not paths or not checkpoint.are_ignored(source_root, paths):
        return
    with writer.locked(source_root):
        commit = checkpoint.take(source_root)
    if commit:
        with writer.locked(target_root):
            merge_commit(target_root, commit, _name(source_root, checkpoint.ref_of(source_root)), only_if_clean=True)


def _restore_losses(root: str, lost: list[tuple[str, list[str]]]) -> Outcome:
    outcome = Outcome()
    for commit, paths in lost:
        old = {path: data for path, data in contents(root, commit).items() if path in paths}
        # What was written since then grew from nothing, so there is no base.
        outcome += bring_in(root, {}, contents(root, checkpoint.take(root)), old, "checkpoint")
    checkpoint.take(root, checkpoint.RESTORED)
    return outcome


def _name(root: str, ref: str) -> str:
    return ref.removesuffix(ref_ending(root)).removeprefix(f"{checkpoint.REFS}/").removeprefix("worktrees/")


def _source_ref(root: str, source: str | None, has_own: bool) -> str | None:
    own, main = checkpoint.ref_of(root), checkpoint.main_ref(root)
    others = [ref for ref in checkpoint.available(root) if ref != own]
    if source is not None:
        for ref in others:
            if _name(root, ref) == source:
                return ref
        names = ", ".join(_name(root, ref) for ref in others) or "none"
        raise HandoffError(f"no other work tree named {source} has a checkpoint. Those that do: {names}.")
    if main in others:
        return main
    if has_own:
        return None
    if not others:
        raise HandoffError("this clone has no checkpoint of the notes. Try `handoff sync pull` or `handoff bootstrap`.")
    return others[0]


def _same_notes_elsewhere(root: str) -> list[str]:
    folder = os.path.relpath(root, git.work_tree(root))
    listed = git.run(root, "worktree", "list", "--porcelain").split("\n")
    tops = [line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")]
    roots = (os.path.normpath(os.path.join(top, folder)) for top in tops)
    return [other for other in roots if os.path.isdir(other) and not os.path.samefile(other, root)]
