"""`handoff merge-driver BASE OURS THEIRS MARKER_SIZE PATH`, which git runs from the top of the work tree.

It exits with 0 when merged, and 2 when it has left conflicts. On any other exit OURS is untouched, and the shim
that calls it falls back on git's own merge.
"""

from __future__ import annotations

import os

from handoff import files, git
from handoff.errors import HandoffError
from handoff.notes import tree
from handoff.notes.merge.file import merge_file
from handoff.notes.merge.sides import Side
from handoff.notes.nested import root_folder


def main(arguments: list[str]) -> int:
    if len(arguments) != 5 or not arguments[3].isdigit():
        raise HandoffError("git runs the merge driver, with %O %A %B %L %P. Set it up with `handoff hooks install`.")
    *versions, marker_size, path = arguments
    base, ours, theirs = (files.read_bytes(name, path) or b"" for name in versions)
    folder = root_folder(path)
    sides = Side(_our_name, lambda: _our_chunks(folder)), Side(_their_name, lambda: _their_chunks(folder))
    merged, clean = merge_file(path[len(folder) :], base, ours, theirs, sides, int(marker_size))
    # It is git's scratch file, so it need not be synced to disk.
    with open(versions[1], "wb") as file:
        file.write(merged)
    return 0 if clean else 2


def _our_name() -> str | None:
    return git.ask(".", "symbolic-ref", "--quiet", "--short", "HEAD") or _name_of("HEAD")


def _their_name() -> str | None:
    if merging := _merging():
        commit, name = merging
        # `git pull` names what it merges by its id.
        return _name_of(commit) if name == commit else name
    branch = _rebase_file("head-name") or ""
    return branch.removeprefix("refs/heads/") if branch.startswith("refs/") else None


def _name_of(commit: str) -> str | None:
    name = git.ask(".", "name-rev", "--name-only", "--always", "--no-undefined", "--exclude=refs/handoff/*", commit)
    return name and name.removeprefix("remotes/")


def _merging() -> tuple[str, str] | None:
    """The commit that `git merge` is bringing in, and the name that it was given by."""
    heads = [(key.removeprefix("GITHEAD_"), name) for key, name in os.environ.items() if key.startswith("GITHEAD_")]
    return heads[0] if len(heads) == 1 else None


def _rebase_file(name: str) -> str | None:
    git_dir = git.ask(".", "rev-parse", "--absolute-git-dir") or ".git"
    texts = (files.read_text(os.path.join(git_dir, folder, name)) for folder in ("rebase-merge", "rebase-apply"))
    return next((text.strip() for text in texts if text), None)


def _our_chunks(folder: str) -> list[bytes]:
    root = folder or "."
    paths = (path for path in tree.note_paths(root) if path.startswith(f"{tree.ARCHIVE_FOLDER}/"))
    return [files.read_bytes(files.inside(root, path)) or b"" for path in paths]


def _their_chunks(folder: str) -> list[bytes]:
    """Git does not tell which commit a cherry-pick or a stash brings in. Then our archive is the best evidence."""
    last_step = (_rebase_file("done") or "").rpartition("\n")[2].split()
    commit = merging[0] if (merging := _merging()) else next((word for word in last_step if len(word) >= 40), None)
    if commit is None:
        return _our_chunks(folder)
    listed = git.ask(".", "ls-tree", f"{commit}:{folder}{tree.ARCHIVE_FOLDER}") or ""
    return [blob or b"" for blob in git.read_blobs(".", [line.split()[2] for line in listed.splitlines()])]
