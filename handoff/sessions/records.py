"""What the rest of the product sees of sessions: records, notices and refusals."""

from typing import Literal

from msgspec import Struct

from handoff.agents.events import Answer, Event, Message, Prompt
from handoff.errors import HandoffError

Mode = Literal["headless", "terminal"]
RunState = Literal[
    "queued",
    "starting",  # The agent is being started, and has been given nothing.
    "running",
    "finished",
    "failed",
    "timed_out",
    "stopped",  # Somebody interrupted it.
    "interrupted",  # The daemon ended under it.
    "dropped",  # Taken off the queue before it ran.
]
ACTIVE = ("queued", "starting", "running")
RETRYABLE = ("failed", "timed_out", "stopped", "interrupted")
Reason = Literal[
    "busy",  # Another turn is under way.
    "held",  # See `Session.held`.
    "pool",  # Every agent process is at work.
    "dialog",  # The terminal shows an approval, a question or a menu.
    "draft",  # Somebody has typed into the terminal.
    "unknown",  # The terminal's screen cannot be read.
]
ScreenState = Literal["idle", "draft", "running", "approval", "question", "input", "unknown", "exited"]
# Our name for each key that can be sent, and tmux's.
KEYS = {
    "up": "Up",
    "down": "Down",
    "left": "Left",
    "right": "Right",
    "enter": "Enter",
    "esc": "Escape",
    "tab": "Tab",
    "space": "Space",
    "backspace": "BSpace",
    "ctrl-c": "C-c",
}


class Session(Struct, frozen=True):
    id: str  # Never used twice, as a name can be.
    name: str
    agent: str  # The backend profile's name.
    folder: str
    mode: Mode
    conversation: str | None = None
    home: str = ""  # The scope that it was opened for, if any.
    held: str = ""  # Why its queue does not move.
    timeout: float | None = None  # Minutes of silence that end a turn. 0 is never, None is the setting.
    briefed: bool = False
    created: float = 0
    used: float = 0


class Run(Struct, frozen=True):
    """One turn that was asked for through the queue."""

    id: str
    session: str
    scope: str
    sender: str
    message: Message
    origin: str = ""  # The submitter's own note on where to answer. A burst keeps the last one.
    command: bool = False  # A slash command for the agent.
    once: bool = False
    retry_of: str = ""
    state: RunState = "queued"
    text: str = ""  # The agent's last message.
    cause: str = ""
    quota: bool = False
    created: float = 0
    due: float = 0  # Until then, more of the burst may join.
    started: float | None = None  # Set just before the agent is given it. None: it never was.
    ended: float | None = None

    @property
    def active(self) -> bool:
        return self.state in ACTIVE

    @property
    def retryable(self) -> bool:
        return self.state in RETRYABLE and not self.once


class Submitted(Struct, frozen=True):
    run: Run
    outcome: Literal["new", "merged", "duplicate"]


class OpenPrompt(Struct, frozen=True):
    session: Session
    run: Run | None
    prompt: Prompt


class Process(Struct, frozen=True):
    """A warm or working headless agent."""

    session: Session
    pid: int | None
    run: Run | None
    queued: int
    idle_seconds: float
    last_error: str


class Screen(Struct, frozen=True):
    text: str
    state: ScreenState
    fingerprint: str  # Of the visible screen, in this session.
    pane: str


class RunChanged(Struct, frozen=True):
    """`Notice.run` was queued, or has a new state."""


class Waiting(Struct, frozen=True):
    """Why `Notice.run` has not started. Sent once for each reason in a row."""

    reason: Reason


class PromptClosed(Struct, frozen=True):
    id: str
    answer: Answer | None = None  # None: it was answered at the keyboard, or withdrawn.
    by: str = ""


class ConversationLost(Struct, frozen=True):
    """The agent no longer has the conversation, so the run goes to a fresh one."""


class Manual(Struct, frozen=True):
    """The terminal waits at a screen that cannot be read. Sent once for each such wait."""

    screen: Screen


class ManualOver(Struct, frozen=True):
    """The screen can be read again."""


class Closed(Struct, frozen=True):
    """The session is gone. These scopes pointed at it, and now point at nothing."""

    scopes: tuple[str, ...]
    exited: bool = False  # The agent ended by itself.
    detail: str = ""


class Opened(Struct, frozen=True):
    """A terminal session was started."""


News = Event | RunChanged | Waiting | PromptClosed | ConversationLost | Manual | ManualOver | Closed | Opened


class Notice(Struct, frozen=True):
    """Of the agent's events, `Text`, `ToolCall` and `Prompt` are passed on as they come.

    A run ends in `RunChanged`. `Finished` and `Failed` are passed on only for a turn that was begun at the keyboard,
    which has no run.
    """

    session: Session
    run: Run | None
    event: News


class QueueFull(HandoffError):
    pass


class NoSuchSession(HandoffError):
    def __init__(self, name: str) -> None:
        super().__init__(f"no session is called {name}. See `handoff session list`.")


class NotRetryable(HandoffError):
    pass


class NotTerminal(HandoffError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is headless and has no screen. Start one with `handoff session start`.")


class ScreenChanged(HandoffError):
    def __init__(self, screen: Screen) -> None:
        super().__init__("the screen has changed, so nothing was sent. Look at it again.")
        self.screen = screen
