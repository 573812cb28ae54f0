"""One daemon for each user folder. The lock says whether it lives, and only then is its pid believed."""

import contextlib
import os
import signal
import time
from collections.abc import Iterator

from filelock import FileLock, Timeout

from handoff import config, control, files
from handoff.errors import HandoffError

STOP_SECONDS = 30


@contextlib.contextmanager
def claim() -> Iterator[None]:
    if len(os.fsencode(control.socket_path())) > control.MAX_SOCKET_PATH:
        raise HandoffError(f"{config.home()} is too long a path for a socket. Set HANDOFF_HOME to a shorter one.")
    lock, deadline = _lock(), time.monotonic() + STOP_SECONDS
    # The holder may be on its way in or out.
    while not _acquire(lock, 0.1):
        with contextlib.suppress(control.NoAnswer):
            if running := control.status():
                raise HandoffError(f"the daemon is running already (pid {running['pid']}). Stop it first.")
        if time.monotonic() > deadline:
            raise control.NoAnswer
    try:
        files.write_atomic(_pid_path(), str(os.getpid()).encode())
        yield
    finally:
        for path in (_pid_path(), control.socket_path()):
            with contextlib.suppress(FileNotFoundError):
                os.unlink(path)
        lock.release()


def stop() -> bool:
    """End the daemon, even one that hangs. False if there was none."""
    lock = _lock()
    try:
        if _acquire(lock, 0):
            return False
        for number in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(ProcessLookupError):
                if pid := files.read_text(_pid_path()):
                    os.kill(int(pid), number)
            if _acquire(lock, STOP_SECONDS):
                return True
        raise HandoffError(f"the daemon does not end. Kill the process named in {_pid_path()}.")
    finally:
        lock.release()


def _lock() -> FileLock:
    return FileLock(os.path.join(config.private_dir(), "daemon.lock"))


def _acquire(lock: FileLock, seconds: float) -> bool:
    try:
        lock.acquire(timeout=seconds, poll_interval=0.02)
    except Timeout:
        return False
    return True


def _pid_path() -> str:
    return os.path.join(config.home(), "daemon.pid")
