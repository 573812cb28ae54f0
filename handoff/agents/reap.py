"""Ending an agent and everything that it started. Also a program, for when the agent's parent has died."""

import contextlib
import os
import signal
import sys
import time

import psutil

GRACE_SECONDS = 3


def end_tree(pid: int) -> None:
    """`pid` leads a process group. Shell commands get groups of their own, so they are found by descent."""
    tree: list[psutil.Process] = []
    with contextlib.suppress(psutil.Error):
        leader = psutil.Process(pid)
        tree = [leader, *leader.children(recursive=True)]
    for number in (signal.SIGTERM, signal.SIGKILL):
        for process in tree:
            with contextlib.suppress(psutil.Error):
                process.send_signal(number)
        deadline = time.monotonic() + GRACE_SECONDS
        while any(map(_alive, tree)) and time.monotonic() < deadline:
            time.sleep(0.01)
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def _alive(process: psutil.Process) -> bool:
    # Not `wait`, which would take the exit code away from asyncio.
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


if __name__ == "__main__":
    end_tree(int(sys.argv[1]))
