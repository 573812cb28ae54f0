"""What a git hook records for a repository that posts its commits. Light, and it waits for nothing."""

from __future__ import annotations

import os

from handoff import files, git
from handoff.errors import HandoffError
from handoff.notes.tree import INDEX, PATHS

CARD_PATHS = (INDEX, PATHS["snapshot"], PATHS["risks"], PATHS["validation"])


class Choices:
    """The repository's `git config handoff.notify`, `watch` and `destination`, from one process."""

    @staticmethod
    def ask(root: str) -> git.Call:
        return git.Call(root, "config", "-z", "--get-regexp", r"^handoff\.(notify|watch|destination)$")

    def __init__(self, root: str, asked: git.Call | None = None) -> None:
        found = (asked or self.ask(root)).text_or_none() or ""
        # A key without a value is true.
        values = {key: value if has else "true" for key, has, value in (e.partition("\n") for e in found.split("\0"))}
        self.notify, self.watch = (
            values.get(f"handoff.{name}", "").lower() in ("true", "yes", "on", "1") for name in ("notify", "watch")
        )
        self.destination = values.get("handoff.destination", "")


def record(root: str, choices: Choices, hook: str, arguments: list[str], stdin: str) -> None:
    # An amend was recorded by post-commit, and a squash merge has no commit yet.
    if (hook, arguments[:1]) in (("post-rewrite", ["amend"]), ("post-merge", ["1"])):
        return
    if not choices.notify and not choices.watch:
        return
    from handoff.hook import spool

    spool.remember(root)
    if not choices.notify:
        return
    where = git.Call(
        root, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir", "HEAD", "--abbrev-ref", "HEAD"
    )
    reflog = git.Call(root, "log", "--walk-reflogs", "-2", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
    git_dir, common_dir, commit, branch = os.fsdecode(where.data()).splitlines()
    latest, _, before = (reflog.text_or_none() or "").partition("\n")
    action = latest.partition(" ")[2] if latest.startswith(commit) else ""
    event: dict[str, object] = {"kind": "commit", "commit": commit, "branch": "" if branch == "HEAD" else branch}
    if hook == "post-rewrite":
        event |= {"kind": "rebase", "rewritten": [line.split()[:2] for line in stdin.splitlines() if " " in line]}
    elif branch == "HEAD" and any(os.path.isdir(f"{git_dir}/rebase-{backend}") for backend in ("merge", "apply")):
        return  # post-rewrite reports the rebase as a whole.
    elif hook == "post-merge" and ": Merge made by " not in action and not action.endswith(": In-index merge"):
        return
    elif action.startswith("commit (amend)"):
        event["replaces"] = before.partition(" ")[0]
    place = {"root": os.path.realpath(root), "git_dir": common_dir, "destination": choices.destination}
    spool.submit({**event, **place, "notes": _notes_on_disk(root)}, common_dir)


def _notes_on_disk(root: str) -> dict[str, str]:
    """Notes that git does not track may have changed again by the time the card is made."""
    found = {}
    for path in CARD_PATHS:
        try:
            data = files.read_bytes(files.inside(root, path))
        except (HandoffError, OSError):
            continue
        if data is not None:
            found[path] = data.decode(errors="surrogateescape")
    return found
