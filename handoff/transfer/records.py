"""A task, its transfers, and the states that a transfer may pass through."""

from typing import Literal

from msgspec import Struct

State = Literal[
    "prepared",  # Nothing has left us.
    "sending",
    "pending",
    "accepted",
    "declined",
    "needs-info",
    "unconfirmed",  # It arrived, and its turn ended without a decision.
    "failed",  # It did not arrive, so it is safe to send again.
    "unknown",  # It may have arrived.
    "closed",
]
Decision = Literal["accepted", "declined", "needs-info"]
Channel = Literal["session", "live", "inbox"]
DECISIONS: tuple[Decision, ...] = ("accepted", "declined", "needs-info")
AWAITED: tuple[State, ...] = ("sending", "pending", "unknown")
NEXT: dict[State, tuple[State, ...]] = {
    "prepared": ("sending", "failed"),
    "sending": ("pending", "failed", "unknown", "unconfirmed", *DECISIONS),
    "pending": ("failed", "unknown", "unconfirmed", "closed", *DECISIONS),
    "unknown": ("pending", "unconfirmed", "closed", *DECISIONS),
    "unconfirmed": ("sending", "closed", *DECISIONS),
    "needs-info": ("sending", "pending", "closed"),
    "accepted": ("closed",),
    "declined": ("closed",),
    "failed": ("closed",),
    "closed": (),
}


class Party(Struct, frozen=True):
    agent: str = ""  # A backend, or the name of an MCP host. Empty for a person.
    conversation: str = ""
    session: str = ""

    def __str__(self) -> str:
        where = f"session {self.session}" if self.session else f"conversation {self.conversation[:13]}"
        return f"{self.agent} ({where})" if self.session or self.conversation else self.agent or "a person"

    def same_as(self, other: "Party") -> bool:
        if self.conversation and other.conversation:
            return self.conversation == other.conversation
        return bool(self.session) and self.session.lower() == other.session.lower()


class Context(Struct, frozen=True, forbid_unknown_fields=True):
    """What the source adds to the notes."""

    goal: str = ""
    constraints: tuple[str, ...] = ()
    decisions: tuple[str, ...] = ()
    progress: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    next_steps: tuple[str, ...] = ()


class Task(Struct, frozen=True):
    id: str
    root: str
    source: Party
    context: Context


class Transfer(Struct, frozen=True):
    id: str
    task: str
    root: str
    goal: str
    source: Party
    target: str  # As it was asked for.
    recipient: Party
    channel: Channel
    packet: str
    state: State = "prepared"
    supplements: tuple[str, ...] = ()
    receipt: str = ""  # The recipient's own words.
    receipt_kind: Literal["", "verified", "self-reported"] = ""
    detail: str = ""
    acknowledge_only: bool = False
    # The second turn, which tells the recipient to begin.
    proceed: Literal["", "due", "sending", "sent", "failed", "unknown"] = ""
    hold: Literal["", "due", "on"] = ""  # Of a managed source's queue.
    log_due: bool = False
    profile: str = ""  # The backend's fingerprint, and the account that it showed, at the first send.
    account: str | None = None
    offset: int = 0  # How long the recipient's transcript was before our latest message.
    attempt: int = 0  # Counts our messages, so that each has a marker of its own.
    created: float = 0
    updated: float = 0
    version: int = 0

    @property
    def marker(self) -> str:
        return marker(self.id, self.attempt)

    @property
    def outstanding(self) -> bool:
        """Something is still to be done or watched, without anybody asking."""
        watched = self.state in ("prepared", *AWAITED) and self.channel != "inbox"
        hold_to_change = self.hold == "due" or (self.hold == "on" and self.state == "closed")
        return watched or hold_to_change or self.log_due or self.proceed in ("due", "sending")


def marker(transfer_id: str, attempt: int = 0) -> str:
    return f"[handoff transfer {transfer_id}{f' supplement {attempt}' if attempt else ''}]"
