"""Finding whole records in the live notes and the archive."""

from __future__ import annotations

from bisect import bisect_right
from contextlib import suppress

from handoff import files, redact
from handoff.errors import HandoffError
from handoff.notes import dates, labels, tree
from handoff.notes.order import order_of
from handoff.notes.records import DATED_KINDS, Document, Record


class Match:
    """`date` is YYYY-MM-DD, or empty. `text` is the whole record, with secrets masked."""

    def __init__(self, path: str, line: int, kind: str, date: str, text: str) -> None:
        self.path = path
        self.line = line
        self.kind = kind
        self.date = date
        self.archived = path.startswith(f"{tree.ARCHIVE_FOLDER}/")
        self.text = text


def search(notes: tree.Notes, query: str, most: int | None = None) -> tuple[list[Match], int, list[str]]:
    """The newest records that hold every word, in any case or width; how many there are; and unreadable files."""
    words = labels.plain(query).split()
    if not words:
        raise HandoffError("the search text is empty. Give a word to look for.")
    found: list[Match] = []
    problems = []
    # Live notes, then archives from the latest back. Records of one day keep this order.
    latest_first = notes.paths()[::-1]
    for path in sorted(latest_first, key=lambda path: path.startswith(f"{tree.ARCHIVE_FOLDER}/")):
        try:
            text = notes.text(path) or ""
        except files.Unreadable as error:
            problems.append(str(error))
            continue
        if _holds(text, words):
            found += _matches(path, text, words)
    # What is live and has no date is the present state.
    found.sort(key=lambda match: match.date or ("" if match.archived else "9"), reverse=True)
    for match in found[:most]:
        match.text = redact.mask(match.text)
    return found[:most], len(found), problems


def mentions(notes: tree.Notes, marker: str) -> bool:
    for path in notes.paths():
        with suppress(files.Unreadable):
            if marker in (notes.text(path) or ""):
                return True
    return False


def _holds(text: str, words: list[str]) -> bool:
    folded = labels.plain(text.replace("\\|", "|"))
    return all(word in folded for word in words)


def _matches(path: str, text: str, words: list[str]) -> list[Match]:
    name = path.rpartition("/")[2]
    own_kind = next((kind for kind in tree.KINDS if name.startswith(kind)), None)
    document = Document(text, single=own_kind is None)
    records: list[tuple[str, Record]] = []
    for kind in DATED_KINDS if own_kind is None else {own_kind} & set(DATED_KINDS):
        records += ((kind, record) for record in order_of(document, kind).newest_to_oldest())
    records += ((own_kind or "notes", record) for record in _other_blocks(document, [r for _, r in records]))
    return [
        Match(path, record.line, kind, str(record.date or ""), document.source(record).rstrip())
        for kind, record in records
        if _holds(document.source(record), words)
    ]


def _other_blocks(document: Document, records: list[Record]) -> list[Record]:
    """Each item or paragraph that is in no record, dated by its heading."""
    spans = sorted((record.start, record.end) for record in records)
    others = []
    date = None
    for block in document.blocks:
        date = dates.find_date(block.title) if block.level else date
        at = bisect_right(spans, (block.start, len(document.text))) - 1
        if at < 0 or spans[at][1] <= block.start:
            others.append(Record(block, block.end, date))
    return others
