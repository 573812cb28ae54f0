"""Talking to the daemon: one JSON line each way over its private socket. Light: hooks import it."""

from __future__ import annotations

import json
import os
import sys

from handoff import __version__, config
from handoff.errors import HandoffError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

READY = "ready"
# The shortest limit of the systems that we run on is macOS's.
MAX_SOCKET_PATH = 103
# What ties a process to the git hook, terminal or agent that happens to start it.
_CALLER_VARIABLES = {
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR", "TMUX", "TMUX_PANE"),
    *("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_PROJECT_DIR", "CODEX_THREAD_ID"),
    *("HANDOFF_SESSION", "HANDOFF_BRIEFED"),
}


class NotRunning(HandoffError):
    """The daemon was given nothing."""

    def __init__(self) -> None:
        super().__init__("the daemon is not running. Run `handoff daemon start`.")


class NoAnswer(HandoffError):
    """The daemon may have carried out the request."""

    def __init__(self) -> None:
        super().__init__("the daemon did not answer. See `handoff daemon logs`, or run `handoff daemon restart`.")


def socket_path() -> str:
    return os.path.join(config.home(), "daemon.sock")


def call(method: str, /, *, timeout: float | None = 60, **params: object) -> Any:
    """The daemon's answer. Its refusal is raised as a `HandoffError`."""
    if sys.platform == "win32":
        raise NotRunning
    import socket

    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(timeout)
        try:
            connection.connect(socket_path())
        except PermissionError:
            raise HandoffError(f"{socket_path()} may not be opened from here. Run this outside the sandbox.") from None
        except OSError:
            raise NotRunning from None
        try:
            connection.sendall(json.dumps({"method": method, "params": params}).encode() + b"\n")
            with connection.makefile("rb") as answers:
                answer = json.loads(answers.readline())
        except (OSError, ValueError):
            raise NoAnswer from None
    if "error" in answer:
        error = HandoffError(answer["error"])
        error.exit_code = answer["exit_code"]
        raise error
    return answer["result"]


def status() -> dict[str, Any] | None:
    try:
        return dict(call("status", timeout=15))
    except NotRunning:
        return None


def ensure_daemon() -> dict[str, Any]:
    """The status of a running daemon. One is started if there is none, and an older one is replaced."""
    try:
        found = status()
    except NoAnswer:  # It was just ending.
        found = status()
    if found is None:
        _launch()
        return dict(call("status"))
    if _release(found["version"]) < _release(__version__) and call("restart", python=sys.executable, when_idle=True):
        return successor(found)
    return found


def successor(old: dict[str, Any]) -> dict[str, Any]:
    """The status of the daemon that follows one that is restarting."""
    import contextlib
    import time

    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with contextlib.suppress(NoAnswer):
            if (new := status()) and new["started"] != old["started"]:
                return new
        time.sleep(0.05)
    raise HandoffError("the daemon did not come back. Run `handoff daemon start` to see why.")


def daemon_command(python: str = sys.executable) -> list[str]:
    if sys.platform == "win32":
        raise HandoffError("the daemon needs Linux or macOS. On Windows, run it in WSL.")
    return [python, "-P", "-m", "handoff.daemon"]


def own_environment(environment: dict[str, str]) -> dict[str, str]:
    """For a process that outlives its caller."""
    kept = {name: value for name, value in environment.items() if name not in _CALLER_VARIABLES}
    return kept | ({"HANDOFF_HOME": config.home()} if "HANDOFF_HOME" in kept else {})


def log_folder() -> str:
    return os.path.join(config.home(), "logs")


def log_files() -> list[str]:
    """One for each day, oldest first."""
    names = os.listdir(log_folder()) if os.path.isdir(log_folder()) else []
    return [os.path.join(log_folder(), name) for name in sorted(names) if name.endswith(".jsonl")]


def recent_logs(lines: int) -> list[str]:
    from collections import deque

    found: list[str] = []
    for path in reversed(log_files()):
        if len(found) < lines:
            with open(path, encoding="utf-8", errors="replace") as file:
                found[:0] = (line.rstrip("\n") for line in deque(file, lines - len(found)))
    return found


def _launch() -> None:
    import subprocess

    # The daemon lets go of this pipe once it serves, or has said why it cannot.
    said = subprocess.run(
        [*daemon_command(), "--background"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=own_environment(dict(os.environ)),
        cwd="/",
        start_new_session=True,
    ).stdout.decode(errors="replace")
    last = (said.strip().splitlines() or ["it said nothing. Try `handoff daemon start --foreground`."])[-1]
    if last != READY and status() is None:
        raise HandoffError(f"the daemon did not start: {last.removeprefix('handoff: ')}")


def _release(version: str) -> list[int]:
    import re

    return [int(number) for number in re.findall(r"\d+", version)[:3]]
