"""Checkpoints of ignored notes, as commits under refs/handoff/. Light: hooks import it.

Each work tree has one ref. A checkpoint's second parent is a commit whose notes were merged in, which gives later
merges their base. Files that vanish, as in `git clean -fdx`, are named in a "Lost" commit, so that they can still be
found after newer checkpoints. A "Restored" commit settles the losses before it.
"""

from __future__ import annotations

import os

from handoff import files, git
from handoff.errors import HandoffError
from handoff.notes.nested import ref_ending
from handoff.notes.tree import FOLDER, INDEX, LIVE_PATHS, is_note, note_paths

REFS = "refs/handoff/checkpoints"
LOST = "Lost"
RESTORED = "Restored"
# It vanishes with the notes in a `git clean`, which tells notes made afresh from an edit of the old ones.
_STAMP = "checkpoint"
# There while a loss is unsettled, so that the brief need not ask git.
_LOSS_MARK = "lost"
IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "handoff"), ("EMAIL", "handoff@localhost"))
}


def save(root: str) -> None:
    """Checkpoint ignored notes if they changed. Quiet for tracked notes, and where `.git` is absent or read-only."""
    try:
        if git.work_tree(root) is None:
            return
        stamp = files.cache_path(root, _STAMP, create=False)
        paths = note_paths(root)
        if not paths:
            os.unlink(stamp)
        elif files.read_text(stamp) != _signature(root, paths) and are_ignored(root, paths):
            take(root)
    except (HandoffError, OSError):
        return


def are_ignored(root: str, paths: list[str]) -> bool:
    return bool(git.ask(root, "check-ignore", "--stdin", "-z", stdin=_zero_ended(paths)))


def restorable(root: str) -> bool:
    """Would `handoff sync restore` bring anything back? It starts git only if some of the notes are missing."""
    try:
        if git.work_tree(root) is None:
            return False
        if os.path.exists(files.cache_path(root, _LOSS_MARK, create=False)):
            return True
        missing = {path for path in LIVE_PATHS if not os.path.lexists(os.path.join(root, path))}
        refs = available(root) if missing else []
        if not refs or len(missing) == len(LIVE_PATHS):
            return bool(refs)
        source = next((ref for ref in (ref_of(root), main_ref(root)) if ref in refs), refs[0])
        return bool(missing & listing(root, source).keys() - tracked_paths(root))
    except (HandoffError, OSError):
        return False


def main_ref(root: str) -> str:
    return f"{REFS}/main{ref_ending(root)}"


def ref_of(root: str) -> str:
    git_dir = _linked_git_dir(root)
    return f"{REFS}/worktrees/{os.path.basename(git_dir)}{ref_ending(root)}" if git_dir else main_ref(root)


def _linked_git_dir(root: str) -> str | None:
    top = git.work_tree(root) or root
    link = os.path.join(top, ".git")
    git_dir = (files.read_text(link) or "").removeprefix("gitdir:").strip() if os.path.isfile(link) else ""
    # A submodule's `.git` is a file too, but only a linked work tree's leads into worktrees/.
    return os.path.join(top, git_dir) if os.path.basename(os.path.dirname(git_dir)) == "worktrees" else None


def available(root: str) -> list[str]:
    """The checkpoint refs of these notes in every work tree, past ones included, newest first."""
    refs = git.run(root, "for-each-ref", "--sort=-committerdate", "--format=%(refname)", REFS).split()
    ending = ref_ending(root)
    return [ref for ref in refs if (ref.endswith(ending) if ending else "+" not in ref)]


def tracked_paths(root: str) -> set[str]:
    return set(git.run(root, "ls-files", "-z", "--", INDEX, FOLDER).split("\0")) - {""}


def take(root: str, subject: str = "Checkpoint", merged: str | None = None) -> str | None:
    """Checkpoint the untracked notes now, and return the commit. `merged` is a commit whose notes they now include."""
    ref = ref_of(root)
    _retire_namesake(root, ref)
    stamp = files.cache_path(root, _STAMP)
    while True:
        tip = resolve(root, ref)
        on_disk = note_paths(root)
        known = tip is None or os.path.exists(stamp) or _older_than(root, on_disk, tip)
        signature = _signature(root, on_disk)
        tracked = tracked_paths(root)
        blobs = _store(root, [path for path in on_disk if path not in tracked])
        before = listing(root, tip) if tip else {}
        commit = tip
        gone = [path for path in before if path not in tracked and (path not in blobs or not known)]
        lost = gone if blobs != before else []
        if lost:
            before = {path: blob for path, blob in before.items() if path not in lost}
            commit = commit_notes(root, before, "\n".join([LOST, "", *lost]), [commit])
        if blobs != before or merged or subject == RESTORED:
            commit = commit_notes(root, blobs, subject, [commit, merged])
        if commit is None:
            return None
        if tip is None:
            # Before the ref exists, or a checkpoint running beside this one would take the notes for new ones.
            files.write_atomic(stamp, b"")
        try:
            git.run(root, "update-ref", ref, commit, tip or "")
        except git.GitError:
            if resolve(root, ref) == tip:
                raise
            continue
        files.write_atomic(stamp, signature.encode())
        mark = files.cache_path(root, _LOSS_MARK)
        if any(path in LIVE_PATHS for path in lost):
            files.write_atomic(mark, b"")
        elif subject == RESTORED and os.path.exists(mark):
            os.unlink(mark)
        return commit


