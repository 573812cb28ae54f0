"""Packing moved records into archive chunks, and listing the chunks in the index."""

from __future__ import annotations

import zlib

from handoff.notes import limits, splice, tree
from handoff.notes.records import Document, Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from datetime import datetime


class Move:
    """Records on their way to the archive. Each piece is its text and the table header that it needs, if any."""

    def __init__(self, kind: str, eol: str, pieces: list[tuple[str, tuple[int, str] | None]], days: str = "") -> None:
        self.kind = kind
        self.eol = eol
        self.pieces = pieces
        self.days = days

    @classmethod
    def of(cls, document: Document, kind: str, records: list[Record]) -> Move:
        tables = {record.table for record in records}
        headers = {table: (table.start, document.source(table)) if table else None for table in tables}
        dated = sorted((record.date for record in records if record.date), key=lambda date: date.day)
        days = " to ".join(dict.fromkeys([str(dated[0]), str(dated[-1])])) if dated else ""
        return cls(kind, document.eol, [(document.source(record), headers[record.table]) for record in records], days)


class Chunk:
    def __init__(self, path: str, text: str, index_line: str) -> None:
        self.path = path
        self.text = text
        self.index_line = index_line


class Moved:
    """What a run tells its user."""

    def __init__(self, path: str, move: Move, chunks: list[Chunk]) -> None:
        self.path = path
        self.kind = move.kind
        self.records = len(move.pieces)
        self.to = [chunk.path for chunk in chunks]

    def describe(self, dry_run: bool = False) -> str:
        what = f"{self.records} {'section' if self.kind == 'snapshot' else 'record'}{'s' * (self.records != 1)}"
        where = self.to[0] if len(self.to) == 1 else f"{len(self.to)} files in {tree.ARCHIVE_FOLDER}/"
        return f"{'would move' if dry_run else 'moved'} {what} from {self.path} to {where}"


def names_in_use(notes: tree.Notes) -> set[str]:
    return {path.rpartition("/")[2] for path in notes.paths()}


def pack(move: Move, now: datetime, taken: set[str]) -> list[Chunk]:
    """Chunks within the size limit, under names not in `taken`. Only a record larger than that makes one larger."""
    eol = move.eol
    title = f"# Archive: {move.kind}{eol}"
    bodies: list[list[str]] = []
    room = 0
    previous = None
    for text, header in move.pieces:
        text = text if text.endswith(("\n", "\r")) else text + eol
        opening = eol + header[1] if header else eol
        piece = text if header == previous and (header or text.startswith("- ")) else opening + text
        room -= len(piece.encode())
        if room < 0:
            piece = opening + text
            bodies.append([])
            room = limits.CHUNK_BYTES - len((title + piece).encode())
        bodies[-1].append(piece)
        previous = header
    chunks = []
    for number, body in enumerate(bodies, 1):
        text = title + "".join(body)
        part = f"-{number:0{len(str(len(bodies)))}}" if len(bodies) > 1 else ""
        # The checksum keeps two branches that archive in the same second from making one name for two files.
        checksum = zlib.crc32(text.encode())
        while (name := f"{move.kind}-{now:%Y%m%d-%H%M%S}{part}-{checksum % 16**6:06x}.md") in taken:
            checksum += 1
        taken.add(name)
        span = f", {move.days}" if move.days and len(bodies) == 1 else ""
        line = f"- {now:%Y-%m-%d}: [{name}](archive/{name}), {len(body)} from {move.kind}{span}"
        chunks.append(Chunk(f"{tree.ARCHIVE_FOLDER}/{name}", text, line))
    return chunks


def with_index_lines(index: str | None, lines: list[str]) -> str:
    """The index with those of `lines` that it lacks."""
    document = Document(index or "# Handoff Archive\n")
    lines = [line for line in lines if line not in document.text]
    if not lines:
        return document.text
    listed = [record for record in document.records("archive") if "archive/" in document.source(record)]
    if listed:
        return splice.insert(document.text, listed[-1].end, "\n".join(lines))
    heading = "## Chunks\n\n" if document.sections else ""
    return splice.insert(document.text, len(document.text), heading + "\n".join(lines), spaced=True)
