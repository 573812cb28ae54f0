"""What goes to an agent and what comes back, the same for every agent, headless or in a terminal.

All are msgspec structs, so `msgspec.json.decode(data, type=Event)` reads one back from a table or a socket.
"""

import re
from typing import Literal

from msgspec import Struct


class Message(Struct, frozen=True):
    text: str
    attachments: tuple[str, ...] = ()  # Absolute paths of images and other files.

    def with_paths(self) -> str:
        """The text, followed by where its attachments are."""
        return "\n\n".join(filter(None, [self.text, "\n".join(f"Attached file: {path}" for path in self.attachments)]))


class Option(Struct, frozen=True):
    label: str
    description: str = ""


class Question(Struct, frozen=True):
    """Single choice, multiple choice, or free text when it has no options."""

    text: str
    header: str = ""
    options: tuple[Option, ...] = ()
    multiple: bool = False
    free_text: bool = True  # An answer that is none of the options is accepted.


class Answer(Struct, frozen=True):
    """`allow=False` denies an approval or dismisses questions."""

    allow: bool = True
    choices: tuple[tuple[str, ...], ...] = ()  # For each question, in order: the chosen labels or the typed text.
    reason: str = ""  # Why not, for agents that pass it on to the model.


class _Event(Struct, frozen=True, tag=True):
    pass


class Conversation(_Event, frozen=True):
    """The agent's own id for the conversation, once it can be resumed and whenever it changes."""

    id: str


class Text(_Event, frozen=True):
    """More of the agent's words. Joined as they come, the deltas read well: messages are set apart by blank lines."""

    delta: str


class ToolCall(_Event, frozen=True):
    """Sent when a call starts, and again with the same id, name and detail when it ends."""

    id: str
    name: str
    detail: str = ""  # The command, path or query.
    status: Literal["running", "done", "failed"] = "running"
    output: str = ""


class Prompt(_Event, frozen=True):
    """The agent waits for an `Answer`. Several may be open at once, and the end of the turn closes them all."""

    id: str
    kind: Literal["approval", "question"]
    title: str = ""  # What asks: the tool's name.
    detail: str = ""  # The whole command, diff, plan or input. Never shortened.
    language: Literal["bash", "diff", "json", "markdown", "text"] = "text"  # Of `detail`.
    reason: str = ""  # The agent's own explanation.
    questions: tuple[Question, ...] = ()


class PromptResolved(_Event, frozen=True):
    """An open prompt was answered or withdrawn by something other than `Driver.answer`."""

    id: str


class Finished(_Event, frozen=True):
    text: str = ""  # The last message of the turn.
    interrupted: bool = False


class Failed(_Event, frozen=True):
    cause: str
    quota: bool = False  # A rate or usage limit, so another agent may do better than a retry.


class Exited(_Event, frozen=True):
    """The process is gone. Always the last event, and a turn that was under way has had its `Failed` first."""

    code: int | None = None
    detail: str = ""  # The end of its stderr.


Event = Conversation | Text | ToolCall | Prompt | PromptResolved | Finished | Failed | Exited

_QUOTA = re.compile(
    r"\b429\b|rate.?limit|usage.?limit|quota|too many requests|resource.?exhausted|credit balance|hit your \w* ?limit",
    re.IGNORECASE,
)


def failure(cause: str) -> Failed:
    """A failure whose wording tells whether it is about quota."""
    return Failed(cause, quota=bool(_QUOTA.search(cause)))