def _older_than(root: str, paths: list[str], commit: str) -> bool:
    """Is one of the files older than the commit? Then it was only the cache that went."""
    made = int(git.run(root, "rev-list", "-1", "--timestamp", commit).split()[0])
    return any(os.stat(os.path.join(root, path)).st_mtime < made for path in paths)


def _retire_namesake(root: str, ref: str) -> None:
    """Git gives a new work tree the name of a removed one, whose checkpoints then move aside."""
    git_dir = _linked_git_dir(root)
    ending = ref_ending(root)
    if git_dir and not os.path.exists(claim := os.path.join(git_dir, f"handoff-checkpoints{ending}")):
        if tip := resolve(root, ref):
            moves = f"update {ref.removesuffix(ending)}-{tip[:7]}{ending} {tip}\ndelete {ref} {tip}\n"
            git.run(root, "update-ref", "--stdin", stdin=moves.encode())
        files.write_atomic(claim, b"")


def losses(root: str, tip: str, since: str | None = None) -> list[tuple[str, list[str]]]:
    """The unsettled losses since the commit `since` was merged in, newest first: the checkpoint before, and paths."""
    log = git.run(
        root, "rev-list", "--first-parent", "--format=%P%n%B%x00", tip, *([f"^{since}"] if since else []), "--"
    )
    found = []
    for entry in log.split("\0")[:-1]:
        _, parents, subject, *paths = entry.strip().split("\n")
        if subject == RESTORED or since in parents.split()[1:]:
            break
        if subject == LOST and parents:
            found.append((parents.split()[0], paths[1:]))
    return found


def resolve(root: str, name: str) -> str | None:
    return git.ask(root, "rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")


def listing(root: str, commit: str) -> dict[str, str]:
    """Path to blob id for the notes in a commit. Whatever else it holds, symlinks included, is left out."""
    entries = (line.partition("\t") for line in git.run(root, "ls-tree", "-rz", "--full-tree", commit).split("\0"))
    return {
        path: details.split()[2]
        for details, _, path in entries
        if details.startswith("100") and is_note(path) and path.isprintable() and ".md/" not in path.lower()
    }


def _signature(root: str, paths: list[str]) -> str:
    states = (os.stat(os.path.join(root, path)) for path in paths)
    return ascii([root, paths, [(state.st_size, state.st_mtime_ns, state.st_ctime_ns) for state in states]])


def _zero_ended(lines: list[str]) -> bytes:
    return os.fsencode("".join(f"{line}\0" for line in lines))


def _store(root: str, paths: list[str]) -> dict[str, str]:
    """Write the files' exact bytes to the object store."""
    paths = [path for path in paths if path.isprintable()]
    if not paths:
        return {}
    names = os.fsencode("".join(os.path.abspath(files.inside(root, path)) + "\n" for path in paths))
    blobs = git.run(root, "hash-object", "-w", "--no-filters", "--stdin-paths", stdin=names)
    return dict(zip(paths, blobs.split(), strict=True))


def commit_notes(
    root: str, blobs: dict[str, str], message: str, parents: list[str | None], identity: dict[str, str] = IDENTITY
) -> str:
    """A commit of just these files, made through an index of its own."""
    top = git.work_tree(root) or root
    index = {"GIT_INDEX_FILE": os.path.abspath(files.cache_path(root, f"index-{os.urandom(4).hex()}"))}
    entries = _zero_ended([f"100644 {blob}\t{path}" for path, blob in blobs.items()])
    try:
        git.run(top, "update-index", "--no-split-index", "-z", "--index-info", stdin=entries, env=index)
        tree = git.run(top, "write-tree", env=index)
    finally:
        if os.path.exists(index["GIT_INDEX_FILE"]):
            os.unlink(index["GIT_INDEX_FILE"])
    options = [word for parent in parents if parent for word in ("-p", parent)]
    return git.run(top, "commit-tree", "--no-gpg-sign", *options, tree, stdin=message.encode(), env=identity)
