"""`handoff bootstrap`."""

from typing import Annotated, Literal

import typer

from handoff.cli.common import DryRun, Repo, carry_out

app = typer.Typer()


@app.command()
def bootstrap(
    repo: Repo = ".",
    layout: Annotated[
        Literal["multi", "single"] | None,
        typer.Option(help="An index and a folder, or one file. Default: the layout found, else multi."),
    ] = None,
    platform: Annotated[
        Literal["codex", "claude", "dsh", "both"],
        typer.Option(help="Whose rules to write: AGENTS.md for codex and dsh, .claude/CLAUDE.md for claude."),
    ] = "both",
    lang: Annotated[
        Literal["en", "zh"] | None, typer.Option(help="Default: the language of the notes found, else en.")
    ] = None,
    install_hooks: Annotated[
        bool, typer.Option("--install-hooks", help="Also add the agent hooks, git hooks and merge driver.")
    ] = False,
    migrate: Annotated[bool, typer.Option("--migrate", help="Split a single file into the multi layout.")] = False,
    session_prompts: Annotated[
        bool, typer.Option("--session-prompts", help="Also create AGENT_SESSION_PROMPTS.md.")
    ] = False,
    gitignore: Annotated[bool, typer.Option("--gitignore", help="Keep the notes out of commits.")] = False,
    allow_readonly: Annotated[
        bool, typer.Option("--allow-readonly", help="Let Claude Code run a few read-only commands unasked.")
    ] = False,
    skip_codex_rules: Annotated[bool, typer.Option("--skip-codex-rules", help="Leave AGENTS.md alone.")] = False,
    skip_claude_rules: Annotated[bool, typer.Option("--skip-claude-rules", help="Leave CLAUDE.md alone.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Create the notes and the agents' rules. Existing notes are never overwritten."""
    from datetime import datetime

    from handoff.install.bootstrap import Choices, plan_bootstrap
    from handoff.notes import baseline, checkpoint, tree

    root = tree.find_root(repo)
    choices = Choices(
        layout=layout,
        platform=platform,
        language=lang,
        migrate=migrate,
        session_prompts=session_prompts,
        gitignore=gitignore,
        allow_readonly=allow_readonly,
        install_hooks=install_hooks,
        skip_codex_rules=skip_codex_rules,
        skip_claude_rules=skip_claude_rules,
    )
    plan = plan_bootstrap(root, choices, datetime.now())
    if dry_run:
        return carry_out(plan, dry_run)
    is_new = tree.Notes(root).layout is None
    checkpoint.save(root)
    if is_new and checkpoint.restorable(root):
        plan.advice.append("This repository had ignored notes before. `handoff sync restore` merges them in.")
    elif is_new:
        plan.advice.append('Next: handoff update --objective "what you are working on" --next "the first step"')
    carry_out(plan)
    if is_new:
        baseline.record(tree.Notes(root))
    checkpoint.save(root)
    return None
