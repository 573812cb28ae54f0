"""`handoff report`."""

from typing import Annotated

import typer

from handoff.cli.common import Repo

app = typer.Typer()


@app.command()
def report(
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Default: .handoff-cache/report.html.")
    ] = None,
    open_it: Annotated[bool, typer.Option("--open", help="Open it in your browser.")] = False,
    repo: Repo = ".",
) -> None:
    """Write one self-contained HTML page: state, drift, capacity, timeline and transfers."""
    import webbrowser
    from datetime import datetime
    from pathlib import Path

    from handoff import report as page
    from handoff.notes.tree import find_root

    path = page.write(find_root(repo), output, datetime.now())
    print(path)
    if open_it:
        webbrowser.open(Path(path).absolute().as_uri())
