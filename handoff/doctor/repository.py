"""Checks of one repository."""

from collections.abc import Iterator

from handoff import git
from handoff.doctor.result import Result
from handoff.hook.commit_event import Choices
from handoff.install import hooks
from handoff.notes import checkpoint, facts, tree
from handoff.notes.check import check
from handoff.notify import settings


def notes(root: str) -> Iterator[Result]:
    found = tree.Notes(root)
    if checkpoint.restorable(root):
        yield Result("warn", "Notes", "some are missing.", facts.RESTORE)
    elif found.layout is None:
        yield Result("warn", "Notes", f"there are none in {root}.", "Run `handoff bootstrap`.")
    elif findings := check(found):
        more = f"`handoff maintain` lists {len(findings) - 1} more." if len(findings) > 1 else ""
        yield Result("fail" if findings[0].unresolved else "warn", "Notes", str(findings[0]), more)
    else:
        yield Result("ok", "Notes", f"{found.layout} layout, in order")


def installed_hooks(root: str) -> Iterator[Result]:
    rows = hooks.status(root)
    if all(row.detail == "not installed" for row in rows):
        yield Result("warn", "Hooks", "no agent hooks, git hooks or merge driver.", rows[0].fix)
        return
    for row in rows:
        yield Result("ok" if row.installed else "warn", row.name, row.detail + "." * bool(row.fix), row.fix)


def commit_cards(root: str) -> Iterator[Result]:
    choices = Choices(root) if git.work_tree(root) else None
    if choices is None or not (choices.notify or choices.watch):
        yield Result("skip", "Commit cards", "off here.", "`handoff hooks install --notify` turns them on.")
        return
    settings.resolve(choices.destination)
    yield Result("ok", "Commit cards", f"to {settings.name_of(choices.destination)}")
