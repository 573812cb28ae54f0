"""What a card reports. Everything in it is masked already, so the outbox holds no secret."""

import json
import re
from dataclasses import asdict, dataclass, replace

import msgspec

from handoff.lark.markdown import clean
from handoff.notes.state import read_state
from handoff.notes.tree import Notes
from handoff.redact import mask

WATCHED = ("objective", "status", "next_actions", "blockers")


@dataclass(frozen=True)
class Summary:
    objective: str = ""
    status: str = ""
    next_actions: tuple[str, ...] = ()
    blockers: tuple[str, ...] = ()
    blocked: bool = False
    check: str = ""
    outcome: str = ""
    problems: tuple[str, ...] = ()

    def changes(self, before: "Summary") -> list[str]:
        return [name for name in WATCHED if getattr(self, name) != getattr(before, name)]


@dataclass(frozen=True)
class Commit:
    id: str
    kind: str  # commit, merge, amend or rebase
    subject: str
    author: str
    files: int
    added: int
    removed: int
    url: str = ""
    replaces: str = ""
    rebased: int = 0


@dataclass(frozen=True)
class Update:
    repository: str
    branch: str
    state: Summary | None  # None without notes.
    before: Summary | None = None  # What changes are marked against.
    commit: Commit | None = None

    def encode(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    def decode(encoded: str) -> "Update":
        return msgspec.convert(json.loads(encoded), Update)


def shown(text: str, secrets: tuple[str, ...]) -> str:
    """One line without secrets. A tenant's leak audit refuses a whole card for one e-mail address."""
    line = " ".join(clean(mask(text.encode(errors="replace").decode(), secrets)).split())
    return re.sub(r"(?<=\w)@(?=[\w-]{1,63}(?:\.[\w-]{1,63}){0,8}\.[A-Za-z]{2})", "[at]", line)


def summarize(notes: Notes, secrets: tuple[str, ...]) -> Summary | None:
    if notes.layout is None:
        return None
    state = read_state(notes)
    check = state.last_check

    def lines(texts: list[str]) -> tuple[str, ...]:
        return tuple(shown(text, secrets) for text in texts)

    return Summary(
        shown(state.objective or state.opening, secrets),
        shown(state.status, secrets),
        lines(state.next_actions),
        lines(state.blockers),
        state.blocked,
        shown(str(check or ""), secrets),
        check.outcome if check else "",
        lines(state.problems),
    )


def commits_of(updates: list[Update]) -> list[Commit]:
    """In order, with each amended commit in the place of the one that it replaced."""
    commits: list[Commit] = []
    for commit in filter(None, (update.commit for update in updates)):
        at = next((at for at, old in enumerate(commits) if old.id == commit.replaces and not old.rebased), None)
        if at is None:
            commits.append(commit)
        else:
            commits[at] = replace(commit, replaces="")
    return commits
