"""Moving ignored notes between clones, through one ref on a remote."""

from __future__ import annotations

import random
import time

from handoff import git
from handoff.errors import HandoffError, NeedsAttention
from handoff.notes import check, checkpoint, writer
from handoff.notes.nested import ref_ending
from handoff.notes.sync import require_untracked_notes
from handoff.notes.sync_merge import Contents, Outcome, contents, merge_commit, refuse_conflict_markers

SHARED = "refs/handoff/shared"
_TRIES = 50


def pick_remote(root: str, given: str | None) -> str:
    """The one given, else the branch's own, else origin, else the only one."""
    require_untracked_notes(root)
    if given:
        return given
    names = git.run(root, "remote").split()
    branch = git.ask(root, "symbolic-ref", "--quiet", "--short", "HEAD")
    for name in (git.ask(root, "config", "--get", f"branch.{branch}.remote"), "origin", *names[: len(names) == 1]):
        if name in names:
            return name
    if names:
        raise HandoffError(f"this clone has several remotes. Name one of: {', '.join(names)}.")
    raise HandoffError("this clone has no remote. Add one with `git remote add origin URL`.")


def pull(root: str, remote: str) -> Outcome | None:
    """None if nobody has pushed notes there."""
    tip = _fetch(root, remote)
    if tip is None:
        return None
    with writer.locked(root):
        return merge_commit(root, tip, _label(root, remote))


def push(root: str, remote: str) -> tuple[Outcome, bool]:
    """What had to be merged first, and whether there was anything to send. Conflicts stop it."""
    outcome = Outcome()
    tip = _fetch(root, remote)
    for attempt in range(_TRIES):
        with writer.locked(root):
            if tip:
                outcome += merge_commit(root, tip, _label(root, remote))
            commit = None if outcome.conflicts else _commit_to_send(root, tip)
        if commit is None:
            return outcome, False
        options = ("--quiet", "--no-follow-tags", "--recurse-submodules=no")
        try:
            git.run(root, "push", *options, "--", remote, f"{commit}:{SHARED}/notes{ref_ending(root)}")
            return outcome, True
        except git.GitError as error:
            # Clones that lost the same race should not meet again.
            time.sleep(random.uniform(0, 0.05 * attempt))
            before, tip = tip, _fetch(root, remote)
            if tip == before and ("cannot lock ref" not in str(error) or attempt > 10):
                raise
    raise HandoffError(f"other clones pushed first {_TRIES} times in a row. Try again.")


def _label(root: str, remote: str) -> str:
    """A URL may hold a password or a home path, and the label can end up in the notes."""
    return remote if remote in git.run(root, "remote").split() else "remote"


def _fetch(root: str, remote: str) -> str | None:
    # Each work tree fetches into a place of its own. Unlike a name, a pattern may match nothing.
    place = checkpoint.ref_of(root).replace("/checkpoints/", "/fetched/", 1)
    options = ("--quiet", "--prune", "--no-prune-tags", "--no-tags", "--no-write-fetch-head", "--no-auto-gc")
    git.run(root, "fetch", *options, "--recurse-submodules=no", "--refmap=", "--", remote, f"+{SHARED}/*:{place}/*")
    return checkpoint.resolve(root, f"{place}/notes{ref_ending(root)}")


def _commit_to_send(root: str, tip: str | None) -> str | None:
    """The present notes on top of the remote's tip, with none of the checkpoints behind them."""
    present = checkpoint.take(root)
    blobs = checkpoint.listing(root, present) if present else {}
    if not blobs:
        raise HandoffError(f"no handoff notes in {root}. Run `handoff sync restore` or `handoff bootstrap`.")
    shared = checkpoint.listing(root, tip) if tip else {}
    # What is missing here even after the merge is tracked on this branch, and other clones still need it.
    blobs = shared | blobs
    if blobs == shared:
        return None
    _refuse_unfit(contents(root, present))
    identity = {} if git.ask(root, "var", "GIT_COMMITTER_IDENT") else checkpoint.IDENTITY
    commit = checkpoint.commit_notes(root, blobs, "Update the handoff notes", [tip], identity)
    # Noted first: it is the next merge's base if it arrives, even if we are killed, and harmless if it does not.
    checkpoint.take(root, "Push", merged=commit)
    return commit


def _refuse_unfit(notes: Contents) -> None:
    refuse_conflict_markers(notes)
    for path, data in notes.items():
        for found in check.secrets(path, data.decode(errors="replace")):
            raise NeedsAttention(f"nothing was pushed, as {path}:{found.line} holds a secret: {found.message}")
