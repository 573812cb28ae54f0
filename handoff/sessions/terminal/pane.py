"""The pane in which one session's agent runs."""

import asyncio
import time
from collections.abc import Callable
from typing import NamedTuple

from handoff.sessions.records import KEYS
from handoff.sessions.terminal import screen, tmux
from handoff.sessions.terminal.dialects import Dialect
from handoff.sessions.terminal.screen import Reading

REDRAW_SECONDS = 8.0


class View(NamedTuple):
    text: str
    reading: Reading
    title: str


class Pane:
    """A pane is known by the session's id in its start command: tmux uses its own ids again after a restart."""

    def __init__(self, session_id: str, dialect: Dialect) -> None:
        self._session_id, self.dialect = session_id, dialect
        self._listed: tmux.Listed | None = None
        self._last: tuple[str, View] | None = None

    def among(self, panes: list[tmux.Listed]) -> tmux.Listed | None:
        return next((each for each in panes if self._session_id in each.command), None)

    async def find(self) -> tmux.Listed:
        self._listed = self._listed or self.among(await tmux.panes())
        if self._listed is None:
            raise tmux.Gone
        return self._listed

    async def view(self) -> View:
        """Raises `tmux.Gone` once the agent has exited."""
        captured = await self._capture("-e")
        if self._last is None or self._last[0] != captured:
            title, _, shown = captured.partition("\n")
            self._last = captured, View(screen.plain(shown), screen.read(shown, self.dialect), title)
        return self._last[1]

    async def view_when(self, settled: Callable[[View], object], seconds: float = REDRAW_SECONDS) -> View:
        """The first view that is `settled`, or the last one before time runs out."""
        deadline = time.monotonic() + seconds
        while not settled(view := await self.view()) and time.monotonic() < deadline:
            await asyncio.sleep(0.03)
        return view

    async def tail(self, lines: int) -> str:
        shown = (await self._capture("-J", "-S", str(-lines))).partition("\n")[2]
        return screen.last_lines(shown, lines)

    async def press(self, key: str) -> None:
        pane = (await self.find()).pane
        # A pane that was left scrolled back would take the key as a command to tmux.
        await tmux.run(["copy-mode", "-q", "-t", pane], ["send-keys", "-t", pane, KEYS[key]])

    async def paste(self, text: str, *, as_keys: bool = False) -> None:
        pane, buffer = (await self.find()).pane, f"handoff-{self._session_id}"
        paste = ["paste-buffer", "-d", "-r", *([] if as_keys else ["-p"]), "-b", buffer, "-t", pane]
        await tmux.run(["load-buffer", "-b", buffer, "-"], paste, stdin=text.encode(errors="replace"))

    async def _capture(self, *options: str) -> str:
        """The title, and below it the screen."""
        pane = (await self.find()).pane
        about = ["display-message", "-p", "-t", pane, "#{pane_dead} #{pane_start_command}\n#{pane_title}"]
        identity, _, rest = (await tmux.run(about, ["capture-pane", "-p", *options, "-t", pane])).partition("\n")
        if not identity.startswith("0 ") or self._session_id not in identity:
            raise tmux.Gone
        return rest
