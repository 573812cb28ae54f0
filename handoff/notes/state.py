"""What the notes say about the work: the one reading that the brief, cards, packets and reports share."""

from __future__ import annotations

import re
from itertools import pairwise

from handoff import files
from handoff.notes import hazards, labels, tables
from handoff.notes.fields import LISTS, Field, values_of
from handoff.notes.order import order_of
from handoff.notes.outline import Section, lines_of, marker_length
from handoff.notes.records import Document, Record, checkbox, item_text
from handoff.notes.snapshot import Snapshot
from handoff.notes.splice import unescape
from handoff.notes.tree import Notes

RECENT_DECISIONS = 5
FINGERPRINT_PREFIX = "code:"


class Entry:
    """A log entry, check or decision. In a table, `detail` is the result or the reason; prose is all `subject`."""

    def __init__(self, document: Document, record: Record) -> None:
        source = document.source(record)
        values = tables.row_values(source, record.table) if record.table else {}
        self.line = record.line
        self.date = str(record.date) if record.date else ""
        self.subject = values.get("subject", "") if record.table else _prose(source)
        self.detail = values.get("result") or values.get("reason", "")
        self.notes = values.get("notes", "")
        self.source = source
        self.is_row = record.table is not None

    @property
    def outcome(self) -> str:
        """passed, failed, not run or unknown, by whichever the free-text result says first."""
        result = labels.plain(self.detail or self.subject)
        result = re.sub(r"\b(?:0|no) (?:failed|failures?|errors?)|(?:0 ?个?|无)失败", "", result)
        said = re.search(
            r"(not run|skipped|未运行|未执行|跳过)"
            r"|(\bfail|\berror|not pass|❌|失败|[未不]通过)"
            r"|(\bpass|\bok\b|success|✅|通过|成功)",
            result,
        )
        if said and said.lastindex == 3 and re.search(r"\b[1-9]\d* (?:failed|errors?)\b", result):
            return "failed"
        return ("not run", "failed", "passed")[(said.lastindex or 1) - 1] if said else "unknown"

    @property
    def fingerprint(self) -> str | None:
        """Of the code that `handoff verify` ran this check on."""
        if FINGERPRINT_PREFIX not in self.source:
            return None
        found = re.findall(rf"{FINGERPRINT_PREFIX}([0-9a-f]{{8}})\b", self.source)
        return found[-1] if found else None

    def __str__(self) -> str:
        date = "" if not self.detail and self.date in self.subject else self.date
        return " ".join(filter(None, [date, self.subject, "—" if self.detail else "", self.detail]))


