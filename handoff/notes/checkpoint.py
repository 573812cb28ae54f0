"""Checkpoints of ignored notes, as commits under refs/handoff/. Light: hooks import it.

Each work tree has one ref. Files that vanish, as in `git clean -fdx`, are named in a "Lost" commit, so that they can
still be found after newer checkpoints. A "Restored" commit settles the losses before it.
"""

from __future__ import annotations

import os

from handoff import files, git
from handoff.errors import HandoffError
from handoff.notes.tree import FOLDER, INDEX, is_note, note_paths

REFS = "refs/handoff/checkpoints"
LOST = "Lost"
RESTORED = "Restored"
# It vanishes with the notes in a `git clean`, which tells notes made afresh from an edit of the old ones.
_STAMP = "checkpoint"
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
        elif files.read_text(stamp) != _signature(root, paths) and git.ask(
            root, "check-ignore", "--stdin", "-z", stdin=_zero_ended(paths)
        ):
            take(root)
    except (HandoffError, OSError):
        return


def restorable(root: str) -> bool:
    """Is there a checkpoint that `handoff sync restore` could bring back?"""
    try:
        return git.work_tree(root) is not None and bool(available(root))
    except (HandoffError, OSError):
        return False


def scope(root: str) -> str:
    """The end of every ref name for these notes: empty, unless they are in a subfolder of the work tree."""
    folder = os.path.relpath(root, git.work_tree(root)).replace(os.sep, "/")
    return "" if folder == "." else "+" + "".join(c if c.isalnum() else f"%{ord(c):02x}" for c in folder)


def ref_of(root: str) -> str:
    link = os.path.join(git.work_tree(root) or root, ".git")
    git_dir = (files.read_text(link) or "").strip() if os.path.isfile(link) else ""
    # A submodule's `.git` is a file too, but only a linked work tree's leads into worktrees/.
    *_, parent, name = ["", *git_dir.replace("\\", "/").split("/")]
    return f"{REFS}/{f'worktrees/{name}' if parent == 'worktrees' else 'main'}{scope(root)}"


def available(root: str) -> list[str]:
    """The checkpoint refs of these notes in every work tree, past ones included, newest first."""
    refs = git.run(root, "for-each-ref", "--sort=-committerdate", "--format=%(refname)", REFS).split()
    ending = scope(root)
    return [ref for ref in refs if (ref.endswith(ending) if ending else "+" not in ref)]


def tracked_paths(root: str) -> set[str]:
    return set(git.run(root, "ls-files", "-z", "--", INDEX, FOLDER).split("\0")) - {""}


def take(root: str, subject: str = "Checkpoint", merged: str | None = None) -> str | None:
    """Checkpoint the untracked notes now, and return the commit. `merged` is a commit whose notes they now include."""
    ref = ref_of(root)
    stamp = files.cache_path(root, _STAMP)
    while True:
        tip = resolve(root, ref)
        known = os.path.exists(stamp)
        on_disk = note_paths(root)
        signature = _signature(root, on_disk)
        tracked = tracked_paths(root)
        blobs = _store(root, [path for path in on_disk if path not in tracked])
        before = listing(root, tip) if tip else {}
        commit = tip
        lost = [path for path in before if path not in tracked and (path not in blobs or not known)]
        if lost and blobs != before:
            kept = {path: blob for path, blob in before.items() if path not in lost}
            commit = _commit(root, kept, "\n".join([LOST, "", *lost]), [commit])
            before = kept
        if blobs != before or merged or subject == RESTORED:
            commit = _commit(root, blobs, subject, [commit, merged])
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
        return commit


def resolve(root: str, name: str) -> str | None:
    return git.ask(root, "rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")


def listing(root: str, commit: str) -> dict[str, str]:
    """Path to blob id for the notes in a commit. Whatever else it holds, symlinks included, is left out."""
    entries = (line.partition("\t") for line in git.run(root, "ls-tree", "-rz", "--full-tree", commit).split("\0"))
    return {
        path: details.split()[2]
        for details, _, path in entries
        if details.startswith("100") and is_note(path) and path.isprintable()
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


def _commit(root: str, blobs: dict[str, str], message: str, parents: list[str | None]) -> str:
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
    return git.run(top, "commit-tree", "--no-gpg-sign", *options, tree, stdin=message.encode(), env=IDENTITY)
