"""Changing the snapshot's fields, in the labels and shapes that it already uses."""

from __future__ import annotations

import os
from datetime import datetime

from handoff.errors import HandoffError, NeedsAttention
from handoff.notes import baseline, labels, splice, tree
from handoff.notes.edit import Edit, Recorded, clean_line, edit_note
from handoff.notes.fields import LISTS, SCALARS, Field
from handoff.notes.outline import Block, indent_of, lines_of, marker_length
from handoff.notes.records import Document, Record
from handoff.notes.snapshot import Snapshot
from handoff.notes.state import read_state

_LABELS = {
    "objective": ("Current objective", "当前目标"),
    "status": ("Current status", "当前状态"),
    "next": ("Immediate next actions", "下一步"),
    "files": ("Active files", "活动文件"),
    "blockers": ("Blockers", "当前阻塞"),
    "questions": ("Open questions", "开放问题"),
    "constraints": ("Constraints", "约束"),
    "agent": ("Last agent", "上一位 Agent"),
}
_AGENTS = {"CLAUDECODE": "Claude Code", "CODEX_THREAD_ID": "Codex", "GEMINI_CLI": "Gemini CLI"}
# A replaced value is printed. One longer than this is a document in itself, and goes to the archive too.
_ARCHIVED_FROM = 1024


def field_named(name: str) -> str:
    """The key for what a user calls a field: `blocker`, `Next actions`, `下一步`."""
    key = {"file": "files", "files": "files"}.get(labels.plain(name)) or labels.field_key(name.replace("-", " "))
    if key not in (*SCALARS, *LISTS):
        raise HandoffError(f"no field is called {name}. Choose one of {', '.join((*SCALARS, *LISTS))}.")
    return key


def update(root: str, fields: dict[str, list[str]], add: bool = False, now: datetime | None = None) -> Recorded:
    """Set each field (a key of `_LABELS`) to its values; none clears it. With `add`, lists are extended."""
    now = now or datetime.now()
    fields = {key: [_value(root, key, value) for value in values] for key, values in fields.items()}
    replaced: dict[str, list[str]] = {}

    def change(document: Document) -> Edit:
        snapshot = Snapshot(document)
        archived: list[Record] = []
        for key, values in fields.items():
            old = [] if add and values and key in LISTS else _own(snapshot, key)
            replaced[key] = [value for field in old for value in _real(field) if value not in values]
            archived += (_as_record(field) for field in old if field.end - field.start > _ARCHIVED_FROM)
        # The agent's name is kept true where the snapshot has a place for it.
        agent = [name for variable, name in _AGENTS.items() if variable in os.environ][-1:]
        for key, values in (({"agent": agent} if agent and _own(snapshot, "agent") else {}) | fields).items():
            document = _change_field(document, key, list(dict.fromkeys(values)), add and key in LISTS)
        return Edit(_touch(document, now), sorted(archived, key=lambda record: record.start))

    recorded = edit_note(root, "snapshot", change, now)
    recorded.replaced = {key: values for key, values in replaced.items() if values and key != "agent"}
    notes = tree.Notes(root)
    baseline.record(notes)
    if "blockers" in fields and not add and (others := set(read_state(notes).blockers) - set(fields["blockers"])):
        recorded.remark = f"{notes.path_of('risks')} lists {len(others)} more; see `handoff risk resolve`."
    return recorded


def _value(root: str, key: str, value: str) -> str:
    if key == "files" and value.strip() and os.path.lexists(value):
        # A path is typed from the present folder, and kept from the root.
        path = os.path.abspath(value)
        value = path if path.startswith(os.path.join(root, "")) else value
    value = clean_line(root, value, f"a value for {key}")
    is_path = key == "files" and "`" not in value and (" " not in value or os.path.lexists(os.path.join(root, value)))
    return f"`{value.replace(os.sep, '/')}`" if is_path and not labels.says_nothing(value) else value


def _real(field: Field) -> list[str]:
    return [value for value in field.values if not labels.says_nothing(value)]


def _as_record(field: Field) -> Record:
    return Record(Block("text", field.start, field.end, field.line), field.end, None)


def _own(snapshot: Snapshot, key: str) -> list[Field]:
    """The fields that a new value replaces. A log entry is history, and a shared label holds something else too."""
    logged = snapshot.within(snapshot.latest_entry) if snapshot.latest_entry else []
    found = [field for field in snapshot.fields if field.key == key and field not in logged and not _other_half(field)]
    return sorted(found, key=lambda field: field.rival is not None)


def _other_half(field: Field) -> str | None:
    """`risks`, for `Next Actions / Risks`."""
    other = labels.second_half(field.label) or ""
    return other if (labels.field_key(other) or labels.section_kind(other)) not in (None, field.key) else None


