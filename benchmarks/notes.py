"""`maintain`, and the agent hook."""

import json
import shutil
import subprocess

from benchmarks.measure import EMPTY_TYPER, PYTHON_JSON, PYTHON_PASS, Command, Row, against, medians
from handoff.notes import tree
from tests.support import notes
from tests.support.shell import HANDOFF, commit, git, handoff, init_repo, write


def hook(root, name, **fields):
    event = {"session_id": "one", "cwd": str(root), "hook_event_name": name, **fields}
    return Command([HANDOFF, "hook", "agent"], root, json.dumps(event))


def compacting(scratch, megabytes):
    """The log, the validation table and the finished backlog items are a third of the size each."""
    original, root = init_repo(scratch / f"original{megabytes}"), scratch / f"copy{megabytes}"
    handoff(original, "bootstrap")
    for kind, grow in (("work-log", notes.work_log), ("validation", notes.validation), ("backlog", notes.backlog)):
        write(original, tree.PATHS[kind], grow(int(megabytes * 1e6 / 3 / (len(grow(1000).encode()) / 1000))))

    def afresh():
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(original, root)

    return Command([HANDOFF, "maintain", "--compact-if-needed"], root, before=afresh)


def add_history(root, files, commits):
    """The files come in the first commit, and each later one changes one of them."""
    lines = []
    for number in range(commits):
        lines.append(
            f"commit refs/heads/main\ncommitter T <t@example.com> {1_700_000_000 + number} +0000\ndata 4\nwork"
        )
        lines += ["from refs/heads/main^0"] * (number == 0)
        for each in [number] if number else range(files):
            lines.append(f"M 644 inline code/{each % 250}/{each}.py\ndata 8\n{commits + number:08d}")
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input="\n".join(lines).encode() + b"\n", check=True)
    git(root, "reset", "-q", "--hard")
    git(root, "status")


def run(scratch):
    fresh = init_repo(scratch / "fresh")
    handoff(fresh, "bootstrap")
    check = Command([HANDOFF, "maintain", "--check"], fresh)
    yield against("`maintain --check`, fresh notes", check, EMPTY_TYPER, "an empty typer command", 1.3)
    yield against("`maintain --compact-if-needed`, 8 MB", *(compacting(scratch, n) for n in (8, 0.8)), "0.8 MB", 4, 7)

    lab = notes.lab(init_repo(scratch / "lab"))
    commit(lab)
    silent = hook(lab, "UserPromptSubmit", prompt="Fix the failing test in the importer")
    yield against("UserPromptSubmit, silent", silent, PYTHON_PASS, "`pass`", 1.3, runs=61)
    start = hook(lab, "SessionStart", source="startup")
    yield against("SessionStart, 265 KB of notes", start, PYTHON_JSON, "`import json`", 2.3, runs=41)
    yield against("Stop", hook(lab, "Stop"), PYTHON_JSON, "`import json`")
    size = sum((lab / path).stat().st_size for path in tree.note_paths(str(lab)))
    brief = len(handoff(lab, "resume").stdout.encode())
    yield Row("The brief", brief, "bytes", size, "the notes")

    add_history(lab, 50_000, 10_000)
    for name in ("10,000 commits behind", "up to date", "500 commits behind"):
        if name.startswith("500"):
            add_history(lab, 1, 500)
        ours, floor = medians(start, Command(["git", "status"], lab), runs=11)
        yield Row(f"SessionStart less `git status`, 50,000 files, notes {name}", ours - floor, goal=100)
        handoff(lab, "update", "--status", name)
        commit(lab)
