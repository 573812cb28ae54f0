"""Making and removing the git worktree behind a group. All of it blocks, so it runs in a thread."""

import os

from handoff import git
from handoff.chat.scopes import Worktree
from handoff.chat.texts import Refusal
from handoff.notes import sync

_BASES = ("origin/main", "origin/master", "origin/HEAD", "main", "master", "HEAD")


def create(folder: str, prefix: str, name: str) -> tuple[Worktree, str]:
    """The worktree and what it starts from.

    Branch PREFIX/NAME in the folder REPO_PREFIX_NAME beside the main work tree, with the ignored notes.
    """
    source = git.work_tree(folder)
    if source is None:
        raise Refusal("worktree_no_repository", folder=folder)
    main = git.run(source, "worktree", "list", "--porcelain").splitlines()[0].removeprefix("worktree ")
    branch = f"{prefix}/{name}" if prefix else name
    if name.startswith("-") or git.ask(source, "check-ref-format", "--branch", branch) != branch:
        raise Refusal("worktree_bad_name", name=name)
    path = f"{main}_{branch.replace('/', '_')}"
    if os.path.lexists(path) or _exists(source, f"refs/heads/{branch}"):
        raise Refusal("worktree_exists", branch=branch, path=path)
    base = next((base for base in _BASES if _exists(source, base)), None)
    if base is None:
        raise Refusal("worktree_no_commit", folder=source)
    git.run(source, "worktree", "add", "--no-track", "-b", branch, path, base)
    worktree = Worktree(path, branch, source if git.work_tree(main) != main else main)
    try:
        sync.carry_notes(source, path)
    except Exception:
        discard(worktree)
        raise
    return worktree, base


def check_removable(worktree: Worktree) -> None:
    """Refuse if removing it would lose a change or a commit."""
    tips = [f"refs/heads/{worktree.branch}"] if _exists(worktree.main, f"refs/heads/{worktree.branch}") else []
    if os.path.isdir(worktree.path):
        if changes := git.run(worktree.path, "status", "--porcelain", "--untracked-files=normal"):
            raise Refusal("worktree_dirty", count=len(changes.splitlines()))
        tips.append(git.run(worktree.path, "rev-parse", "HEAD"))
    merged_into = [base for base in _BASES if _exists(worktree.main, base)]
    if tips and (count := int(git.run(worktree.main, "rev-list", "--count", *tips, "--not", *merged_into, "--"))):
        raise Refusal("worktree_unmerged", count=count, branch=worktree.branch)


def remove(worktree: Worktree, force: bool) -> None:
    if not force:
        check_removable(worktree)
    if os.path.isdir(worktree.path):
        # Git counts ignored notes as clean and would delete them, so not even `force` skips this.
        sync.carry_notes(worktree.path, worktree.main)
    discard(worktree)


def discard(worktree: Worktree) -> None:
    if os.path.isdir(worktree.path):
        git.run(worktree.main, "worktree", "remove", "--force", worktree.path)
    else:
        git.ask(worktree.main, "worktree", "remove", worktree.path)
    if _exists(worktree.main, f"refs/heads/{worktree.branch}"):
        git.run(worktree.main, "branch", "-D", worktree.branch)


def _exists(root: str, revision: str) -> bool:
    return git.ask(root, "rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}") is not None