def _change_field(document: Document, key: str, values: list[str], add: bool) -> Document:
    snapshot = Snapshot(document)
    if add and values:
        known = [value for field in snapshot.named(key) for value in _real(field)]
        own = next(iter(_own(snapshot, key)), None)
        values = [value for value in values if value not in known]
        if values:
            text = _extend(document, own, values) if own else _create(snapshot, key, values)
            document = Document(text, document.single)
    else:
        document = _replace(document, key, values)
    # Notes come in any shape. Rather than leave a field that reads back wrong, write nothing.
    read_back = [value for field in Snapshot(document).named(key) for value in field.values]
    if not all(value in read_back for value in values):
        raise NeedsAttention(f"the {key} cannot be written safely in this snapshot's layout. Edit it by hand.")
    return document


def _replace(document: Document, key: str, values: list[str]) -> Document:
    snapshot = Snapshot(document)
    own = _own(snapshot, key)
    shared = [field for field in snapshot.named(key) if _other_half(field)]
    text = document.text
    for field in sorted([*own, *shared], key=lambda field: -field.start):
        if field in shared:
            label = (_other_half(field) or "").capitalize()
            text = text[: field.start] + text[field.start :].replace(field.label.strip("*_ :："), label, 1)
        elif field is own[0] and not field.rival:
            text = _rewrite(text, field, values)
        else:
            text = splice.cut(text, [(field.start, field.end)])
    if not own or own[0].rival:
        text = _create(Snapshot(Document(text, document.single)), key, values)
    return Document(text, document.single)


def _empty(label: str, key: str) -> str:
    return "UNKNOWN" if key in SCALARS else "无" if labels.is_chinese(label) else "none"


def _rewrite(text: str, field: Field, values: list[str]) -> str:
    old = lines_of(text[field.start : field.end])[1:]
    numbered = any(line.lstrip()[:1].isdigit() and marker_length(line.lstrip()) for line in old[:2])
    prefix = field.prefix.rstrip("\r\n")
    if field.shape == "row":
        cell = "<br>".join(values or [_empty(field.label, field.key)]).replace("|", "\\|")
        return splice.replace(text, field.start, field.end, f"{prefix}{cell} |")
    if field.shape == "heading":
        body = _bullets(values, "", numbered) if field.key in LISTS and values else None
        body = body or splice.escape_label(values[0] if values else _empty(field.label, field.key))
        return splice.replace(text, field.start, field.end, "\n".join([*prefix.splitlines(), "", body]), spaced=True)
    is_item = bool(marker_length(prefix.lstrip()))
    lines = _line(prefix, field.key, values, numbered)
    return splice.replace(text, field.start, field.end, lines, spaced=not is_item and "\n" in lines)


def _line(prefix: str, key: str, values: list[str], numbered: bool = False) -> str:
    """`prefix` is the label as written, with its bullet if it has one."""
    width = marker_length(prefix.lstrip())
    if key in LISTS and len(values) > (0 if width else 1):
        head = prefix.rstrip() if width else f"- {prefix.strip().lstrip('#> ')}"
        return f"{head}\n{_bullets(values, ' ' * (indent_of(head) + (width or 1) + 1), numbered)}"
    gap = "" if prefix.endswith((" ", "：")) else " "
    return prefix + gap + splice.escape_label(values[0] if values else _empty(prefix, key))


def _bullets(values: list[str], indent: str, numbered: bool, first: int = 1) -> str:
    markers = (f"{number}." if numbered else "-" for number in range(first, first + len(values)))
    return "\n".join(f"{indent}{m} {splice.escape_label(value)}" for m, value in zip(markers, values, strict=True))


def _extend(document: Document, field: Field, values: list[str]) -> str:
    lines = lines_of(document.text[field.start : field.end])
    bullet = next((line for line in lines[1:] if marker_length(line.lstrip())), None)
    if bullet is None or not _real(field):
        return _rewrite(document.text, field, _real(field) + values)
    added = _bullets(values, " " * indent_of(bullet), bullet.lstrip()[0].isdigit(), len(field.values) + 1)
    return splice.insert(document.text, field.end, added)


def _create(snapshot: Snapshot, key: str, values: list[str]) -> str:
    """A new bullet after the state's others and in their style, or at the top."""
    document = snapshot.document
    top = document.sections[0].start if document.sections else len(document.text)
    beside = snapshot.within(snapshot.state) if snapshot.state else [f for f in snapshot.fields if f.end <= top]
    ends = {block.end for block in document.blocks if block.kind == "item"}
    beside = [field for field in beside if field.end in ends and field.prefix[:2] in ("- ", "* ", "+ ")]
    chinese = labels.is_chinese("".join(field.label for field in beside) or document.text)
    label = _LABELS[key][chinese]
    if beside:
        prefix = beside[-1].prefix.replace(beside[-1].label.strip("*_ "), label, 1)
        return splice.insert(document.text, beside[-1].end, _line(prefix, key, values))
    first = snapshot.state.blocks[0] if snapshot.state else next(iter(document.blocks), None)
    is_title = first and (first.level == 1 or (first.level and snapshot.state))
    at = len(document.text) if first is None else first.end if is_title else first.start
    return splice.insert(document.text, at, _line(f"- {label}{'：' if chinese else ': '}", key, values), spaced=True)


def _touch(document: Document, now: datetime) -> str:
    updated = _own(Snapshot(document), "updated")
    return _rewrite(document.text, updated[0], [f"{now:%Y-%m-%d %H:%M}"]) if updated else document.text
