"""Splitting a single notes file, by section, into the multi layout."""

from datetime import datetime

from handoff.install.plan import Plan
from handoff.notes import archive, hazards, labels, splice, tree
from handoff.notes.outline import Section
from handoff.notes.records import Document
from handoff.notes.snapshot import Snapshot

_STATE_HEADING = {"en": "## Current State", "zh": "## 当前状态"}


def plan_migration(plan: Plan, blanks: dict[str, str], language: str, now: datetime) -> None:
    """`blanks` is each kind's empty file. The original is archived first, and is replaced last."""
    document = Document(plan.read(tree.INDEX) or "", single=True)
    hazards.refuse_unless_editable(document, tree.INDEX)
    name = f"single-{now:%Y%m%d-%H%M%S}.md"
    plan.write(f"{tree.ARCHIVE_FOLDER}/{name}", document.text)
    for kind, pieces in _split(document, language).items():
        # Only the workspace keeps its blank's body: the facts found in the repository.
        start = blanks[kind] if kind == "workspace" else blanks[kind].partition("\n")[0] + "\n"
        # A file is already there if an earlier migration was cut short.
        existing = plan.read(tree.PATHS[kind])
        added = [piece for piece in pieces if piece not in (existing or "")]
        text = (existing or start.replace("\n", document.eol)).rstrip("\r\n")
        plan.write(tree.PATHS[kind], (document.eol * 2).join([text, *added]) + document.eol)
    index = plan.read(tree.PATHS["archive"]) or blanks["archive"]
    line = f"- {now:%Y-%m-%d}: [{name}](archive/{name}), {tree.INDEX} as it was before the split"
    plan.write(tree.PATHS["archive"], archive.with_index_lines(index, [line]))
    plan.write(tree.INDEX, blanks["index"].replace("\n", document.eol))


def _split(document: Document, language: str) -> dict[str, list[str]]:
    snapshot = Snapshot(document)
    sections = document.sections
    opening = [block for block in document.blocks if not sections or block.start < sections[0].start]
    opening = opening[1:] if opening and opening[0].level else opening
    pieces: dict[str, list[str]] = {}
    if opening:
        # Free-form notes open with their state.
        is_state = snapshot.state is None or any(field.start < opening[-1].end for field in snapshot.fields)
        text = document.source(Section(opening)).rstrip("\r\n")
        heading = _STATE_HEADING[language] if snapshot.state is None else ""
        pieces["snapshot" if is_state else "workspace"] = [*filter(None, [heading, text])]
    for section in sections:
        kind = _place(document, snapshot, section)
        text = _without_title(document, section, kind, language).rstrip("\r\n")
        if text:
            pieces.setdefault(kind, []).append(text)
    return pieces


def _place(document: Document, snapshot: Snapshot, section: Section) -> str:
    kind = document.kind_of(section)
    if kind in tree.KINDS:
        return kind
    holds_state = any(section.start <= field.start < section.end for field in snapshot.fields)
    return "snapshot" if kind or holds_state else "workspace"


def _without_title(document: Document, section: Section, kind: str, language: str) -> str:
    """A heading that only names the kind of note becomes the new file's title."""
    title = section.heading.title
    if labels.section_kind(title) != kind or kind == "risks" or any(map(str.isdigit, title)):
        return document.source(section)
    body = document.text[section.blocks[1].start : section.end] if len(section.blocks) > 1 else ""
    if kind == "snapshot" and body and not section.blocks[1].level:
        return splice.insert(body, 0, _STATE_HEADING[language], spaced=True)
    return body
