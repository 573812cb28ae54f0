"""`handoff capture`."""

from typing import Annotated

import typer

from handoff.cli.common import Repo

app = typer.Typer()


@app.command()
def capture(
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="The conversation, or the start of its id. Else the newest.")
    ] = None,
    repo: Repo = ".",
) -> None:
    """Log what a Claude Code or Codex conversation did before it died, from its transcript."""
    from handoff.agents import capture as rescue
    from handoff.notes.tree import find_root

    print(rescue.capture(find_root(repo), session))
