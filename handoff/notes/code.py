"""The code as it is now: branch, uncommitted files, and a fingerprint that committing does not change. Light."""

from __future__ import annotations

import os
import stat
import zlib

from handoff import files, git
from handoff.notes import tree

# Past these, uncommitted files are known by size and time instead of being read.
_HASHED_FILES = 2000
_HASHED_BYTES = 32 * 1024 * 1024


class Pending:
    """git at work on `Code`, so that the caller can parse notes meanwhile."""

    def __init__(self, root: str) -> None:
        self._root = root
        options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all")
        self._status = git.Call(root, "status", *options, "--", ".")
        self._index = git.Call(root, "ls-files", "--stage", "-z")

    def result(self) -> Code:
        # The listing outgrows its pipe, so it is drained while `git status` is still busy.
        try:
            index = self._index.data()
        finally:
            status = self._status.data()
        return Code(self._root, status, index)


def read_code(root: str) -> Code | None:
    """None in a plain folder, or where git cannot read the repository."""
    try:
        return Pending(root).result() if git.work_tree(root) else None
    except git.GitError:
        return None


class Code:
    """All but the notes, with paths from their root. `head` is None when unborn, and `branch` when detached."""

    def __init__(self, root: str, status: bytes, index: bytes) -> None:
        self.root = root
        self._index = index
        self._entries: dict[str, str] | None = None
        self.head: str | None = None
        self.branch: str | None = None
        # Path to the mode that git would give it, where git said.
        self.uncommitted: dict[str, str] = {}
        self.untracked: set[str] = set()
        prefix = os.path.relpath(root, git.work_tree(root)).replace(os.sep, "/") + "/"
        for line in os.fsdecode(status).split("\0")[:-1]:
            parts = line.split(" ", {"#": 2, "1": 8, "u": 10}.get(line[0], 1))
            if line[0] != "#":
                self._add(parts, parts[-1].removeprefix(prefix).rstrip("/"))
            elif parts[1] == "branch.oid" and parts[2] != "(initial)":
                self.head = parts[2]
            elif parts[1] == "branch.head" and parts[2] != "(detached)":
                self.branch = parts[2]

    def _add(self, parts: list[str], path: str) -> None:
        ours = path == tree.INDEX or path.startswith(f"{tree.FOLDER}/") or path.endswith(files.DRAFT_SUFFIX)
        if path and not ours:
            self.uncommitted[path] = parts[5] if parts[0] == "1" else ""
            self.untracked.update([path] if parts[0] == "?" else [])

    def entries(self) -> dict[str, str]:
        """The mode and id that each uncommitted file would have in the index; empty for one that is gone."""
        if self._entries is None:
            self._entries = _identify(self.root, self.uncommitted)
        return self._entries

    def entry(self, path: str) -> str:
        if path in self.uncommitted:
            return self.entries()[path]
        start, end = self._span(os.fsencode(path))
        return self._index[start:end].partition(b" 0\t")[0].decode()

    def fingerprint(self, leave_out: set[str] | None = None) -> str:
        """A checksum of the index as it would be after `git add --all`."""
        folder = tree.FOLDER.encode()
        edits = [(self._seek(folder + b"/"), self._seek(folder + b"0"), b"", b"")]
        for path, entry in {**self.entries(), tree.INDEX: ""}.items():
            name = os.fsencode(path)
            line = b"%s 0\t%s\0" % (entry.encode(), name) if entry and path not in (leave_out or ()) else b""
            edits.append((*self._span(name), name, line))
        index = memoryview(self._index)
        checksum = at = 0
        for start, end, _, line in sorted(edits):
            checksum = zlib.crc32(line, zlib.crc32(index[at:start], checksum))
            at = max(at, end)
        return f"{zlib.crc32(index[at:], checksum):08x}"

    def _span(self, name: bytes) -> tuple[int, int]:
        return self._seek(name), self._seek(name + b"\0")

    def _seek(self, name: bytes) -> int:
        """Where the first entry that does not sort before `name` starts. Splitting 50,000 entries costs far more."""
        index = self._index
        low, high = 0, len(index)
        while low < high:
            start = index.rfind(b"\0", 0, (low + high) // 2) + 1
            end = index.index(b"\0", start)
            if index[index.index(b"\t", start) + 1 : end] < name:
                low = end + 1
            else:
                high = start
        return low


def _identify(root: str, modes: dict[str, str]) -> dict[str, str]:
    entries = dict.fromkeys(modes, "")
    hashed: dict[str, str] = {}
    room = _HASHED_BYTES
    for path, mode in modes.items():
        full = os.path.join(root, path)
        try:
            state = os.lstat(full)
        except OSError:
            continue
        if stat.S_ISLNK(state.st_mode):
            entries[path] = "120000 " + git.run(root, "hash-object", "--stdin", stdin=os.fsencode(os.readlink(full)))
        elif stat.S_ISDIR(state.st_mode):
            inner = read_code(full) if os.path.lexists(os.path.join(full, ".git")) else None
            entries[path] = f"160000 {inner.fingerprint() if inner.uncommitted else inner.head}" if inner else ""
        elif state.st_size <= room and len(hashed) < _HASHED_FILES and _can_hash(full, state):
            room -= state.st_size
            executable = state.st_mode & stat.S_IXUSR and os.name != "nt"
            hashed[path] = mode if mode.startswith("100") else "100755" if executable else "100644"
        else:
            entries[path] = f"{state.st_size} {state.st_mtime_ns}"
    entries.update((path, f"{hashed[path]} {blob}") for path, blob in _blob_ids(root, list(hashed)).items())
    return entries


def _blob_ids(root: str, paths: list[str]) -> dict[str, str]:
    """Less those that have gone meanwhile, as an editor's or a build's files do."""
    while paths:
        names = os.fsencode("".join(os.path.join(root, path) + "\n" for path in paths))
        try:
            return dict(zip(paths, git.run(root, "hash-object", "--stdin-paths", stdin=names).split(), strict=True))
        except git.GitError:
            left = [path for path in paths if os.path.lexists(os.path.join(root, path))]
            if left == paths:
                raise
            paths = left
    return {}


def _can_hash(path: str, state: os.stat_result) -> bool:
    return stat.S_ISREG(state.st_mode) and "\n" not in path and "\r" not in path and os.access(path, os.R_OK)
