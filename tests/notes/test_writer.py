"""Crashes, full disks and other writers."""

import errno
import itertools
import os
import re
import shutil
import subprocess
import sys

import pytest

from handoff import files
from handoff.notes import tree
from handoff.notes.maintain import maintain
from tests.support.diary import bootstrap
from tests.support.notes import archived, case, contents, note_lines, read
from tests.support.shell import HANDOFF, handoff, run, write

# Dies just before its Nth step that changes the disk.
KILLED = """
import itertools, os, sys
from handoff.notes.maintain import maintain
steps = itertools.count()
def mortal(call):
    return lambda *arguments: os._exit(9) if next(steps) == int(sys.argv[1]) else call(*arguments)
os.fsync, os.replace, os.unlink = map(mortal, (os.fsync, os.replace, os.unlink))
maintain(".", compact=True)
"""
CASES = {"work-log": "log-newest-first", "validation": "validation-split-table", "snapshot": "snapshot-chinese"}


@pytest.fixture
def overfull(fresh):
    for kind, name in CASES.items():
        write(fresh, tree.PATHS[kind], case(name))
    return fresh


def assert_finished(root):
    """Every record is there once, every chunk is listed once, and no draft is left."""
    everything = "".join(read(root, kind) for kind in CASES) + archived(root)
    records = re.findall(r"finished step \d+|\| run \d+|观察 \S+", everything)
    assert len(records) == len(set(records)) == 36 + 220 + 200
    chunks = sorted(os.listdir(root / tree.ARCHIVE_FOLDER))
    assert len(chunks) == 3 and sorted(re.findall(r"\]\(archive/(.*?)\)", read(root, "archive"))) == chunks
    assert not [path for path in contents(root) if path.endswith(files.DRAFT_SUFFIX)]


def test_killed_at_any_step_nothing_is_lost_and_the_next_run_finishes(overfull, tmp_path):
    before = note_lines(overfull)
    for step in itertools.count():
        root = shutil.copytree(overfull, tmp_path / str(step))
        if run(root, sys.executable, "-c", KILLED, step, code=None).returncode == 0:
            break
        assert not before - note_lines(root)
        maintain(str(root), compact=True)
        assert_finished(root)
    assert step > 12


def test_a_disk_that_fills_at_any_step_loses_nothing(overfull, tmp_path, monkeypatch):
    before = note_lines(overfull)
    for step in range(8):
        root, writes = shutil.copytree(overfull, tmp_path / str(step)), itertools.count()

        def fsync(_, writes=writes, step=step):
            if next(writes) >= step:
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
            patch.setattr(os, "fsync", fsync)
            maintain(str(root), compact=True)
        assert not before - note_lines(root)
        maintain(str(root), compact=True)
        assert_finished(root)


def test_a_write_that_the_system_refuses_is_one_line(overfull):
    before = contents(overfull)
    said = run(overfull, "sh", "-c", f"ulimit -f 4; exec {HANDOFF} maintain --rotate", code=1).stderr
    assert said.count("\n") == 1 and "File too large" in said and contents(overfull) == before


def test_runs_at_once_archive_each_record_once(overfull):
    command = [HANDOFF, "maintain", "--compact-if-needed"]
    runs = [subprocess.Popen(command, cwd=overfull, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [each.wait() for each in runs] == [0] * 4
    assert_finished(overfull)


@pytest.mark.parametrize("how", ["append", "rewrite"])
def test_an_outside_edit_at_any_step_survives(overfull, tmp_path, monkeypatch, how):
    for step in range(8):
        root, writes = shutil.copytree(overfull, tmp_path / str(step)), itertools.count()

        def fsync(_, log=root / tree.PATHS["work-log"], writes=writes, step=step):
            if next(writes) != step:
                return
            if how == "rewrite":
                log.write_text(log.read_text().replace("# Current Work Log", "# Current Work Log\n\nfrom outside"))
            else:
                with log.open("a") as file:
                    file.write("- from outside\n")

        monkeypatch.setattr(os, "fsync", fsync)
        maintain(str(root), compact=True)
        assert read(root, "work-log").count("from outside") == 1
        assert_finished(root)


@pytest.mark.parametrize("layout", ["multi", "single"])
def test_twenty_writers_lose_nothing(repo, layout):
    bootstrap(repo, layout)
    commands = [["log"], ["task", "add"], ["update", "--add", "--next"], ["decide", "--reason", "why"], ["risk", "add"]]
    runs = [
        subprocess.Popen([HANDOFF, *commands[n % 5], f"writer_{n}"], cwd=repo, stdout=subprocess.DEVNULL)
        for n in range(20)
    ]
    assert [each.wait() for each in runs] == [0] * 20
    found = re.findall(rb"writer_(\d+)", b"".join(note_lines(repo).elements()))
    assert sorted(map(int, found)) == list(range(20))
    handoff(repo, "maintain", "--strict")
