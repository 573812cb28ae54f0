"""The root command. A command's module loads only when it is called, so each one starts as fast as typer can."""

import importlib
import io
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from handoff import __version__

# Help panel, then command, then the module under handoff.cli whose `app` holds that command.
PANELS = {
    "Notes": {
        "bootstrap": "bootstrap",
        "maintain": "maintain",
        "resume": "recover",
        "status": "recover",
        "search": "recover",
        "report": "report",
    },
    "Record": {**dict.fromkeys(["update", "log", "decide", "verify", "task", "risk"], "record"), "capture": "capture"},
    "Git": {"hooks": "hooks", "sync": "sync", "watch": "watch"},
    "Lark": {"lark": "lark", "notify": "notify"},
    "Agents": {"session": "session", "transfer": "transfer", "mcp": "mcp", "skill": "skill"},
    "Service": {"daemon": "daemon", "doctor": "doctor"},
}


class LazyGroup(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return [name for commands in PANELS.values() for name in commands]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        for panel, commands in PANELS.items():
            if cmd_name in commands:
                module = importlib.import_module(f"handoff.cli.{commands[cmd_name]}")
                command: Any = typer.main.get_group(module.app).commands[cmd_name]
                command.rich_help_panel = panel
                return command
        return None


app = typer.Typer(
    cls=LazyGroup,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"handoff {__version__}")
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Keep a coding agent's working state in git, and carry it to whoever works next."""


def run(arguments: list[str]) -> int:
    # Notes are UTF-8, whatever the locale or the Windows code page says.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # Typer would otherwise expand `*`, `~` and `%NAME%` in a note's text on Windows.
    app(arguments, prog_name="handoff", windows_expand_args=False)
    return 0
