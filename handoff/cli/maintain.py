"""`handoff maintain`."""

from typing import TYPE_CHECKING, Annotated

import typer

from handoff.cli.common import DryRun, Json, Repo, print_json

if TYPE_CHECKING:
    from handoff.notes.archive import Moved

app = typer.Typer()
_SHOWN = 40


@app.command()
def maintain(
    repo: Repo = ".",
    check: Annotated[bool, typer.Option("--check", help="Report problems and write nothing. The default.")] = False,
    compact: Annotated[
        bool, typer.Option("--compact-if-needed", help="Rotate, and archive old sections of an oversized snapshot.")
    ] = False,
    rotate: Annotated[
        bool, typer.Option("--rotate", help="Archive the oldest log entries, checks and finished tasks.")
    ] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Put back the files of the last run that moved any.")] = False,
    staged: Annotated[
        bool, typer.Option("--staged", help="Check what the next commit adds, as pre-commit does.")
    ] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Check the notes, or bring them back within their limits. Exits 2 if something is unresolved."""
    from handoff.notes import tree
    from handoff.notes.check import check as check_notes

    if (check or staged) + (compact or rotate) + undo > 1:
        raise typer.BadParameter("choose one of --check, --compact-if-needed, --rotate and --undo.")
    root = tree.find_root(repo)
    if undo:
        return _undo(root, dry_run, as_json)
    if staged:
        if as_json:
            raise typer.BadParameter("--staged prints for a person. Leave out --json.")
        from handoff.hook import pre_commit

        raise typer.Exit(2 if pre_commit.main(root, strict) else 0)
    notes = tree.open_notes(root)
    moved: list[Moved] = []
    if compact or rotate:
        from handoff.notes.maintain import maintain as maintain_notes

        outcome = maintain_notes(root, compact, dry_run)
        notes, moved = outcome.notes, outcome.moved
    findings = check_notes(notes)
    failed = any(finding.unresolved or strict for finding in findings)
    if as_json:
        report = {"ok": not failed, "layout": notes.layout, "dry_run": dry_run, "moved": [vars(m) for m in moved]}
        print_json({**report, "findings": [finding.as_json() for finding in findings]})
    else:
        lines = [move.describe(dry_run) for move in moved] + [str(finding) for finding in findings[:_SHOWN]]
        lines += [f"{len(findings) - _SHOWN} more findings: see --json."] * (len(findings) > _SHOWN)
        print("\n".join(lines) or "The notes are in order.")
    raise typer.Exit(2 if failed else 0)


def _undo(root: str, dry_run: bool, as_json: bool) -> None:
    from handoff.notes import tree, writer

    tree.open_notes(root)
    paths = writer.undo(root, dry_run)
    if as_json:
        print_json({"ok": True, "dry_run": dry_run, "undone": paths})
    else:
        print("\n".join(f"{'would undo' if dry_run else 'undid'} {path}" for path in paths))
