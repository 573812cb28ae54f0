"""Our own tmux server, on a socket in the user's folder. Text goes to it on stdin, and never as an argument."""

import asyncio
import os
import shutil
import sys
from typing import NamedTuple

from handoff import config, waiting
from handoff.errors import HandoffError

TIMEOUT_SECONDS = 20
_NOT_THERE = ("no server running", "No such file", "Connection refused", "can't find", "no current", "server exited")


class Gone(HandoffError):
    def __init__(self) -> None:
        super().__init__("the agent has exited. Start another with `handoff session start`.")


class Listed(NamedTuple):
    pane: str
    pid: int
    activity: int  # The second of its last output.
    command: str


def command() -> list[str]:
    program = shutil.which("tmux")
    if program is None:
        how = "brew install tmux" if sys.platform == "darwin" else "sudo apt install tmux"
        raise HandoffError(f"tmux was not found. Install it with your package manager, as in `{how}`.")
    return [program, "-u", "-S", os.path.join(config.home(), "tmux.sock")]


async def run(*commands: list[str], stdin: bytes = b"", env: dict[str, str] | None = None) -> str:
    """Run the commands in one go, up to the first that fails."""
    words = [word for each in commands for word in (";", *each)][1:]
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            code, out, err = await waiting.program([*command(), *words], env, stdin)
    except TimeoutError:
        raise HandoffError("tmux does not answer. See whether `handoff session attach` works.") from None
    if code == 0:
        return out
    said = " ".join(err.split())
    raise Gone if any(words in said for words in _NOT_THERE) else HandoffError(f"tmux failed: {said}")


async def panes() -> list[Listed]:
    """Those whose program lives."""
    columns = "#{pane_dead} #{pane_id} #{pane_pid} #{window_activity} #{pane_start_command}"
    try:
        listing = await run(["list-panes", "-a", "-F", columns])
    except Gone:
        return []
    rows = (line.split(" ", 4) for line in listing.split("\n") if line.startswith("0 "))
    return [Listed(pane, int(pid), int(activity), started_with) for _, pane, pid, activity, started_with in rows]


def attach_command(name: str) -> tuple[list[str], dict[str, str]]:
    """How to enter a session from this terminal, and the environment to do it in."""
    ours = command()
    if os.environ.get("TMUX", "").rsplit(",", 2)[0] == ours[-1]:
        return [*ours, "switch-client", "-t", f"={name}"], dict(os.environ)
    # Inside another tmux, ours nests.
    return [*ours, "attach-session", "-t", f"={name}"], {k: v for k, v in os.environ.items() if k != "TMUX"}
