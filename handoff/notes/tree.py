"""Where the notes are: their root, their layout, and their files from disk or from anywhere else."""

from __future__ import annotations

import os

from handoff import files, git
from handoff.errors import HandoffError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handoff.notes.records import Document

INDEX = "AGENT_HANDOFF.md"
FOLDER = ".agent-handoff"
ARCHIVE_FOLDER = f"{FOLDER}/archive"
KINDS = ("snapshot", "workspace", "decisions", "work-log", "validation", "backlog", "risks", "archive")
PATHS = {kind: f"{FOLDER}/{kind}.md" for kind in KINDS}
LIVE_PATHS = (INDEX, *PATHS.values())


def find_root(start: str = ".") -> str:
    """The closest folder with notes or a `.git`, else `start` itself: notes work in a plain folder too."""
    if not os.path.isdir(start):
        raise HandoffError(f"{start} is not a folder. Pass the repository with --repo.")
    return git.nearest(start, INDEX, FOLDER, ".git") or os.path.abspath(start)


def is_note(path: str) -> bool:
    """Is this root-relative, slash-separated path one of the notes?"""
    if path == INDEX:
        return True
    parts = path.split("/")
    plain = all(part and part[0] != "." and "\\" not in part and ":" not in part for part in parts[1:])
    return parts[0] == FOLDER and path.endswith(".md") and plain


def note_paths(root: str) -> list[str]:
    """Every notes file on disk, archives included."""
    found = [INDEX] if os.path.lexists(os.path.join(root, INDEX)) else []
    for folder, _, names in os.walk(files.inside(root, FOLDER)):
        relative = os.path.relpath(folder, root).replace(os.sep, "/")
        found += (f"{relative}/{name}" for name in names)
    return sorted(filter(is_note, found))


class Notes:
    """A set of notes. Given `contents` (path to bytes) they are those of a commit or the index, not the disk's."""

    def __init__(self, root: str, contents: dict[str, bytes] | None = None) -> None:
        self.root = root
        self._contents = contents
        self._texts: dict[str, str | None] = {}
        self._documents: dict[str, Document] = {}
        self.layout = self._find_layout()

    def exists(self, path: str) -> bool:
        if self._contents is not None:
            return path in self._contents
        return os.path.lexists(os.path.join(self.root, path))

    def paths(self) -> list[str]:
        return note_paths(self.root) if self._contents is None else sorted(self._contents)

    def text(self, path: str) -> str | None:
        """The file's exact text, or None if it is missing. Raises `files.Unreadable`."""
        if path not in self._texts:
            if self._contents is None:
                data = files.read_bytes(files.inside(self.root, path), path)
            else:
                data = self._contents.get(path)
            self._texts[path] = None if data is None else files.decode(data, path)
        return self._texts[path]

    def path_of(self, kind: str) -> str:
        """The file that holds this kind of note. The single layout keeps all but the archive in one."""
        return INDEX if self.layout == "single" and kind != "archive" else PATHS[kind]

    def suppose(self, path: str, text: str) -> None:
        """Read on as if the file held `text`, for a dry run."""
        self._texts[path] = text
        self._documents.pop(path, None)

    def document(self, kind: str) -> Document:
        """The file that holds this kind of note, parsed once. A missing file is empty."""
        # Hooks that find nothing to do should not pay for the parsers.
        from handoff.notes.records import Document

        path = self.path_of(kind)
        if path not in self._documents:
            self._documents[path] = Document(self.text(path) or "", single=path == INDEX)
        return self._documents[path]

    def _find_layout(self) -> str | None:
        # A single file that has been rotated has an archive folder beside it, and is still single.
        if any(self.exists(path) for kind, path in PATHS.items() if kind != "archive"):
            return "multi"
        if not self.exists(INDEX):
            return None
        return "multi" if self.has_index() else "single"

    def has_index(self) -> bool:
        """Is the main file an index, rather than the notes themselves?"""
        try:
            text = self.text(INDEX) or ""
        except files.Unreadable:
            return False
        return "## Handoff Layout" in text and PATHS["snapshot"] in text


def open_notes(root: str) -> Notes:
    notes = Notes(root)
    if notes.layout is None:
        raise HandoffError(f"no handoff notes in {root}. Run `handoff bootstrap` there.")
    return notes
