"""The one way we start git. Light: hooks import it, and `subprocess` loads only on the first call."""

from __future__ import annotations

import os

from handoff.errors import HandoffError

# What ties a git process to the repository or index of the hook that it runs in.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")


class GitError(HandoffError):
    """git failed, or is not installed."""


class Call:
    """A running git command. Start several, then collect them, and they overlap."""

    def __init__(self, root: str, *arguments: str, env: dict[str, str] | None = None) -> None:
        import subprocess

        self._name = arguments[0]
        environment = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
        # Without optional locks, `git status` cannot collide with the user's own git command.
        environment |= {"GIT_OPTIONAL_LOCKS": "0", **(env or {})}
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(
                ["git", "-C", root, *arguments], stdin=pipe, stdout=pipe, stderr=pipe, env=environment
            )
        except FileNotFoundError:
            raise GitError("git is not on PATH. Install git and try again.") from None

    def result(self, stdin: bytes = b"") -> tuple[int, bytes, bytes]:
        """Exit code, stdout and stderr."""
        out, err = self._process.communicate(stdin)
        return self._process.returncode, out, err

    def data(self, stdin: bytes = b"") -> bytes:
        code, out, err = self.result(stdin)
        if code:
            raise GitError(f"git {self._name} failed: {' '.join(err.decode(errors='replace').split())}")
        return out

    def text(self, stdin: bytes = b"") -> str:
        return self.data(stdin).decode(errors="replace").rstrip("\n")

    def text_or_none(self, stdin: bytes = b"") -> str | None:
        """For questions where failing is an answer: an unset key, an unborn HEAD, no repository."""
        try:
            return self.text(stdin)
        except GitError:
            return None


def run(root: str, *arguments: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> str:
    return Call(root, *arguments, env=env).text(stdin)


def ask(root: str, *arguments: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> str | None:
    return Call(root, *arguments, env=env).text_or_none(stdin)


def setting(root: str, name: str) -> str | None:
    """`git config handoff.NAME`."""
    return ask(root, "config", "--get", f"handoff.{name}")


def flag(root: str, name: str) -> bool:
    return ask(root, "config", "--type=bool", "--get", f"handoff.{name}") == "true"


def nearest(start: str, *names: str) -> str | None:
    """The closest folder, from `start` upwards, that holds one of `names`."""
    folder = os.path.abspath(start)
    while not any(os.path.lexists(os.path.join(folder, name)) for name in names):
        folder, child = os.path.split(folder)
        if not child:
            return None
    return folder


def work_tree(start: str) -> str | None:
    """The top of the work tree around `start`, found without starting git."""
    return nearest(start, ".git")


def read_blobs(root: str, names: list[str], env: dict[str, str] | None = None) -> list[bytes | None]:
    """The contents of many objects (`REV:path`, `:path` or an id) from one process; None where one is missing."""
    out = Call(root, "cat-file", "--batch", env=env).data("".join(f"{name}\n" for name in names).encode())
    blobs: list[bytes | None] = []
    at = 0
    for _ in names:
        end = out.index(b"\n", at)
        size = out[at:end].rpartition(b" ")[2]
        blobs.append(out[end + 1 : end + 1 + int(size)] if size.isdigit() else None)
        at = end + 1 + (int(size) + 1 if size.isdigit() else 0)
    return blobs
