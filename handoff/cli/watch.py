"""`handoff watch`."""

from typing import Annotated

import typer

from handoff.cli.common import Repo

app = typer.Typer()


@app.command()
def watch(
    repo: Repo = ".",
    background: Annotated[
        bool, typer.Option("--background", help="Leave it to the daemon, by setting git config handoff.watch.")
    ] = False,
) -> None:
    """Show the handoff state live, and post real changes if the repository opted in."""
    import os

    from handoff.notes.tree import find_root, open_notes

    root = os.path.realpath(open_notes(find_root(repo)).root)
    if background:
        _leave_to_daemon(root)
        return
    import asyncio
    import contextlib

    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(_show(root))


def _leave_to_daemon(root: str) -> None:
    from handoff import control, git
    from handoff.hook import spool
    from handoff.hook.commit_event import Choices
    from handoff.notify import settings

    settings.resolve(Choices(root).destination)
    git.run(root, "config", "--local", "handoff.watch", "true")
    spool.remember(root)
    control.ensure_daemon()
    print("The daemon now posts this repository's changes. `git config --unset handoff.watch` ends that.")


async def _show(root: str) -> None:
    import time

    from rich.console import Console

    from handoff.hook.commit_event import Choices
    from handoff.lark.settings import language
    from handoff.notify import card, failures, watcher

    def wanted(choices: Choices) -> bool:
        return choices.notify or choices.watch

    console, last = Console(), None
    posting = (
        "Changes go to Lark" if wanted(Choices(root)) else "`handoff hooks install --notify` posts changes to Lark"
    )
    async for seen in watcher.follow(lambda: [root], wanted):
        if last == (last := (seen.update.branch, seen.update.state)):
            continue
        console.clear()
        print(card.as_text(card.build([seen.update], language())), *failures.failures(root), sep="\n")
        print(f"\n{time.strftime('%X')} {'Queued for Lark' if seen.posted else posting}. Ctrl-C stops.\n", flush=True)
