"""The facts that a brief or a status shows, in order of priority and in plain sentences. Light."""

from __future__ import annotations

import os
from contextlib import suppress

from handoff import files
from handoff.errors import HandoffError
from handoff.notes import checkpoint, marks, tree
from handoff.notes import drift as drifts
from handoff.notes.drift import Drift
from handoff.notes.state import State

INBOX = "inbox"
RESTORE = "A checkpoint holds notes that are missing here. `handoff sync restore` merges them in."


class Topic:
    """`source` is where the rest can be read. A brief shows at most `most` items, and the first `sure` come first."""

    def __init__(self, title: str, items: list[str], source: str, most: int | None = None, sure: int = 0) -> None:
        self.title = title
        self.items = items
        self.source = source
        self.most = most
        self.sure = sure


class Facts:
    """`caller` is the conversation that asks, whose own work is no news to it."""

    def __init__(self, notes: tree.Notes, caller: str = "") -> None:
        self.notes = notes
        self.state, self.drift = drifts.read(notes)
        self.unrecorded = marks.unrecorded(notes, self.drift.fingerprint, caller)
        self.attention = self._attention()

    def _attention(self) -> list[str]:
        state, root = self.state, self.notes.root
        lines = [*state.problems, *waiting_tasks(root)]
        lines += (
            f"A merge left a second {key}, from {branch}: {value} (settle it with `handoff update --{key}`)"
            for key, branch, value in state.rivals
        )
        if self.unrecorded:
            lines.append(
                f"Unrecorded work: code changed during or after conversation {self.unrecorded}, and the notes did not. "
                f"If it has ended, run `handoff capture --session {self.unrecorded}`."
            )
        if checkpoint.restorable(root):
            lines.append(RESTORE)
        return lines

    def topics(self) -> list[Topic]:
        state, path = self.state, self.notes.path_of
        snapshot = path("snapshot")
        nothing = [] if state.opening else ["None is recorded. Set one with `handoff update --objective TEXT`."]
        check = state.last_check
        topics = [
            Topic("Blockers", state.blockers, " and ".join(dict.fromkeys([snapshot, path("risks")])), sure=1),
            Topic("Objective", [state.objective] if state.objective else nothing, snapshot, sure=1),
            Topic("Status", [state.status] if state.status else [], snapshot, sure=1),
            Topic("Next actions", state.next_actions, snapshot, sure=1),
            Topic("Constraints", state.constraints, snapshot),
            Topic("Needs attention", self.attention, "`handoff status`", most=8, sure=3),
            Topic("What git says", git_says(state, self.drift), "`git log` and `git status`", sure=1),
            Topic("How the notes open", state.opening.split("\n") if state.opening else [], snapshot, 25, sure=2),
            Topic("Active files", state.files, snapshot, most=15),
            Topic("Open questions", state.questions, snapshot, most=8),
            Topic("Open risks", state.risks, path("risks"), most=5),
            Topic("Open tasks", state.tasks, path("backlog"), most=6),
            Topic("Last validation", [str(check)] if check else [], path("validation")),
            Topic("Recent decisions", list(map(str, state.decisions[:3])), path("decisions")),
            Topic("Latest work", list(map(str, state.recent_work)), path("work-log")),
        ]
        return [topic for topic in topics if topic.items]

    def as_json(self) -> dict[str, object]:
        extra = {"git": self.drift.as_json(), "attention": self.attention, "unrecorded_conversation": self.unrecorded}
        return {"layout": self.notes.layout, **self.state.as_json(), **extra}


def waiting_tasks(root: str) -> list[str]:
    """A transfer that waits in the inbox leaves one line in the cache, so that no hook has to open the database."""
    lines = []
    with suppress(HandoffError, OSError):
        for name in sorted(os.listdir(files.cache_path(root, INBOX, create=False)))[:3]:
            line = files.read_text(files.cache_path(root, f"{INBOX}/{name}", create=False)) or ""
            lines.append(
                f"Task {name} waits in the inbox ({' '.join(line[:300].split())}). "
                "If it is for you: `handoff transfer inbox`, or the MCP tool handoff_inbox."
            )
    return lines


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _some(names: list[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def git_says(state: State, drift: Drift) -> list[str]:
    """The first sentence is the snapshot's age."""
    lines = [f"The notes could not be checked against git: {drift.problem}."] if drift.problem else _history(drift)
    if drift.changed_files:
        lines.append(f"Active files changed since the snapshot: {_some(drift.changed_files)}")
    if drift.missing_files:
        lines.append(f"Active files that are gone: {_some(drift.missing_files)}")
    if not drift.problem and (passed := state.last_passing_check()):
        verdict = {
            True: "ran on the present code",
            False: "did not run on the present code",
            None: "has no fingerprint, so it may not have run on the present code",
        }[drift.check_is_current]
        which = "" if passed is state.last_check else f" ({passed.date} {passed.subject[:100]})"
        lines.append(f"The last passing check{which} {verdict}.")
    return lines


def _history(drift: Drift) -> list[str]:
    where = f"On branch {drift.branch}" if drift.branch else "HEAD is detached"
    where += f" at {drift.head[:7]}" if drift.head else ", which has no commit yet"
    lines = [
        _age(drift),
        where + (f"; the snapshot was written on {drift.notes_branch}." if drift.notes_branch else "."),
    ]
    if drift.newest:
        lines.insert(1, "Newest: " + "; ".join(subject[:120] for subject in drift.newest))
    if drift.uncommitted:
        lines.append(f"{_count(len(drift.uncommitted), 'uncommitted file')}: {_some(drift.uncommitted)}")
    return lines


def _age(drift: Drift) -> str:
    if drift.commits is None:
        return "The snapshot's age is unknown: no commit holds it, and `handoff update` has not been run here."
    commits = _count(drift.commits, "commit")
    if drift.shallow:
        known = f"at least {commits} old" if drift.commits else "of unknown age"
        return f"The snapshot is {known}: this shallow clone's history ends there."
    if not drift.commits:
        return "No commits since the snapshot was last changed."
    caveat = "the code is still as the snapshot saw it" if drift.same_code else "it may be out of date"
    return f"{commits} since the snapshot was last changed; {caveat}."
