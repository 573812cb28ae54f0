"""What is wrong with the notes. Reads only, and says each thing once, so that people keep reading it."""

from __future__ import annotations

import re

from handoff import files, git, redact
from handoff.notes import active_files, hazards, labels, limits, tables, tree
from handoff.notes.order import order_of
from handoff.notes.outline import line_at
from handoff.notes.records import Document
from handoff.notes.snapshot import Snapshot
from handoff.notes.state import also_names

_HOME_PATH = r"(?:/home|/Users|\\Users)[/\\]+(?!Shared\b|Public\b|user(?:name)?\b|you\b)\w[\w.-]*"
_ADVICE = {
    "snapshot": "Run `handoff maintain --compact-if-needed`; what that leaves is live state, to shorten by hand.",
    "decisions": "Decisions are never moved; merge or shorten superseded ones by hand.",
    "risks": "Risks are never moved; retire those that no longer hold with `handoff risk resolve`.",
    "backlog": "Tick what is finished, then run `handoff maintain --rotate`.",
}


class Finding:
    """`code` is one of capacity, missing, unreadable, fields, unsettled, conflict, unclosed, active-files,
    reason, secret and home-path. An unresolved finding fails the check; the rest are warnings.
    """

    def __init__(self, path: str, line: int, code: str, message: str, unresolved: bool = False) -> None:
        self.path = path
        self.line = line
        self.code = code
        self.message = redact.mask(message)
        self.unresolved = unresolved

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {'unresolved' if self.unresolved else 'warning'}: {self.message}"

    def as_json(self) -> dict[str, object]:
        return dict(vars(self))


def check(notes: tree.Notes) -> list[Finding]:
    """Every finding, the unresolved ones first."""
    findings = []
    unreadable = set()
    for path in notes.paths():
        try:
            text = notes.text(path) or ""
        except files.Unreadable as error:
            findings.append(Finding(path, 1, "unreadable", f"{error} It was left alone.", unresolved=True))
            unreadable.add(path)
            continue
        findings += secrets(path, text) + conflicts(path, text) + _home_paths(notes, path, text)
    if notes.layout == "multi" and (absent := [path for path in tree.LIVE_PATHS if not notes.exists(path)]):
        findings += [Finding(path, 1, "missing", "missing. `handoff bootstrap` creates it.") for path in absent]
    for kind in dict.fromkeys(["decisions", *limits.limited_kinds(notes)]):
        path = notes.path_of(kind)
        if path not in unreadable and notes.exists(path):
            findings += capacity(notes, kind) + _contents(notes, kind)
    return sorted(findings, key=lambda finding: (not finding.unresolved, finding.path, finding.line))


def secrets(path: str, text: str) -> list[Finding]:
    findings = []
    line, counted = 1, 0
    for start, end, kind in redact.find_secrets(text):
        line, counted = line + line_at(text[counted:start], start - counted) - 1, start
        shown = text[start : start + 4] if end - start >= 20 else ""
        message = f"{kind} ({shown}****). Remove it, and revoke it if it was ever pushed."
        findings.append(Finding(path, line, "secret", message, unresolved=True))
    return findings


def conflicts(path: str, text: str) -> list[Finding]:
    message = "conflict marker. Resolve the merge; until then the file is left alone."
    return [Finding(path, line, "conflict", message, True) for line in hazards.conflict_lines(Document(text))]


def capacity(notes: tree.Notes, kind: str) -> list[Finding]:
    document = notes.document(kind)
    over = [gauge for gauge in limits.gauges(document, kind) if gauge.over]
    if not over:
        return []
    sizes = " and ".join(
        f"{gauge.amount(gauge.used)} is over the {'limit' if gauge.over_hard else 'soft limit'} of "
        f"{gauge.amount(gauge.hard if gauge.over_hard and gauge.hard else gauge.limit)}"
        for gauge in over
    )
    problem = Snapshot(document).problem if kind == "snapshot" else "" if kind in _ADVICE else _stuck(document, kind)
    advice = _ADVICE.get(kind, "Run `handoff maintain --rotate`.")
    message = f"{sizes}. {f'The order cannot be told, so nothing more is moved: {problem}.' if problem else advice}"
    return [Finding(notes.path_of(kind), 1, "capacity", message, any(gauge.over_hard for gauge in over))]


def _stuck(document: Document, kind: str) -> str:
    order = order_of(document, kind)
    return order.problem if len(order.groups) < 2 else ""


def _contents(notes: tree.Notes, kind: str) -> list[Finding]:
    document, path = notes.document(kind), notes.path_of(kind)
    findings = _snapshot(notes, path) if kind == "snapshot" else _reasons(document, path) if kind == "decisions" else []
    if (kind == "snapshot" or not document.single) and (block := hazards.unclosed(document)):
        message = f"this {block.kind} never closes, and hides the rest. Close it; until then the file is left alone."
        findings.append(Finding(path, block.line, "unclosed", message))
    return findings


def _snapshot(notes: tree.Notes, path: str) -> list[Finding]:
    snapshot = Snapshot(notes.document("snapshot"))
    findings = []
    objectives = snapshot.named("objective")
    readable = {
        "objective": any(field.values for field in objectives),
        "next": any(field.values for field in snapshot.named("next")) or any(also_names(f, "next") for f in objectives),
    }
    if absent := [key for key, found in readable.items() if not found]:
        names = " or ".join(key.replace("next", "next action") for key in absent)
        flags = " ".join(f"--{key} TEXT" for key in absent)
        findings.append(Finding(path, 1, "fields", f"no readable {names}. Run `handoff update {flags}`."))
    for field in snapshot.fields:
        if field.rival:
            message = (
                f"a merge left a second {field.key}, from {field.rival}. Settle it with `handoff update --{field.key}`."
            )
            findings.append(Finding(path, field.line, "unsettled", message))
        elif field.key == "files" and (gone := active_files.missing(notes.root, active_files.paths_in(field.values))):
            more = f" and {len(gone) - 3} more" if len(gone) > 3 else ""
            message = f"active files that do not exist: {', '.join(gone[:3])}{more}."
            findings.append(Finding(path, field.line, "active-files", message))
    return findings


def _reasons(document: Document, path: str) -> list[Finding]:
    lines = [
        record.line
        for record in document.records("decisions")
        if record.table
        and labels.says_nothing(tables.row_values(document.source(record), record.table).get("reason", ""))
    ]
    more = f" (and {len(lines) - 1} more below)" if len(lines) > 1 else ""
    return [Finding(path, line, "reason", f"a decision without a reason{more}.") for line in lines[:1]]


def _home_paths(notes: tree.Notes, path: str, text: str) -> list[Finding]:
    # An archive is history: nobody should be asked to rewrite it for tidiness.
    if path.startswith(f"{tree.ARCHIVE_FOLDER}/") or not ("/home/" in text or "Users" in text):
        return []
    # `example.com/home/news` is not a path, but `C:\Users\x` is.
    found = [match for match in re.finditer(_HOME_PATH, text) if not re.match("[A-Za-z0-9.]", text[match.start() - 1])]
    if not found or not git.work_tree(notes.root) or git.ask(notes.root, "check-ignore", "--", path):
        return []
    more = f" (and {len(found) - 1} more)" if len(found) > 1 else ""
    message = f"home path {found[0][0]}{more} in tracked notes. Write paths from the repository's root."
    return [Finding(path, line_at(text, found[0].start()), "home-path", message)]
