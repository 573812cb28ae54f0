"""`handoff skill install`."""

from enum import StrEnum
from typing import Annotated

import typer

from handoff.cli.common import DryRun, Repo, carry_out

app = typer.Typer()
skill = typer.Typer(no_args_is_help=True, help="Teach an agent to use handoff.")
app.add_typer(skill, name="skill")


class Platform(StrEnum):
    claude = "claude"
    codex = "codex"
    dsh = "dsh"
    both = "both"


@skill.command()
def install(
    repo: Repo = ".",
    platform: Annotated[
        list[Platform] | None,
        typer.Option(help="The agent; repeat it for several. The default, both, is Claude Code and Codex."),
    ] = None,
    user: Annotated[bool, typer.Option("--user", help="Install in your home folder, for every project.")] = False,
    mcp: Annotated[bool, typer.Option("--mcp", help="Also register `handoff mcp` with the agent.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Copy the skill to where the agent looks for it, or update the copy that is there."""
    from handoff import git
    from handoff.install.plan import Plan
    from handoff.install.skill import plan_install
    from handoff.notes.tree import find_root

    root = find_root(repo)
    plan = Plan(git.work_tree(root) or root)
    names = {choice.value for choice in platform or [Platform.both]}
    if "both" in names:
        names = names - {"both"} | {"claude", "codex"}
    plan_install(plan, names, user)
    if mcp:
        from handoff.install import mcp as server

        server.plan_registration(plan, names, user)
        if user and "claude" in names and not dry_run:
            print(server.register_with_claude())
    carry_out(plan, dry_run)
