"""`handoff session`."""

import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from handoff import control
from handoff.cli.common import Json, print_json, print_table
from handoff.errors import HandoffError

app = typer.Typer()
session = typer.Typer(no_args_is_help=True, help="Share an agent's terminal between the keyboard and Lark.")
app.add_typer(session, name="session")

DEFAULT = "default"
Name = Annotated[str | None, typer.Argument(help="Needed only if there are several.", show_default=False)]


class OptionalResumeId(TyperCommand):
    """Typer has no option whose value may be left out."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        following = [*args[1:], "-"]
        bare = (word == "--resume" and after.startswith("-") for word, after in zip(args, following, strict=False))
        return super().parse_args(
            ctx, ["--resume=" if is_bare else word for word, is_bare in zip(args, bare, strict=True)]
        )


@session.command(cls=OptionalResumeId)
def start(
    name: Annotated[str, typer.Option(help="Letters, digits, _ and -, 40 at most.")] = DEFAULT,
    agent: Annotated[str | None, typer.Option(help="claude, codex, trae or a profile. Else agents.default.")] = None,
    cwd: Annotated[str, typer.Option(metavar="PATH", help="The folder to work in.")] = ".",
    resume: Annotated[str | None, typer.Option(metavar="[ID]", help="Resume a conversation, or pick one.")] = None,
    resume_last: Annotated[bool, typer.Option("--resume-last", help="Resume the latest one here.")] = False,
    resume_all: Annotated[
        bool, typer.Option("--resume-all", help="Pick one from any folder. In Claude Code, press Ctrl-A.")
    ] = False,
    no_attach: Annotated[bool, typer.Option("--no-attach", help="Leave it running in the background.")] = False,
) -> None:
    """Run an agent in managed tmux, and enter it."""
    from handoff.sessions import local
    from handoff.sessions.terminal.arguments import Resume

    ways = (resume is not None) + resume_last + resume_all
    if ways > 1:
        raise typer.BadParameter("give only one of --resume, --resume-last and --resume-all.")
    started = local.start(name, agent, cwd, Resume(resume or "", resume_last, resume_all) if ways else None)
    if no_attach or not sys.stdin.isatty():
        print(f"Started {name}: {started.agent} in {started.folder}. Enter it with `handoff session attach {name}`.")
    else:
        _enter(name)


@session.command()
def attach(name: Name = None) -> None:
    """Enter a terminal session. Ctrl-b d leaves it running."""
    from handoff.sessions.records import NotTerminal

    chosen = _choose(name)
    if chosen["mode"] != "terminal":
        raise NotTerminal(chosen["name"])
    if not sys.stdin.isatty():
        raise HandoffError("attaching needs a terminal. Run this in one.")
    _enter(chosen["name"])


@session.command("list")
def list_(name: Annotated[str | None, typer.Argument(help="Only this one.")] = None, as_json: Json = False) -> None:
    """List the sessions of both modes, and what each is doing."""
    found = [_choose(name)] if name else _sessions()
    if as_json:
        return print_json(found)
    columns = ("name", "agent", "mode", "state", "queued", "folder")
    cells = [[str(each[column]) for column in columns] for each in found]
    return print_table(columns, cells, "No sessions. Start one with `handoff session start`.")


@session.command()
def stop(name: Name = None) -> None:
    """End a session and its agent. The agent keeps the conversation."""
    chosen = _choose(name)["name"]
    control.call("close", name=chosen)
    print(f"Stopped {chosen}.")


@session.command()
def prompts(as_json: Json = False) -> None:
    """Show the approvals and questions that wait for an answer."""
    from handoff.sessions import local

    waiting = local.prompts()
    if as_json:
        return print_json([{"session": name, **local.plain(prompt)} for name, prompt in waiting])
    return print("\n\n".join(local.describe(*each) for each in waiting) or "Nothing waits for an answer.")


@session.command()
def answer(
    prompt: Annotated[str, typer.Argument(help="Its id, from `handoff session prompts`.")],
    answers: Annotated[
        list[str], typer.Argument(help="allow or deny. For each question: numbers, as in 1,3, or text.")
    ],
) -> None:
    """Answer an approval or a question without Lark."""
    from handoff.sessions import local

    local.answer(prompt, answers)
    print("Answered.")


def _sessions() -> list[dict[str, Any]]:
    from handoff.sessions import local

    return local.sessions()


def _choose(name: str | None) -> dict[str, Any]:
    from handoff.sessions.records import NoSuchSession

    found = {each["name"].lower(): each for each in _sessions()}
    terminals = [each["name"] for each in found.values() if each["mode"] == "terminal"]
    if name is None and not terminals:
        raise HandoffError("there is no terminal session. Start one with `handoff session start`.")
    if name is None and len(terminals) > 1 and DEFAULT not in found:
        raise HandoffError(f"there are several sessions. Name one of {', '.join(terminals)}.")
    name = name or (DEFAULT if DEFAULT in found else terminals[0])
    if name.lower() not in found:
        raise NoSuchSession(name)
    return found[name.lower()]


def _enter(name: str) -> None:
    from handoff.sessions.terminal import tmux

    command, environment = tmux.attach_command(name)
    os.execve(command[0], command, environment)
