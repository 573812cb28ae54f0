"""Reading and replacing files so that nothing in them changes by accident. Light: hooks import it."""

from __future__ import annotations

import os
import stat

from handoff.errors import HandoffError

MAX_BYTES = 64 * 1024 * 1024
CACHE_DIR = ".handoff-cache"
DRAFT_SUFFIX = ".handoff-tmp"


class Unreadable(HandoffError):
    """A file that we leave alone, with the reason."""


class ChangedMeanwhile(HandoffError):
    """Something else wrote the file between our read and our write."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{path} changed while it was being edited. Run the command again.")


def decode(data: bytes, name: str) -> str:
    """Strict UTF-8. Line ends and a BOM stay in the text, so encoding it gives the same bytes back."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Unreadable(f"{name} is not UTF-8 (line {line}). Save it as UTF-8.") from None


def read_bytes(path: str, name: str | None = None) -> bytes | None:
    """The file's bytes, or None if there is no such file. `name` is what an error calls it."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not stat.S_ISREG(status.st_mode):
        raise Unreadable(f"{name or path} is not a regular file. Move it out of the way.")
    if status.st_size > MAX_BYTES:
        raise Unreadable(f"{name or path} is over {MAX_BYTES >> 20} MiB. Split it by hand.")
    with open(path, "rb") as file:
        return file.read()


def read_text(path: str, name: str | None = None) -> str | None:
    data = read_bytes(path, name)
    return None if data is None else decode(data, name or path)


def write_atomic(path: str, data: bytes, mode: int | None = None) -> None:
    """Replace the file in one step. It keeps its mode unless one is given, and a symlink stays a symlink."""
    with _Draft(path, data, mode) as draft:
        draft.publish()


def replace_if_unchanged(path: str, expected: bytes | None, data: bytes, mode: int | None = None) -> None:
    """`write_atomic`, but only if the file still holds `expected` (None: it must not exist)."""
    with _Draft(path, data, mode) as draft:
        # Checked after the slow write, so that the gap before the rename is as short as it can be.
        if read_bytes(path) != expected:
            raise ChangedMeanwhile(path)
        draft.publish()


def replace_keeping_appends(path: str, expected: bytes, data: bytes) -> None:
    """`replace_if_unchanged`, except that whatever was appended to the file meanwhile is carried over."""
    with _Draft(path, data, None) as draft, open(path, "rb") as old:
        if old.read(len(expected)) != expected or not os.path.samestat(os.fstat(old.fileno()), os.stat(path)):
            raise ChangedMeanwhile(path)
        _append(draft.temporary, old.read())
        if os.name == "nt":
            old.close()  # Windows does not replace an open file.
        draft.publish()
        if not old.closed:
            _append(path, old.read())


def _append(path: str, data: bytes) -> None:
    if data:
        with open(path, "ab") as file:
            file.write(data)


class _Draft:
    """A file's next contents, on disk beside it until they are published or dropped."""

    def __init__(self, path: str, data: bytes, mode: int | None) -> None:
        self._path, self._data = path, data
        self._target = os.path.realpath(path)
        self._mode = mode_of(self._target) if mode is None else mode
        folder, name = os.path.split(self._target)
        os.makedirs(folder, exist_ok=True)
        self.temporary = os.path.join(folder, f".{name}.{os.urandom(4).hex()}{DRAFT_SUFFIX}")

    def __enter__(self) -> _Draft:
        mode = 0o666 if self._mode is None else 0o600
        try:
            with open(self.temporary, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
                file.write(self._data)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            self.__exit__()
            raise OSError(error.errno, error.strerror, self._path) from error
        return self

    def __exit__(self, *_: object) -> None:
        if os.path.exists(self.temporary):
            os.unlink(self.temporary)

    def publish(self) -> None:
        if self._mode is not None:
            os.chmod(self.temporary, self._mode)
        os.replace(self.temporary, self._target)


def mode_of(path: str) -> int | None:
    return stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else None


def inside(root: str, relative: str) -> str:
    """The path of `relative` under `root`, refused if a symlink or `..` leads out of it."""
    path = os.path.join(root, *relative.split("/"))
    if not (os.path.realpath(path) + os.sep).startswith(os.path.join(os.path.realpath(root), "")):
        raise HandoffError(f"{relative} is a symlink out of the repository. Replace it with a real file or folder.")
    return path


def cache_path(root: str, name: str, *, create: bool = True) -> str:
    """A path in the work tree's own cache folder, which ignores itself and is writable in a sandbox."""
    path = inside(root, f"{CACHE_DIR}/{name}")
    ignore_file = os.path.join(root, CACHE_DIR, ".gitignore")
    if create and not os.path.lexists(ignore_file):
        write_atomic(ignore_file, b"*\n")
    return path


def line_end(text: str) -> str:
    """The line end that new lines in this text should use: that of its first line."""
    first = text.find("\n")
    if first < 0 and "\r" in text:
        return "\r"
    return "\r\n" if first > 0 and text[first - 1] == "\r" else "\n"


def resource(relative: str) -> str:
    """The path of a shipped file under templates/, hooks/ or skill/, in a wheel or in a checkout."""
    package = os.path.dirname(os.path.abspath(__file__))
    bundled = os.path.join(package, "_data")
    return os.path.join(bundled if os.path.isdir(bundled) else os.path.dirname(package), *relative.split("/"))
