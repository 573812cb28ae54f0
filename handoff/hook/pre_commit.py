"""The check before a commit. It reads the staged notes, writes nothing, and is light unless notes are staged."""

from __future__ import annotations

import os
import sys

from handoff import git
from handoff.notes import tree

WELL_BEHIND = 20
_NOTES = (f":(glob)**/{tree.INDEX}", f":(glob)**/{tree.FOLDER}/**/*.md")


def main(root: str, strict: bool = False) -> int:
    """2 to refuse the commit, else 0."""
    if git.work_tree(root) is None:
        raise git.GitError(f"{root} is not a git repository, so nothing is staged. Leave out --staged.")
    # `commit -a` and `--only` stage into an index of their own.
    env = {name: os.path.abspath(os.environ[name]) for name in ("GIT_INDEX_FILE",) if os.environ.get(name)}
    options = ("--cached", "--name-only", "-z", "--no-renames", "--relative")
    diff, notes = git.Call(root, "diff", *options, "--", *_NOTES, env=env), tree.Notes(root)
    # Asked beside the diff, as most commits hold no notes and then need the answer. Naming the file as an object
    # makes git fail at once if HEAD lacks it, where it would search the whole history.
    path = notes.path_of("snapshot")
    last_change = git.Call(root, "rev-list", "-1", "HEAD", f"HEAD:./{path}", "--", path)
    changed = os.fsdecode(diff.data()).split("\0")[:-1]
    written = last_change.text_or_none()
    refusals: list[str] = []
    if changed:
        from handoff.notes import staged

        refusals, warnings, behind = staged.review(root, changed, env)
    else:
        warnings, behind = [], _commits_behind(notes, written)
    if behind >= WELL_BEHIND:
        warnings.append(f"warning: the handoff snapshot is {behind} commits behind the code. Run `handoff update`.")
    refuses = bool(refusals) or (bool(warnings) and (strict or git.flag(root, "strict")))
    for line in (*refusals, *warnings):
        print(line, file=sys.stderr)
    if refuses:
        why = "" if refusals else " in strict mode"
        print(f"handoff: commit refused{why}. Fix that, stage the notes and commit again.", file=sys.stderr)
    return 2 if refuses else 0


def _commits_behind(notes: tree.Notes, written: str | None) -> int:
    """For a commit without notes. `written` is the commit that last changed a tracked snapshot."""
    root = notes.root
    if notes.layout is None:
        return 0
    if written:
        return _code_commits(root, written)
    from handoff.notes import baseline

    recorded = baseline.load(root)
    if recorded is None or _code_commits(root, recorded.head) < WELL_BEHIND:
        return 0
    from handoff.notes import drift

    return drift.read(notes)[1].commits or 0


def _code_commits(root: str, since: str | None) -> int:
    span = f"{since}..HEAD" if since else "HEAD"
    code = (".", f":(exclude){tree.INDEX}", f":(exclude){tree.FOLDER}")
    return int(git.ask(root, "rev-list", "--count", "--no-merges", "--full-history", span, "--", *code) or 0)
