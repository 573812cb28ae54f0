"""The pre-commit hook, the merge driver, checkpoints and sync."""

import shutil
from datetime import timedelta

from benchmarks.measure import PYTHON_JSON, Command, Row, against, medians
from handoff.notes import tree
from tests.support.diary import START, act, project
from tests.support.shell import HANDOFF, commit, git, init_repo, write

FLOOR = "`import json`"
LINE = "- Changed src/module_{0}.py so that request {0} is retried, and ran the tests for it again.\n"


def log(first, last, who, size):
    """Entries `first` to `last`, newest first, each of about `size` bytes."""
    entries = []
    for number in reversed(range(first, last)):
        author = who if number >= 25 else "base"
        points = (LINE.format(f"{author}_{number}_{n}") for n in range(size // 106))
        entries.append(f"\n## {START + timedelta(hours=number):%Y-%m-%d %H:%M}\n\n{''.join(points)}")
    return "# Current Work Log\n\nNewest first.\n" + "".join(entries)


def table(first, last, who, size):
    rows = []
    for number in reversed(range(first, last)):
        name = f"{who if number >= 170 else 'base'}_{number}"
        rows.append(f"| {START + timedelta(hours=number):%Y-%m-%d} | pytest {name} | passed | {'x' * (size - 45)} |\n")
    return "# Validation History\n\n| Date | Command/Check | Result | Notes |\n| --- | --- | --- | --- |\n" + "".join(
        rows
    )


def merging(root, kind, base, ours, theirs):
    for name, text in (("base", base), ("ours.kept", ours), ("theirs", theirs)):
        write(root, name, text)
    argv = [HANDOFF, "merge-driver", "base", "ours", "theirs", "7", tree.PATHS[kind]]
    return Command(argv, root, before=lambda: shutil.copy(root / "ours.kept", root / "ours"))


def with_history(root, ignored):
    project(init_repo(root), ignored=ignored)
    for number in range(10):
        commit(root, files={f"src/{number}.py": "x"})
    write(root, "src/new.py", "x")
    git(root, "add", "-A")
    return root


def run(scratch):
    tracked, ignored = with_history(scratch / "tracked", False), with_history(scratch / "ignored", True)
    for name, root in (("tracked", tracked), ("ignored", ignored)):
        hook = Command([root / ".git/hooks/pre-commit"], root)
        yield against(f"pre-commit hook, no notes staged, {name} notes", hook, PYTHON_JSON, FLOOR, 1.7)
    write(tracked, tree.PATHS["work-log"], log(0, 30, "ours", 2200))
    git(tracked, "add", "-A")
    hook = Command([tracked / ".git/hooks/pre-commit"], tracked)
    yield against("pre-commit hook, a 64 KB log staged", hook, PYTHON_JSON, FLOOR)

    logs = log(0, 25, "", 2200), log(0, 30, "ours", 2200), log(2, 32, "theirs", 2200)
    yield against("Merge two 64 KB logs", merging(tracked, "work-log", *logs), PYTHON_JSON, FLOOR, 3)
    tables = table(0, 170, "", 325), table(0, 200, "ours", 325), table(20, 220, "theirs", 325)
    yield against("Merge two 64 KB tables", merging(tracked, "validation", *tables), PYTHON_JSON, FLOOR, 3)
    tables = table(0, 170, "", 325), table(0, 20_000, "ours", 325), table(20, 20_020, "theirs", 325)
    yield Row("Merge two 6.5 MB tables", medians(merging(tracked, "validation", *tables), runs=3)[0])

    git(scratch, "init", "-q", "--bare", "remote.git")
    git(ignored, "remote", "add", "origin", scratch / "remote.git")
    push = Command([HANDOFF, "sync", "push"], ignored, before=lambda: act(ignored, "log", "x", START))
    yield Row("`sync push` of one entry to a local remote", medians(push, runs=7)[0])
    restore = Command([HANDOFF, "sync", "restore"], ignored, before=lambda: git(ignored, "clean", "-fdxq"))
    yield Row("`sync restore` after `git clean`", medians(restore, runs=7)[0])
