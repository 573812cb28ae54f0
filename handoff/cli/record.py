"""`handoff update`, `log`, `decide`, `verify`, `task` and `risk`."""

import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from handoff.cli.common import Repo
from handoff.notes.tree import find_root

if TYPE_CHECKING:
    from handoff.notes.edit import Recorded

app = typer.Typer()
task = typer.Typer(no_args_is_help=True, help="Add to the backlog, or tick an item.")
risk = typer.Typer(no_args_is_help=True, help="Record a risk, or move a resolved one to the archive.")
app.add_typer(task, name="task")
app.add_typer(risk, name="risk")

Text = Annotated[str, typer.Argument(metavar="TEXT", show_default=False)]
Part = Annotated[str, typer.Argument(metavar="TEXT", help="Enough of its text to tell it from the others.")]
Values = list[str] | None


def _show(recorded: "Recorded") -> None:
    print(recorded.describe())


@app.command()
def update(
    objective: Annotated[str | None, typer.Option(metavar="TEXT", help="What the work is for.")] = None,
    status: Annotated[str | None, typer.Option(metavar="TEXT", help="Where it stands.")] = None,
    next_actions: Annotated[Values, typer.Option("--next", metavar="TEXT", help="A next action. Repeatable.")] = None,
    files: Annotated[Values, typer.Option("--file", metavar="PATH", help="An active file. Repeatable.")] = None,
    blockers: Annotated[Values, typer.Option("--blocker", metavar="TEXT", help="A blocker. Repeatable.")] = None,
    questions: Annotated[Values, typer.Option("--question", metavar="TEXT", help="A question. Repeatable.")] = None,
    constraints: Annotated[
        Values, typer.Option("--constraint", metavar="TEXT", help="A rule for this work. Repeatable.")
    ] = None,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who is working. Claude Code and Codex are recognised.")
    ] = None,
    add: Annotated[bool, typer.Option("--add", help="Extend the lists instead of replacing them.")] = False,
    clear: Annotated[Values, typer.Option(metavar="FIELD", help="Empty a field. Repeatable.")] = None,
    repo: Repo = ".",
) -> None:
    """Replace the given fields of the snapshot, and print what they held."""
    from handoff.notes import update as snapshot

    scalars = {"objective": objective, "status": status, "agent": agent}
    lists = {"next": next_actions, "files": files, "blockers": blockers}
    lists |= {"questions": questions, "constraints": constraints}
    fields = {key: [value] for key, value in scalars.items() if value is not None}
    fields |= {key: values for key, values in lists.items() if values}
    for key in map(snapshot.field_named, clear or []):
        if fields.setdefault(key, []):
            raise typer.BadParameter(f"{key} is both given and cleared.")
    if not fields:
        raise typer.BadParameter("give a field to change, such as --status TEXT.")
    _show(snapshot.update(find_root(repo), fields, add))


@app.command()
def log(
    text: Text,
    title: Annotated[str, typer.Option(metavar="TEXT", help="Words for the entry's heading.")] = "",
    repo: Repo = ".",
) -> None:
    """Add a dated entry to the work log. Each line of TEXT is one point."""
    from handoff.notes.record import add_log

    _show(add_log(find_root(repo), text, title))


@app.command()
def decide(
    text: Text,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why.", show_default=False)],
    evidence: Annotated[str, typer.Option(metavar="TEXT", help="The file, test or source that shows it.")] = "",
    repo: Repo = ".",
) -> None:
    """Record a lasting decision with its reason."""
    from handoff.notes.record import add_decision

    _show(add_decision(find_root(repo), text, reason, evidence))


@app.command(context_settings={"allow_interspersed_args": False})
def verify(
    command: Annotated[Values, typer.Argument(metavar="-- COMMAND...", show_default=False)] = None,
    not_run: Annotated[
        str | None, typer.Option("--not-run", metavar="REASON", help="Record that it was skipped, and why.")
    ] = None,
    repo: Repo = ".",
) -> None:
    """Run a check, pass on its output and exit code, and record which code it ran on."""
    from handoff.errors import HandoffError
    from handoff.notes import verify as checks

    root = find_root(repo)
    if not_run is not None:
        return _show(checks.record_not_run(root, command or [], not_run))
    if not command:
        raise typer.BadParameter("give a command, as in `handoff verify -- pytest -q`.")
    run = checks.run_check(root, command, os.path.abspath(repo))
    try:
        recorded = checks.record_run(root, run)
    except HandoffError as error:
        error.exit_code = run.exit_code or error.exit_code
        raise
    recorded.subject = run.result
    # Standard output is the command's alone.
    print(f"handoff: {recorded.describe()}", file=sys.stderr)
    raise typer.Exit(run.exit_code)


@task.command("add")
def add_task(text: Text, repo: Repo = ".") -> None:
    """Add an open item to the backlog."""
    from handoff.notes import items

    _show(items.add_task(find_root(repo), text))


@task.command("done")
def finish_task(text: Part, repo: Repo = ".") -> None:
    """Tick an open item."""
    from handoff.notes import items

    _show(items.finish_task(find_root(repo), text))


@risk.command("add")
def add_risk(
    text: Text,
    blocker: Annotated[bool, typer.Option("--blocker", help="It stops the work now.")] = False,
    unknown: Annotated[bool, typer.Option("--unknown", help="It needs confirming.")] = False,
    repo: Repo = ".",
) -> None:
    """Record a risk, a lasting blocker or an unknown."""
    from handoff.notes import items

    _show(items.add_risk(find_root(repo), text, "blocker" if blocker else "unknown" if unknown else "risk"))


@risk.command("resolve")
def resolve_risk(text: Part, repo: Repo = ".") -> None:
    """Move a risk that no longer holds to the archive."""
    from handoff.notes import items

    _show(items.resolve_risk(find_root(repo), text))
