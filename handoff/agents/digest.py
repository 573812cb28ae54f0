"""What a conversation did, in a few masked lines. No model is used."""

import os
import re
from collections import deque
from dataclasses import dataclass, field

from handoff import config, redact
from handoff.agents import history
from handoff.notes.splice import one_line

MOST_FILES, MOST_COMMANDS = 30, 15
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSW", re.IGNORECASE)
# Passwords that only a command line gives away.
_PASSWORD_OPTION = re.compile(
    r"((?:\s-u\s?|\s--user[ =])[\"']?[^\s:]{1,100}:|\b(?:mysql\w{0,9}|sshpass|login)\b.{0,200}?\s-p ?)\S+"
)


@dataclass
class Digest:
    first_request: str = ""
    request: str = ""
    files: dict[str, None] = field(default_factory=dict)  # The one edited last comes last.
    commands: list[tuple[str, str]] = field(default_factory=list)
    command_count: int = 0
    answer: str = ""
    ending: str = ""

    def lines(self) -> list[str]:
        files = list(self.files)[-MOST_FILES:]
        more = f" and {len(self.files) - len(files)} more" if len(self.files) > len(files) else ""
        earlier = self.command_count - len(self.commands)
        labelled = [
            ("First request", self.first_request if self.first_request != self.request else ""),
            ("Last request", self.request),
            ("Files edited", ", ".join(files) + more),
            ("Earlier commands left out", str(earlier or "")),
            *((f"Ran ({result})", command) for command, result in self.commands),
            ("Last answer", self.answer),
            ("How it ended", self.ending),
        ]
        return [f"{label}: {text}" for label, text in labelled if text]


def of(past: history.Past, root: str) -> Digest:
    """Memory stays flat, whatever the size of the transcript."""
    work, root = Digest(), os.path.realpath(root)
    commands: deque[tuple[str, str]] = deque(maxlen=MOST_COMMANDS)
    for entry in history.entries(past):
        work.ending = entry.text if entry.kind == "end" else "in the middle of a turn"
        if entry.kind == "request":
            work.request = history.without_brief(entry.text)
            work.first_request = work.first_request or work.request
        elif entry.kind == "answer":
            work.answer = f"{work.answer[:5000]} {entry.text}" if entry.continued else entry.text
        elif entry.kind == "command":
            commands.append((entry.text, entry.result))
            work.command_count += 1
        elif entry.kind == "edit":
            path = os.path.relpath(os.path.realpath(os.path.join(past.folder, entry.text)), root)
            path = f"{os.path.basename(path)} (outside the repository)" if path.startswith(f"..{os.sep}") else path
            work.files[path] = work.files.pop(path, None)
    known = config.secret_values()
    known += tuple(value for name, value in os.environ.items() if _SECRET_NAME.search(name) and len(value) >= 12)
    return Digest(
        _short(work.first_request, 400, known),
        _short(work.request, 1000, known),
        {_short(path, 150, known): None for path in work.files},
        [(_code(_short(_first_line(command), 200, known)), result) for command, result in commands],
        work.command_count,
        _short(work.answer, 1500, known),
        _short(work.ending, 300, known),
    )


def _short(text: str, length: int, known: tuple[str, ...]) -> str:
    # Masked before the cut, which could leave half a secret, and after it, which could make text look like one.
    text = _PASSWORD_OPTION.sub(rf"\1{redact.MASK}", one_line(redact.mask(text[: length + 5000], known)))
    return redact.mask(text if len(text) <= length else f"{redact.mask(text)[:length]}…")


def _first_line(command: str) -> str:
    """What follows is usually a whole file, in a here-document."""
    first, _, rest = command.strip().partition("\n")
    return f"{first} …" if rest else first


def _code(command: str) -> str:
    return command if "`" in command else f"`{command}`"
