"""How a run looks: while it waits, while it works, and when it has ended."""

import re
from collections.abc import Iterable

from handoff.agents.events import ToolCall
from handoff.chat import settings, views
from handoff.chat.progress import Progress, Words
from handoff.chat.texts import duration, hidden, one_line, t
from handoff.chat.views import View
from handoff.lark import cards, limits, markdown
from handoff.lark.cards import Element
from handoff.sessions.records import Run

LIVE_BYTES = 14_000
ANSWER_BYTES = 20_000
FOLDED_BYTES = 4000
MOST_PARTS = 4
_MARKS = {"running": "⏳", "done": "✓", "failed": "✗"}
# A secret is recognised only when it is whole, so the word that is still arriving is held back.
_UNFINISHED_WORD = re.compile(r"(?<![!-~])[!-~]{8,}+\Z")


def stop_nonce(run: Run) -> str:
    return f"stop:{run.id}:{run.created}"


def live(run: Run, scope: str, progress: Progress, status: str) -> View:
    steps = list(progress.steps)
    if steps and isinstance(last := steps[-1], Words):
        steps[-1] = Words([_UNFINISHED_WORD.sub("…", last.text)])
    stop = views.button(t("stop"), f"/stop {run.id}", scope, "danger", nonce=stop_nonce(run))
    footer = cards.note(f"{status} · {run.session} · /stop")
    return View([*_steps(steps, LIVE_BYTES, limits.TABLES), footer, stop], summary=status)


def superseded(run: Run, progress: Progress) -> View:
    """What is left on the run's card when its ending comes as a new message."""
    return View([*_steps(progress.before(run.text), LIVE_BYTES, limits.TABLES), cards.note(t("see_below"))])


def ending(run: Run, scope: str, progress: Progress, session: str, successors: list[str]) -> list[View]:
    """The cards that close a run. The first may replace the live one. `successors` could take the task over."""
    took = duration(run.ended - run.started) if run.ended and run.started else ""
    footer = cards.note(" · ".join(filter(None, [t(f"state_{run.state}"), took, run.session, run.id])))
    if run.state == "finished":
        parts = answer(run.text)
        if earlier := _steps(progress.before(run.text), FOLDED_BYTES, 0):
            parts[0].elements.insert(0, cards.panel(t("earlier_steps"), earlier))
        parts[-1].elements.append(footer)
        return parts
    elements = _steps(progress.before(""), LIVE_BYTES, limits.TABLES)
    if run.state in ("stopped", "dropped"):
        return [View([*elements, footer], summary=t(f"state_{run.state}"))]
    cause = t("cause_interrupted") if run.state == "interrupted" else limits.clip(hidden(run.cause), 3000)
    elements += [cards.text(cause), *_ways_on(run, scope, session, successors), footer]
    return [View(elements, t(f"state_{run.state}"), "red" if run.state == "failed" else "orange")]


def answer(text: str) -> list[View]:
    """All of the text: in a few cards, or its beginning and a file."""
    text = hidden(text)
    too_long = len(text) > MOST_PARTS * ANSWER_BYTES
    pieces = markdown.split(text[: 2 * ANSWER_BYTES] if too_long else text, ANSWER_BYTES) or [t("no_answer")]
    parts = [View([cards.markdown(piece)], summary=one_line(text)) for piece in pieces]
    if too_long or len(parts) > MOST_PARTS:
        return [parts[0], View([cards.text(t("answer_attached"))], files={"answer.md": text})]
    return parts


def retry_button(run: Run, scope: str) -> Element:
    return views.button(t("retry"), f"/retry {run.id}", scope, "primary", nonce=f"retry:{run.id}:{run.created}")


def _ways_on(run: Run, scope: str, session: str, successors: list[str]) -> list[Element]:
    commands = {f"/retry {run.id}": retry_button(run, scope)} if run.retryable and run.scope else {}
    for name in successors[:3]:
        command, nonce = f"/handoff {name}", f"handoff:{run.id}:{run.created}"
        commands[command] = views.button(t("hand_to", agent=name), command, scope, session=session, nonce=nonce)
    hint = cards.note(t("or_type", commands=" · ".join(commands)))
    return [cards.row(*commands.values()), hint] if commands else []


def _steps(steps: Iterable[Words | ToolCall], most: int, tables: int) -> list[Element]:
    """The latest steps that fit, as one element."""
    shown: list[str] = []
    for step in reversed([step for step in steps if isinstance(step, Words) or settings.current().show_tools]):
        if isinstance(step, Words):
            block = _latest_words(step.text, most, tables)
            # The limit is on the whole card, so only the latest words may hold tables.
            tables = 0 if "|" in block else tables
        else:
            block = markdown.escape(f"{_MARKS[step.status]} {one_line(step.name, 40)} {one_line(step.detail, 120)}")
        most -= limits.size(block) + 2
        shown.append(block)
        if most < 700:
            break
    text = "\n\n".join(filter(str.strip, reversed(shown)))
    return [cards.markdown(text)] if text else []


def _latest_words(text: str, most: int, tables: int) -> str:
    text = hidden(text[-4 * LIVE_BYTES :]).strip()
    block = markdown.safe(text, tables)
    if limits.size(block) <= most:
        return block
    # Pieces reopen a code block that the cut went through.
    *_, before, last = ["", *markdown.split(text, max(most // 2 - 200, 200))]
    return "…\n\n" + markdown.safe(f"{before}\n{last}", tables)
