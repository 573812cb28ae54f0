"""Merging the three versions of one notes file."""

from __future__ import annotations

from handoff import files
from handoff.notes import hazards, tree
from handoff.notes.merge.lines import merge_lines, pick
from handoff.notes.merge.nodes import Tree
from handoff.notes.merge.records import TreeMerge
from handoff.notes.merge.sides import Side
from handoff.notes.outline import BOM
from handoff.notes.records import Document

MOST_BYTES = 8 * 1024 * 1024
# Each costs a git process, and a file with more of them was rewritten rather than edited.
_MOST_LINE_MERGES = 100
_KINDS = {path: kind for kind, path in tree.PATHS.items()}


class _NotUnderstood(Exception):
    pass


def merge_file(
    path: str, base: bytes, ours: bytes, theirs: bytes, sides: tuple[Side, Side], marker_size: int = 7
) -> tuple[bytes, bool]:
    """The merged file, and whether it is free of conflicts. `path` is relative to the notes' root."""
    if theirs in (ours, base) or ours == base:
        return (theirs if ours == base else ours), True
    outcomes: list[bool] = []

    def by_lines(base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, bool]:
        return merge_lines(base, ours, theirs, (sides[0].name or "ours", sides[1].name or "theirs"), marker_size)

    def one_record(base: str, ours: str, theirs: str) -> str:
        merged, clean = by_lines(base.encode(), ours.encode(), theirs.encode())
        outcomes.append(clean)
        if len(outcomes) > _MOST_LINE_MERGES or "\0" in base + ours + theirs:
            raise _NotUnderstood
        return merged.decode()

    try:
        documents, bom, eol = _read(path, base, ours, theirs)
        kind = _KINDS.get(path)
        if kind == "snapshot" or path == tree.INDEX:
            from handoff.notes.merge.fields import settle_fields

            documents = settle_fields(documents, sides)
        merged = TreeMerge(sides, one_record, eol).merge(*(Tree(document, kind) for document in documents))
    except (_NotUnderstood, files.Unreadable):
        return by_lines(base, ours, theirs)
    return (bom + merged).encode(), all(outcomes)


def _read(path: str, *versions: bytes) -> tuple[list[Document], str, str]:
    """The three documents with the line ends of the result, and the result's BOM and line end."""
    if path not in tree.LIVE_PATHS or max(map(len, versions)) > MOST_BYTES:
        raise _NotUnderstood
    texts = [files.decode(data, path) for data in versions]
    ends = [files.line_end(text) for text in texts]
    eol = pick(*ends) or ends[1]
    bom = pick(*(BOM * text.startswith(BOM) for text in texts)) or ""
    if "\r" in ends:
        raise _NotUnderstood
    documents = []
    for text, end in zip(texts, ends, strict=True):
        text = text.removeprefix(BOM)
        text = text if end == eol else text.replace("\r\n", "\n").replace("\n", eol)
        documents.append(Document(text + eol if text and not text.endswith("\n") else text, path == tree.INDEX))
    if not all(map(hazards.is_editable, documents)):
        raise _NotUnderstood
    return documents, bom, eol
