"""What an agent is given for a run: a prompt, and never a command in disguise."""

import asyncio
import logging
import re

from handoff.agents.events import Message
from handoff.errors import HandoffError
from handoff.notes import tree
from handoff.sessions.records import Run

log = logging.getLogger(__name__)

# Set for an agent that gets its first brief from us, so that the repository's own hook does not add a second.
BRIEFED_VARIABLE = "HANDOFF_BRIEFED"
SESSION_VARIABLE = "HANDOFF_SESSION"
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# What agents take for a shell escape or a command, after anything that they might trim.
_ESCAPE = re.compile(r"[\s\u200b-\u200f\u2060\ufeff]*[!/]")


def printable(text: str) -> str:
    return _CONTROLS.sub("", re.sub(r"\r\n?", "\n", text))


async def prompt_for(run: Run, brief_from: str | None) -> Message:
    text = printable(run.message.text)
    if run.command and text.startswith("/"):
        return Message(text, run.message.attachments)
    # A run that is sent once is a transfer's packet, which holds the brief already.
    if brief_from and not run.once and (brief := await _brief_of(brief_from)):
        text = f"<handoff-brief>\n{printable(brief).strip()}\n</handoff-brief>\n\n{text}"
    return Message(f"Message: {text}" if _ESCAPE.match(text) else text, run.message.attachments)


async def _brief_of(folder: str) -> str:
    """Empty without notes. Notes that cannot be read do not keep a message from its agent."""
    try:
        return await asyncio.to_thread(_read_brief, folder)
    except (HandoffError, OSError):
        log.warning("no brief", exc_info=True)
        return ""


def _read_brief(folder: str) -> str:
    root = tree.find_root(folder)
    if tree.Notes(root).layout is None:
        return ""
    from handoff.notes.brief import brief

    return brief(root)
