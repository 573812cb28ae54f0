"""`handoff sync push|pull|restore`."""

from typing import TYPE_CHECKING, Annotated

import typer

from handoff.cli.common import Repo
from handoff.errors import NeedsAttention

if TYPE_CHECKING:
    from handoff.notes.sync_merge import Outcome

app = typer.Typer()
sync = typer.Typer(no_args_is_help=True, help="Restore ignored notes, or share them with other clones.")
app.add_typer(sync, name="sync")

Remote = Annotated[
    str | None, typer.Argument(help="A remote's name or URL. The default is the branch's remote, else origin.")
]


@sync.command()
def push(remote: Remote = None, repo: Repo = ".") -> None:
    """Merge in the remote's notes, then send the present ones. Whoever can read the remote can read them."""
    from handoff.notes import sync_remote
    from handoff.notes.tree import find_root
    from handoff.redact import mask

    root = find_root(repo)
    remote = sync_remote.pick_remote(root, remote)
    outcome, sent = sync_remote.push(root, remote)
    _show(outcome, "Resolve them and push again.")
    print(mask(f"Pushed the notes to {remote}." if sent else f"{remote} already has these notes."))


@sync.command()
def pull(remote: Remote = None, repo: Repo = ".") -> None:
    """Merge the remote's notes into these, by record."""
    from handoff.notes import sync_remote
    from handoff.notes.tree import find_root
    from handoff.redact import mask

    root = find_root(repo)
    remote = sync_remote.pick_remote(root, remote)
    outcome = sync_remote.pull(root, remote)
    if outcome is None:
        print(mask(f"{remote} has no notes yet. `handoff sync push` sends them."))
    elif outcome.written:
        _show(outcome)
    else:
        print("The notes are up to date.")


@sync.command()
def restore(
    repo: Repo = ".",
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="WORKTREE", help="Merge the notes of this work tree, even a removed one."),
    ] = None,
) -> None:
    """Bring back ignored notes after `git clean`, or into a new work tree. It merges, and overwrites nothing."""
    from handoff.notes import sync as work
    from handoff.notes.tree import find_root

    outcome = work.restore(find_root(repo), source)
    _show(outcome)
    if not outcome.written:
        print("Nothing to restore.")


def _show(outcome: "Outcome", advice: str = "Keep what is true, and delete the conflict markers.") -> None:
    for path in outcome.written:
        print(f"{'conflict' if path in outcome.conflicts else 'merged'} {path}")
    if outcome.conflicts:
        raise NeedsAttention(f"both sides edited the same records in {', '.join(outcome.conflicts)}. {advice}")
