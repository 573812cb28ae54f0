"""The repositories in which the owner lets a headless agent start. It runs their hooks without asking."""

import os

from handoff import git
from handoff.chat.database import db


def root_of(folder: str) -> str:
    """What one confirmation covers: the repository around the folder, or else the folder alone."""
    folder = os.path.realpath(folder)
    root = git.work_tree(folder)
    # A home folder kept in git must not vouch for everything that is downloaded into it.
    return folder if root in (None, os.path.realpath(os.path.expanduser("~"))) else str(root)


def is_trusted(folder: str) -> bool:
    return db().execute("SELECT 1 FROM chat_trusted WHERE folder = ?", (root_of(folder),)).fetchone() is not None


def grant(folder: str) -> None:
    db().execute("INSERT OR IGNORE INTO chat_trusted VALUES (?)", (root_of(folder),))


def revoke(root: str) -> None:
    db().execute("DELETE FROM chat_trusted WHERE folder = ?", (root,))
