"""Events on their way to the outbox, a file each, so that recording one never waits for a lock. Light."""

from __future__ import annotations

import os
import sys
import time

from handoff import config, files

SPOOL = "spool"
_REPOSITORIES = "repositories"
_STRANDED = "handoff-spool"


def submit(event: dict[str, object], git_dir: str | None = None) -> str:
    """Record the event durably, see that a sender runs, and return the event's name."""
    import json

    name, data = f"{time.time_ns():020d}-{os.urandom(4).hex()}", json.dumps(event).encode()
    stranded = git_dir and os.path.join(git_dir, _STRANDED)
    try:
        folder = config.private_dir(SPOOL)
        for earlier in names(stranded) if stranded else ():
            _move(f"{stranded}/{earlier}", os.path.join(folder, earlier))
        files.write_atomic(os.path.join(folder, name), data, 0o600)
    except OSError:
        if not stranded:
            raise
        # An agent's sandbox may allow a commit and not the home folder. The next event from outside brings it along.
        files.write_atomic(os.path.join(stranded, name), data, 0o600)
    else:
        start_sender()
    return name


def names(folder: str | None = None) -> list[str]:
    """Oldest first."""
    try:
        return sorted(name for name in os.listdir(folder or os.path.join(config.home(), SPOOL)) if name[0] != ".")
    except (FileNotFoundError, NotADirectoryError):
        return []


def start_sender() -> None:
    """It shares no pipe, terminal or folder with us, so nothing waits for it. It ends at once if another runs."""
    import subprocess

    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    subprocess.Popen(
        [sys.executable, "-P", "-m", "handoff.notify"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=config.home(),
        env=environment | {"HANDOFF_HOME": config.home()},
        start_new_session=True,
        creationflags=flags,
    )


def remember(root: str) -> None:
    """Git cannot list the repositories that have `handoff.watch`, so the daemon looks at those noted here."""
    import contextlib
    import zlib

    data = os.fsencode(os.path.realpath(root))
    name = f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"
    with contextlib.suppress(OSError):
        if not os.path.exists(os.path.join(config.home(), _REPOSITORIES, name)):
            files.write_atomic(os.path.join(config.private_dir(_REPOSITORIES), name), data)


def remembered() -> list[str]:
    folder = os.path.join(config.home(), _REPOSITORIES)
    roots = (os.fsdecode(files.read_bytes(os.path.join(folder, name)) or b"") for name in names(folder))
    return list(filter(os.path.isdir, roots))


def _move(source: str, target: str) -> None:
    if data := files.read_bytes(source):
        files.write_atomic(target, data, 0o600)
        os.unlink(source)