class State:
    """Nothing here is masked. `none` and `UNKNOWN` read as empty. `problems` names what could not be read."""

    def __init__(self, notes: Notes) -> None:
        self.problems: list[str] = []
        self._notes = notes
        self._documents: dict[str, Document] = {}
        self.snapshot = Snapshot(self._document("snapshot"))
        self.objective = self._scalar("objective")
        self.status = self._scalar("status")
        self.updated = self._scalar("updated")
        self.agent = self._scalar("agent")
        self.branch = self._scalar("branch")
        self.next_actions = self._list("next") or [
            value for field in self.snapshot.named("objective") if also_names(field, "next") for value in field.values
        ]
        self.constraints = self._list("constraints")
        self.questions = self._list("questions")
        self.files = self._list("files")
        # Field, branch and value of what a merge left unsettled.
        self.rivals = [
            (field.key, field.rival, " ".join(field.values)) for field in self.snapshot.fields if field.rival
        ]
        self.opening = "" if self.objective else self._opening()
        listed_blockers, self.risks = self._risks()
        self.blockers = list(dict.fromkeys(self._list("blockers") + listed_blockers))
        # `Blockers: none. Waiting on a review` is worth showing, and is not being blocked.
        self.blocked = any(not _begins_with_none(blocker) for blocker in self.blockers)
        self.tasks = self._tasks()
        self.last_check = next(iter(self.entries("validation", 1)), None)
        self.decisions = self.entries("decisions", RECENT_DECISIONS)
        self.recent_work = self.entries("work-log", 1)

    def entries(self, kind: str, most: int | None = None) -> list[Entry]:
        """The live records of the work log, validation or decisions, newest first."""
        document = self._document(kind)
        return [Entry(document, record) for record in order_of(document, kind).newest_to_oldest()[:most]]

    def last_passing_check(self) -> Entry | None:
        if self.last_check is None or self.last_check.outcome == "passed":
            return self.last_check
        return next((entry for entry in self.entries("validation") if entry.outcome == "passed"), None)

    def as_json(self) -> dict[str, object]:
        plain = ["objective", "status", "updated", "agent", "opening", "blocked", "blockers", "next_actions"]
        plain += ["constraints", "questions", "files", "risks", "tasks", "problems"]
        check = self.last_check
        return {
            **{name: getattr(self, name) for name in plain},
            "unsettled": [{"field": key, "branch": branch, "value": value} for key, branch, value in self.rivals],
            "last_check": check
            and {"date": check.date, "check": check.subject, "result": check.detail, "outcome": check.outcome},
            "decisions": [
                {"date": each.date, "decision": each.subject, "reason": each.detail} for each in self.decisions
            ],
        }

    def _document(self, kind: str) -> Document:
        path = self._notes.path_of(kind)
        if path not in self._documents:
            try:
                document = self._notes.document(kind)
            except files.Unreadable as error:
                document = Document("")
                self.problems.append(str(error))
            if conflicts := hazards.conflict_lines(document):
                self.problems.append(f"{path}:{conflicts[0]} has an unresolved merge conflict.")
            if block := hazards.unclosed(document):
                self.problems.append(f"{path}:{block.line} opens a {block.kind} that hides the rest of the file.")
            self._documents[path] = document
        return self._documents[path]

    def _scalar(self, key: str) -> str:
        value = next((" ".join(field.values) for field in self.snapshot.named(key)), "")
        return "" if labels.says_nothing(value) else value

    def _list(self, key: str) -> list[str]:
        values: list[str] = []
        for field in self.snapshot.named(key):
            subject = field.label.strip("*_ ").partition(" for ")[2]
            values += (
                f"{value} ({subject})" if subject else value for value in field.values if not labels.says_nothing(value)
            )
        return list(dict.fromkeys(values))

    def _opening(self) -> str:
        """The start of notes that name no objective, for a reader to make of it what we cannot."""
        document = self.snapshot.document
        if self.snapshot.named("objective"):
            return ""
        skipped: list[Field | Section] = [field for field in self.snapshot.fields if field.key in (*LISTS, "status")]
        skipped += (part for part in document.sections if labels.section_kind(part.heading.title) == "pointer")
        lines = []
        for block in document.blocks[:60]:
            source = document.source(block)[:4000]
            if any(span.start <= block.start and block.end <= span.end for span in skipped):
                continue
            if block.level:
                lines.append(f"{block.title}:")
            elif block.kind == "text" or (block.kind == "item" and "](#" not in source):
                lines += values_of("", source)
        # A heading says something only with text below it.
        return "\n".join(line for line, below in pairwise([*lines, ":"]) if not line[-1] == below[-1] == ":")

    def _risks(self) -> tuple[list[str], list[str]]:
        document = self._document("risks")
        blockers, risks = [], []
        roles: dict[str, str] = {}
        for record in document.records("risks"):
            title = record.heading.title if record.heading and record.heading.level > 1 else ""
            role = roles.get(title) or roles.setdefault(title, risk_role(title))
            source = document.source(record)
            text = unescape(item_text(source))
            if role == "resolved" or checkbox(source) == "done" or labels.says_nothing(text):
                continue
            if role == "blocker":
                blockers.append(text)
            elif record.shape == "item":
                risks.append(text)
        return blockers, risks

    def _tasks(self) -> list[str]:
        document = self._document("backlog")
        tasks: list[str] = []
        for record in document.records("backlog"):
            source = document.source(record)
            box = checkbox(source)
            opened = [line for line in lines_of(source) if checkbox(line) == "open"] if box != "open" else [source]
            tasks += map(task_text, opened) if opened or box else values_of("", source)
        return [task for task in tasks if not labels.says_nothing(task)]


def _prose(source: str) -> str:
    """An entry on one line, with its points kept apart."""
    lines = (line.strip() for line in lines_of(source.lstrip("# ")))
    return " ".join(
        f"{'· ' * bool(at and marker_length(line))}{unescape(item_text(line))}" for at, line in enumerate(lines) if line
    )


def task_text(source: str) -> str:
    text = item_text(source)
    return unescape(text[2 if text.startswith("[]") else 3 :].strip() if checkbox(source) else text)


def risk_role(title: str) -> str:
    """What the items under this heading of risks.md are: blocker, unknown, resolved or risk."""
    folded = labels.plain(title)
    if (
        any(word in folded for word in ("resolved", "closed", "已解决", "已解除", "已关闭"))
        and "unresolved" not in folded
    ):
        return "resolved"
    if labels.field_key(title) == "blockers":
        return "blocker"
    return "unknown" if folded.startswith(("unknown", "未知", "待确认")) else "risk"


def also_names(field: Field, key: str) -> bool:
    """Does a label like `Current objective and exact next step` cover this key too?"""
    other = labels.second_half(field.label)
    return other is not None and labels.field_key(other) == key


def _begins_with_none(blocker: str) -> bool:
    return labels.says_nothing(re.split("[.。;；,，]", blocker, maxsplit=1)[0])


def read_state(notes: Notes) -> State:
    return State(notes)
