"""`handoff hooks install|uninstall|status`."""

from typing import Annotated, Literal

import typer

from handoff.cli.common import DryRun, Json, Repo, carry_out, print_json

app = typer.Typer()
hooks = typer.Typer(no_args_is_help=True, help="Manage the agent hooks, git hooks and merge driver.")
app.add_typer(hooks, name="hooks")


@hooks.command()
def install(
    repo: Repo = ".",
    platform: Annotated[
        Literal["claude", "codex", "dsh", "both"],
        typer.Option(help="Whose agent hooks to add. DeepSeek Harness has none, so dsh adds only the git parts."),
    ] = "both",
    notify: Annotated[bool, typer.Option("--notify", help="Post this repository's commits to Lark.")] = False,
    to: Annotated[str | None, typer.Option("--to", metavar="NAME", help="Post them to this destination.")] = None,
    dry_run: DryRun = False,
) -> None:
    """Add the hooks and the merge driver, keeping every hook and setting that is already there."""
    from handoff.install.hooks import plan_install
    from handoff.install.plan import Plan
    from handoff.notes.tree import find_root

    plan = Plan(find_root(repo))
    plan_install(plan, {"claude", "codex"} if platform == "both" else {platform}, notify, to)
    carry_out(plan, dry_run)
    if (notify or to) and not dry_run:
        _begin_posting(plan.root)


def _begin_posting(root: str) -> None:
    from handoff.errors import HandoffError
    from handoff.hook import commit_event, spool
    from handoff.notify import settings

    spool.remember(root)
    try:
        settings.resolve(commit_event.Choices(root).destination)
    except HandoffError as error:
        print(f"Cards will wait in the outbox for now: {error}")


@hooks.command()
def uninstall(repo: Repo = ".", dry_run: DryRun = False) -> None:
    """Remove what install added. The notes and their checkpoints stay."""
    from handoff.install.hooks import plan_uninstall
    from handoff.install.plan import Plan
    from handoff.notes.tree import find_root

    plan = Plan(find_root(repo))
    plan_uninstall(plan)
    carry_out(plan, dry_run)


@hooks.command()
def status(repo: Repo = ".", as_json: Json = False) -> None:
    """Show what is installed, and how to add what is not."""
    from dataclasses import asdict

    from handoff.install import hooks as installer
    from handoff.notes.tree import find_root

    rows = installer.status(find_root(repo))
    if as_json:
        print_json([asdict(row) for row in rows])
        return
    for row in rows:
        line = f"{'ok' if row.installed else 'missing':<8} {row.name:<18} {row.detail}"
        print(f"{line}. {row.fix}" if row.fix else line)
