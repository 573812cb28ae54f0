"""Running a check, and recording its result with a fingerprint of the code that it ran on."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import time
from typing import IO

from handoff.errors import HandoffError
from handoff.notes import hazards, tree
from handoff.notes.code import read_code
from handoff.notes.edit import Recorded, clean_line
from handoff.notes.record import add_check
from handoff.notes.state import FINGERPRINT_PREFIX


class NotFound(HandoffError):
    exit_code = 127


class Run:
    def __init__(self, check: str, exit_code: int, notes: str) -> None:
        self.check = check
        self.exit_code = exit_code
        self.result = f"failed (exit {exit_code})" if exit_code else "passed"
        self.notes = notes


def run_check(root: str, command: list[str], cwd: str, output: IO[bytes] | None = None) -> Run:
    """The command shares our terminal unless given `output`. Whatever would stop its recording is found first."""
    check = _as_code(root, command)
    notes = tree.open_notes(root)
    hazards.refuse_unless_editable(notes.document("validation"), notes.path_of("validation"))
    program = shutil.which(os.path.join(cwd, command[0]) if os.path.dirname(command[0]) else command[0])
    if program is None:
        raise NotFound(f"{command[0]} was not found, so nothing was recorded. For a shell line, use: -- sh -c '…'")
    before = read_code(root)
    fingerprint = before and before.fingerprint()
    started = time.monotonic()
    stdin = subprocess.DEVNULL if output else None
    code = subprocess.call([program, *command[1:]], cwd=cwd, stdin=stdin, stdout=output, stderr=output)
    remarks = [f"{time.monotonic() - started:.1f} s"]
    if (folder := os.path.relpath(cwd, root)) != ".":
        remarks.append(f"in {folder.replace(os.sep, '/')}")
    if before and (after := read_code(root)):
        # Reports and caches that the check itself left behind are not a change to the code.
        if after.fingerprint(leave_out=after.untracked - before.untracked) == fingerprint:
            fingerprint = after.fingerprint()
        remarks.append(f"{FINGERPRINT_PREFIX}{fingerprint}")
    return Run(check, 128 - code if code < 0 else code, ", ".join(remarks))


def record_run(root: str, run: Run) -> Recorded:
    return add_check(root, run.check, run.result, run.notes)


def record_not_run(root: str, command: list[str], reason: str) -> Recorded:
    return add_check(root, _as_code(root, command) if command else "checks", "not run", clean_line(root, reason))


def _as_code(root: str, command: list[str]) -> str:
    line = clean_line(root, shlex.join(command), "the command")
    ticks = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{ticks} {line} {ticks}" if len(ticks) > 1 else f"`{line}`"
