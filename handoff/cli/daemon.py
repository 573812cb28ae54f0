"""`handoff daemon`."""

import os
import sys
from typing import Annotated

import typer

from handoff import control
from handoff.cli.common import Json, print_json

app = typer.Typer()
daemon = typer.Typer(no_args_is_help=True, help="Run the background process behind sessions and the Lark bridge.")
app.add_typer(daemon, name="daemon")


@daemon.command()
def start(
    foreground: Annotated[bool, typer.Option("--foreground", help="Stay attached, for systemd or launchd.")] = False,
) -> None:
    """Start the daemon, unless it is running."""
    if foreground:
        os.execve(sys.executable, control.daemon_command(), control.own_environment(dict(os.environ)))
    print(f"The daemon is running (pid {control.ensure_daemon()['pid']}).")


@daemon.command()
def stop() -> None:
    """Stop the daemon. Terminal sessions go on, and queued messages wait."""
    from handoff.daemon import instance

    print("The daemon has stopped." if instance.stop() else "The daemon was not running.")


@daemon.command()
def restart() -> None:
    """Start the daemon afresh. Terminal sessions go on."""
    from handoff.daemon import instance

    try:
        old = control.status()
    except control.NoAnswer:
        old = None
    if old and not old["background"]:  # It stays with whatever supervises it.
        control.call("restart", python=sys.executable)
        control.successor(old)
    else:
        instance.stop()
    start()


@daemon.command()
def status(as_json: Json = False) -> None:
    """Show the daemon, its Lark connection and the ids that it refused. Exits 1 if it is not running."""
    from handoff.daemon.summary import lines

    found = control.status()
    if as_json:
        print_json({"alive": found is not None, **(found or {})})
    else:
        print("\n".join(lines(found)) if found else "The daemon is not running. Run `handoff daemon start`.")
    raise typer.Exit(0 if found else 1)


@daemon.command()
def logs(lines: Annotated[int, typer.Option("--lines", "-n", min=1, max=1_000_000, help="How many.")] = 100) -> None:
    """Print the end of the log, as JSON lines."""
    print("\n".join(control.recent_logs(lines)) or "Nothing has been logged.")
