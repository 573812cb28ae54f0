"""Typing for somebody who cannot see the screen. Each step is checked before the next, and Enter comes last."""

import re
import unicodedata
from collections.abc import Callable

from handoff.agents.events import Answer, Option, Prompt, Question
from handoff.errors import HandoffError
from handoff.sessions.records import Reason
from handoff.sessions.terminal.pane import Pane, View
from handoff.sessions.terminal.screen import Dialog, Reading
from handoff.sessions.wording import printable
from handoff.sessions.worker import NotNow

_FOLDED = re.compile(r"\[(?:Pasted|Image|\.\.\.Truncated)[^\]]*\]")
_OBSTACLES: dict[str, Reason] = {"draft": "draft", "running": "busy", "unknown": "unknown"}


class Moved(Exception):
    """The screen is not what the last step should have left."""


def obstacle(reading: Reading) -> Reason | None:
    return None if reading.state == "idle" else _OBSTACLES.get(reading.state, "dialog")


async def enter_prompt(pane: Pane, text: str) -> None:
    """Raises `NotNow` if nothing was typed, and `HandoffError` if the text was typed and not sent."""
    text = printable(text) if pane.dialect.pastes_lines else one_line(text)
    if reason := obstacle((await pane.view()).reading):
        raise NotNow(reason)
    # Without the space, Enter would pick a completion after `@name` or `/name`, and break the line after `\`.
    await pane.paste(f"{text.strip()} ")
    view = await pane.view_when(lambda view: _is_draft_of(view.reading, text))
    if not _is_draft_of(view.reading, text):
        raise HandoffError("the screen changed while the message was typed, so it was not sent. Look at the terminal.")
    await pane.press("enter")
    await pane.view_when(lambda after: after.reading.draft != view.reading.draft)


def one_line(text: str) -> str:
    return re.sub(r"[\n\t]", " ", printable(text))


def as_prompt(prompt_id: str, reading: Reading, agent: str) -> Prompt:
    """Any dialog but the model's own question may grant something, so it is an approval, with its own choices."""
    assert reading.dialog
    dialog = reading.dialog
    lines = dialog.context.split("\n")
    asked = next((line for line in reversed(lines) if line.endswith(("?", "？"))), lines[0]).strip()
    options = tuple(Option(choice.label, choice.description) for choice in dialog.choices if not choice.editor)
    question = Question(asked, "", options, dialog.multiple, free_text=len(options) < len(dialog.choices))
    is_question = reading.state == "question"
    return Prompt(prompt_id, "question" if is_question else "approval", agent, dialog.context, questions=(question,))


async def answer_dialog(pane: Pane, fingerprint: str, answer: Answer) -> bool:
    """False if the dialog is not, or does not stay, the one with this fingerprint."""
    reading = (await pane.view()).reading
    if reading.dialog is None or reading.fingerprint != fingerprint:
        return False
    try:
        await _Form(pane, reading.dialog).fill(answer)
    except Moved:
        return False
    await pane.view_when(lambda view: view.reading.fingerprint != fingerprint, 2)
    return True


class _Form:
    def __init__(self, pane: Pane, dialog: Dialog) -> None:
        self._pane, self._first, self._now = pane, dialog, dialog
        self._editor = next((index for index, choice in enumerate(dialog.choices) if choice.editor), None)

    async def fill(self, answer: Answer) -> None:
        labels = [choice.label for choice in self._first.choices]
        given = answer.choices[0] if answer.allow and answer.choices else ()
        chosen = [labels.index(each) for each in given if each in labels]
        typed = one_line(", ".join(each for each in given if each not in labels)).strip()
        if not given:  # A bare yes or no. The first yes is the narrowest.
            word = r"Yes\b" if answer.allow else r"No\b"
            chosen = [index for index, label in enumerate(labels) if re.match(word, label)][:1]
            if not answer.allow and (not chosen or self._first.multiple):
                await self._pane.press("esc")
                return
        count = len(chosen) + bool(typed)
        if not count or (typed and self._editor is None) or (count > 1 and not self._first.multiple):
            raise HandoffError(f"that does not answer this dialog. Choose from: {'; '.join(labels)}.")
        if self._first.multiple:
            await self._tick(chosen)
        elif chosen:
            await self._go_to(chosen[0])
        if typed:
            await self._write(typed)
        if self._first.submit_row:
            await self._go_to(len(labels))
        await self._pane.press("enter")

    async def _tick(self, chosen: list[int]) -> None:
        for index in range(len(self._first.choices)):
            if self._now.choices[index].ticked != (index in chosen):
                await self._toggle(index)

    async def _toggle(self, index: int) -> None:
        await self._go_to(index)
        before = self._now.choices[index].ticked
        await self._step("space", lambda dialog: dialog.choices[index].ticked != before)

    async def _write(self, text: str) -> None:
        assert self._editor is not None
        await self._go_to(self._editor)
        if self._pane.dialect.editor_key:
            await self._pane.press(self._pane.dialect.editor_key)
        before = (await self._pane.view()).text
        await self._pane.paste(text)

        def written(view: View) -> bool:
            # An open editor can make the dialog unreadable, so it is known by its words alone.
            shown = _letters(view.text)
            return view.text != before and _letters(self._first.context) in shown and _letters(text)[-20:] in shown

        view = await self._pane.view_when(written)
        if not written(view) or view.reading.state in ("idle", "draft", "running"):
            raise Moved

    async def _go_to(self, index: int) -> None:
        while self._now.cursor != index:
            await self._move(1 if index > self._now.cursor else -1)

    async def _move(self, by: int) -> None:
        target = self._now.cursor + by
        await self._step("down" if by > 0 else "up", lambda dialog: dialog.cursor == target)

    async def _step(self, key: str, done: Callable[[Dialog], bool]) -> None:
        def reached(view: View) -> bool:
            dialog = view.reading.dialog
            return dialog is not None and self._words(dialog) == self._words(self._first) and done(dialog)

        await self._pane.press(key)
        view = await self._pane.view_when(reached)
        if view.reading.dialog is None or not reached(view):
            raise Moved
        self._now = view.reading.dialog

    def _words(self, dialog: Dialog) -> tuple[str, list[str]]:
        # Typing changes the editor's label, and a form ticks off its tabs as it is filled in.
        labels = [choice.label for index, choice in enumerate(dialog.choices) if index != self._editor]
        return " ".join(dialog.context.replace("✔", "").split()), labels


def _is_draft_of(reading: Reading, text: str) -> bool:
    """The input line holds our text and nothing else, though a long one may be folded or scrolled."""
    if reading.state != "draft" or reading.draft.startswith("!") or (reading.draft[0] == "/") != text.startswith("/"):
        return False
    if re.fullmatch(r"/\S+", text.strip()):  # After a bare command, Claude Code shows which arguments it takes.
        return bool(re.fullmatch(rf"{re.escape(text.strip())}(?:  [\[<].*[\]>])?", reading.draft, re.DOTALL))
    ours = _letters(text)
    parts = [_letters(part) for part in _FOLDED.split(reading.draft)]
    if len(parts) > 1:
        return all(part in ours for part in parts)
    return parts[0] == ours or (reading.draft.count("\n") > 1 and ours.endswith(parts[0]))


def _letters(text: str) -> str:
    """What is left of text however a terminal wraps it and draws its symbols."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text)))
