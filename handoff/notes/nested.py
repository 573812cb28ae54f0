"""Notes whose root is a subfolder of the work tree, as in a monorepo."""

import os

from handoff import git
from handoff.notes.tree import FOLDER, INDEX


def root_folder(path: str) -> str:
    """The part of a notes file's path that leads to its root, with the slash. Empty at the top."""
    at = f"/{path}".rfind(f"/{FOLDER}/")
    return path[:at] if at >= 0 else path.removesuffix(INDEX)


def ref_ending(root: str) -> str:
    """The end of every ref name for these notes. Empty at the top."""
    folder = os.path.relpath(root, git.work_tree(root)).replace(os.sep, "/")
    return "" if folder == "." else "+" + "".join(c if c.isalnum() else f"%{ord(c):02x}" for c in folder)
