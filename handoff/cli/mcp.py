"""`handoff mcp`."""

import typer

app = typer.Typer()


@app.command()
def mcp() -> None:
    """Serve the notes and transfer as MCP tools on stdio. `handoff skill install --mcp` registers it."""
    from handoff.mcp.server import build

    build().run()
