"""One sender at a time. The system frees the lock of one that is killed."""

import os

from filelock import BaseFileLock, FileLock, Timeout

from handoff import config


def try_acquire() -> BaseFileLock | None:
    lock = FileLock(os.path.join(config.private_dir(), "sender.lock"), blocking=False)
    try:
        lock.acquire()
    except Timeout:
        return None
    return lock
