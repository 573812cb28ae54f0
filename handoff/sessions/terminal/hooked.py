"""An agent that is typed to: Claude Code, which has our hooks, and Trae, which may have none."""

import os
import re
import time
from dataclasses import dataclass

from handoff.agents.driver import Emit
from handoff.agents.events import Answer, Conversation, Failed, Finished, Message, failure
from handoff.sessions.records import Reason
from handoff.sessions.terminal import dialects, keyboard
from handoff.sessions.terminal.pane import Pane, View
from handoff.sessions.terminal.permissions import Permissions
from handoff.sessions.terminal.spool import HookEvent, Spool, Status

# How long an agent must be at rest before its turn counts as over, by what we have heard.
SURE_SECONDS = 0.5  # It shows that it was interrupted.
SCREEN_SECONDS = 1.5  # The screen is all that we have.
SILENT_SECONDS = 5.0  # A hook that says why may still be on its way.
_MENTION = re.compile(r"(?<![^\s。、？！])@(\S+)")


@dataclass
class Turn:
    since: float
    heard: bool = False  # A hook has told of it.
    outcome: Finished | Failed | None = None
    interrupted: bool = False
    resting_since: float | None = None


class Hooked:
    def __init__(self, pane: Pane, cwd: str, folder: str, emit: Emit, turn_since: float | None) -> None:
        self._pane, self._cwd, self._emit = pane, cwd, emit
        self._spool = Spool(folder)
        self.permissions = Permissions(emit)
        self._turn = Turn(turn_since) if turn_since else None
        self._status: Status | None = None
        self._used = False

    @property
    def in_turn(self) -> bool:
        return self._turn is not None

    @property
    def reports_prompts(self) -> bool:
        return self._pane.dialect is dialects.CLAUDE and self._spool.hooked

    async def look(self, view: View) -> float | None:
        # The status first: once it says idle, the Stop hook has left its event.
        self._status = self._spool.status((await self._pane.find()).pid) if self.reports_prompts else None
        for event in self._spool.news():
            self._hear(event)
        state = view.reading.state
        at_dialog = state not in ("idle", "draft", "running")
        self.permissions.review(self._status.status == "waiting" if self._status else at_dialog)
        if self._turn is None and state == "running" and not self._spool.hooked:
            self._turn = Turn(time.time())
        if self._turn and (outcome := self._judge(self._turn, view)):
            self._end(outcome)
        if self._turn is None:
            self._spool.forget()
        if self.permissions.unshown or (self._turn and (self._turn.outcome or self._turn.resting_since)):
            return 0.05 if self._turn is None or time.time() - self._turn.since < 3 else 0.3
        return 0.5 if state == "running" and self._turn else 1.0 if self._turn and not at_dialog else None

    def obstacle(self, view: View) -> Reason | None:
        if self.permissions.waiting or (self._status and self._status.status == "waiting"):
            return "dialog"
        return keyboard.obstacle(view.reading) or ("busy" if self._turn else None)

    async def needs_brief(self) -> bool:
        return not self._used and not self.reports_prompts

    def has_obeyed(self, command: str, before: View, now: View) -> bool:
        return True  # A prompt is typed behind the command.

    async def send(self, message: Message) -> None:
        await keyboard.enter_prompt(self._pane, _MENTION.sub(self._disarm, message.with_paths()))
        self._turn = self._turn or Turn(time.time())

    def answer(self, prompt_id: str, answer: Answer) -> bool:
        return self.permissions.answer(prompt_id, answer)

    async def interrupt(self) -> None:
        before = (await self._pane.view()).reading
        if self._turn is None or (before.state in ("idle", "draft") and not self._busy):
            return
        self._turn.interrupted, self._turn.outcome = True, None
        await self._pane.press("esc")
        after = await self._pane.view_when(lambda view: view.reading.state in ("idle", "draft"), 2)
        # Claude Code puts a prompt that got no answer yet back in the input line, where it would block the queue.
        if not before.draft and after.reading.state == "draft" and self._pane.dialect is dialects.CLAUDE:
            await self._pane.press("ctrl-c")

    async def close(self) -> None:
        """The hooks find the next daemon by themselves."""

    @property
    def _busy(self) -> bool:
        return self._status is not None and self._status.status in ("busy", "waiting")

    def _disarm(self, mention: re.Match[str]) -> str:
        """`@path` would hand the model any file, with no approval. `@property` is left as it is."""
        word = mention[1]
        names = {word, re.sub(r"\W+$", "", word[:300], flags=re.ASCII)} - {""}
        is_path = re.search(r"[/~\"':#]", word) or any(os.path.lexists(os.path.join(self._cwd, n)) for n in names)
        return f"\\{mention[0]}" if is_path else mention[0]

    def _hear(self, event: HookEvent) -> None:
        if event.conversation:
            self._emit(Conversation(event.conversation))
        if event.call:
            self.permissions.call_ended(event.call, event.at)
        if event.name == "UserPromptSubmit" and self._turn and self._turn.outcome:
            self._end(self._turn.outcome)  # What was typed ahead begins at once.
        if event.name in ("UserPromptSubmit", "Stop", "StopFailure"):
            self._turn = Turn(event.at, heard=True, interrupted=bool(self._turn and self._turn.interrupted))
            if event.name != "UserPromptSubmit":
                self._turn.outcome = Finished(event.text) if event.name == "Stop" else failure(event.text)

    def _judge(self, turn: Turn, view: View) -> Finished | Failed | None:
        """How the turn ended, if it has."""
        at_input = view.reading.state in ("idle", "draft")
        if self._status and self._status.status == "waiting":
            turn.outcome = None  # Another Stop hook has made it go on.
        if turn.outcome and self._status and not self._busy:
            return turn.outcome
        # Work in the background can keep the status busy after the turn.
        resting = at_input if turn.outcome or self._status is None else not self._busy
        if not resting:
            turn.resting_since = None
            return None
        turn.resting_since = turn.resting_since or time.monotonic()
        rested = time.monotonic() - turn.resting_since
        if not self.reports_prompts:
            return (turn.outcome or Finished(interrupted=turn.interrupted)) if rested > SCREEN_SECONDS else None
        if turn.outcome:
            return turn.outcome if rested > (SILENT_SECONDS if self._status else SCREEN_SECONDS) else None
        last_lines = [line for line in view.text.split("\n") if line][-7:]
        sure = turn.interrupted or (turn.heard and any("Interrupted" in line for line in last_lines))
        if rested < (SURE_SECONDS if sure else SILENT_SECONDS):
            return None
        if turn.heard or sure:
            return Finished(interrupted=True)
        return Failed("the agent did not take the message. Look at the terminal.")

    def _end(self, outcome: Finished | Failed) -> None:
        self._turn, self._used = None, True
        self._emit(outcome)
