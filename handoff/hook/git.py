"""`handoff hook git NAME`, which the shims in git's hooks call from the top of the work tree."""

import os
import sys

from handoff.errors import HandoffError
from handoff.notes.tree import find_root


def main(name: str, arguments: list[str]) -> int:
    root = find_root(os.getcwd())
    if name == "pre-commit":
        from handoff.hook import pre_commit

        return pre_commit.main(root)
    if name not in ("post-commit", "post-merge", "post-rewrite"):
        raise HandoffError(f"there is no {name} hook. Run `handoff hooks install` to renew the hooks.")
    from handoff.hook import commit_event

    asked = commit_event.Choices.ask(root)  # git answers while the checkpoint is made.
    if name == "post-commit":
        from handoff.notes import checkpoint

        checkpoint.save(root)
    stdin = sys.stdin.buffer.read().decode(errors="replace") if name == "post-rewrite" else ""
    commit_event.record(root, commit_event.Choices(root, asked), name, arguments, stdin)
    return 0
