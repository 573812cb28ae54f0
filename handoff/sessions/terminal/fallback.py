"""A screen that waits when the agent has not said why gets buttons if it can be read, and else manual control."""

import os
import time
from collections.abc import Callable

from handoff.agents.events import Prompt, PromptResolved
from handoff.sessions.records import Manual, ManualOver, News, Screen
from handoff.sessions.terminal import keyboard
from handoff.sessions.terminal.screen import Reading

STEADY_SECONDS = 0.4  # A dialog takes no keys in its first instant.
PATIENCE_SECONDS = 3.0
_PREFIX = "screen-"


def fingerprint_of(prompt_id: str) -> str | None:
    """That of the dialog which this prompt was read from, if it was."""
    return prompt_id.split("-")[1] if prompt_id.startswith(_PREFIX) else None


class Fallback:
    def __init__(self, agent: str, tell: Callable[[News], None], prompts: dict[str, Prompt]) -> None:
        self._agent, self._tell, self._prompts = agent, tell, prompts
        self._fingerprint, self._since = "", 0.0
        self._manual = False

    def restart_clock(self) -> None:
        self._fingerprint = ""

    def look(self, reading: Reading, screen: Screen, agent_reports: bool) -> float | None:
        """Returns how soon to look again, if the screen has yet to prove steady."""
        reported = any(fingerprint_of(each) is None for each in self._prompts)
        for prompt_id in list(self._prompts):
            if (read_from := fingerprint_of(prompt_id)) and (reported or read_from != reading.fingerprint):
                self._tell(PromptResolved(prompt_id))
        if reported or reading.fingerprint != self._fingerprint:
            self._fingerprint, self._since = reading.fingerprint, time.monotonic()
        stuck = reading.state in ("input", "unknown") and bool(screen.text) and not reported
        if self._manual and not stuck:
            self._manual = False
            self._tell(ManualOver())
        if self._prompts or self._manual or not (stuck or reading.dialog):
            return None
        patience = PATIENCE_SECONDS if stuck or agent_reports else STEADY_SECONDS
        if (left := self._since + patience - time.monotonic()) > 0:
            return left
        if stuck:
            self._manual = True
            self._tell(Manual(screen))
        else:
            prompt_id = f"{_PREFIX}{reading.fingerprint}-{os.urandom(3).hex()}"
            self._tell(keyboard.as_prompt(prompt_id, reading, self._agent))
        return None
