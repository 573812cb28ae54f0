"""`handoff transfer`."""

import os
import shlex
import sys
from typing import Annotated

import typer

from handoff.cli import transfer_view as view
from handoff.cli.common import Json, Repo, print_json

app = typer.Typer()
transfer = typer.Typer(no_args_is_help=True, help="Hand a task to another agent, and get its receipt.")
app.add_typer(transfer, name="transfer")

WAIT_SECONDS = 300
_TARGET = "A backend such as codex, a session's name, a conversation's id, or inbox:NAME."
Target = Annotated[str, typer.Argument(metavar="TARGET", help=_TARGET)]
Id = Annotated[str, typer.Argument(metavar="ID", help="A transfer's id, or its task's.")]
Items = Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Added to the notes'. Repeatable.")]
New = Annotated[bool, typer.Option("--new", help="Start a new conversation, even if one is bound to the task.")]
AcknowledgeOnly = Annotated[bool, typer.Option("--acknowledge-only", help="Do not tell the recipient to begin.")]
Trust = Annotated[bool, typer.Option("--trust", help="Let Claude Code run this repository's hooks for the first time.")]
Wait = Annotated[float, typer.Option(min=0, metavar="SECONDS", help="How long to wait for the answer.")]
Everywhere = Annotated[bool, typer.Option("--all", help="From every repository.")]


@transfer.command()
def to(
    target: Target,
    goal: Annotated[str, typer.Option(metavar="TEXT", help="What to achieve. Else the notes' objective.")] = "",
    constraint: Items = None,
    decision: Items = None,
    progress: Items = None,
    evidence: Items = None,
    next_steps: Annotated[list[str] | None, typer.Option("--next", metavar="TEXT", help="Likewise.")] = None,
    new: New = False,
    acknowledge_only: AcknowledgeOnly = False,
    trust: Trust = False,
    wait: Wait = WAIT_SECONDS,
    repo: Repo = ".",
    as_json: Json = False,
) -> None:
    """Prepare the task from the notes and git, send it, and wait for the receipt."""
    from handoff.transfer import service, sources
    from handoff.transfer.records import Context

    lists = (tuple(items or ()) for items in (constraint, decision, progress, evidence, next_steps))
    task = service.prepare(repo, sources.caller(), Context(goal, *lists))
    view.progress(f"Prepared {task['task']}: {task['packet_bytes']:,} bytes.")
    send(task["task"], target, new, acknowledge_only, trust, wait, as_json)


@transfer.command()
def status(repo: Repo = ".", as_json: Json = False) -> None:
    """Show which backends can take a task, and this repository's transfers."""
    from handoff.transfer import listing, sources

    (print_json if as_json else view.status)(listing.status(repo, sources.caller()))


@transfer.command()
def conversations(
    conversation: Annotated[str, typer.Argument(metavar="[ID]", help="Show this one's latest messages.")] = "",
    backend: Annotated[str, typer.Option("--backend", "--target", metavar="NAME", help="Only this one's.")] = "",
    everywhere: Everywhere = False,
    limit: Annotated[int, typer.Option(min=0, help="How many; 0 for all.")] = 20,
    repo: Repo = ".",
    as_json: Json = False,
) -> None:
    """List the conversations that could take a task, newest first."""
    from handoff.transfer import listing

    if conversation:
        return (print_json if as_json else view.messages)(listing.inspect(conversation))
    found = listing.conversations(None if everywhere else repo, backend, limit or None)
    return print_json(found) if as_json else view.conversations(found, everywhere)


@transfer.command()
def prepare(
    file: Annotated[str, typer.Argument(metavar="FILE", help="JSON, or - for standard input.")],
    repo: Repo = ".",
    as_json: Json = False,
) -> None:
    """Store a task: goal, and lists of constraints, decisions, progress, evidence and next_steps. Nothing is sent."""
    from handoff.transfer import service, sources

    task = service.prepare(repo, sources.caller(), sources.read_context(file))
    if as_json:
        return print_json(task)
    view.progress(f"Prepared: {task['packet_bytes']:,} bytes. Next: `handoff transfer send {task['task']} TARGET`.")
    return print(task["task"])


@transfer.command()
def preview(
    name: Id,
    target: Annotated[str, typer.Argument(metavar="[TARGET]", help="An inbox is asked to answer differently.")] = "",
    acknowledge_only: AcknowledgeOnly = False,
) -> None:
    """Print the packet that was sent, or that sending now would send."""
    from handoff.transfer import service

    print(service.preview(name, target, acknowledge_only), end="")


@transfer.command()
def send(
    task: Annotated[str, typer.Argument(metavar="TASK", help="From `prepare`.")],
    target: Annotated[str, typer.Argument(metavar="[TARGET]", help=f"{_TARGET} Else the default backend.")] = "",
    new: New = False,
    acknowledge_only: AcknowledgeOnly = False,
    trust: Trust = False,
    wait: Wait = WAIT_SECONDS,
    as_json: Json = False,
) -> None:
    """Send a prepared task, once, and wait for the receipt."""
    from handoff.agents import profiles
    from handoff.transfer import service

    sent = service.send(task, target or profiles.get().name, new, acknowledge_only, trust)
    view.progress(f"{'Already sent' if sent['repeat'] else 'Sent'} to {sent['recipient']} as {sent['id']}.")
    view.follow(sent, 0 if sent["channel"] == "inbox" else wait, as_json)


@transfer.command()
def check(name: Id, wait: Wait = 0, as_json: Json = False) -> None:
    """Show a transfer's state and receipt. An unknown one is looked up in the recipient's history."""
    from handoff.transfer import service

    view.follow(service.check(name), wait, as_json)


@transfer.command()
def supplement(
    name: Id, text: Annotated[str, typer.Argument(metavar="TEXT")], wait: Wait = WAIT_SECONDS, as_json: Json = False
) -> None:
    """Answer a recipient that needs more information, or ask again one that gave no decision."""
    from handoff.transfer import service

    sent = service.supplement(name, text)
    view.follow(sent, 0 if sent["channel"] == "inbox" else wait, as_json)


@transfer.command("open")
def open_(name: Annotated[str, typer.Argument(metavar="ID", help="A transfer, session or conversation.")]) -> None:
    """Open the recipient's conversation in this terminal."""
    from handoff.transfer import service

    found = service.opening(name, take=True)
    if "command" not in found:
        print(found["where"])
    elif not sys.stdin.isatty():
        print(shlex.join(found["command"]))
    else:
        os.execv(sys.executable, [sys.executable, "-P", "-m", *found["command"]])


@transfer.command()
def close(name: Id, as_json: Json = False) -> None:
    """End a transfer's record and release its source. Nothing that the recipient does is cancelled."""
    from handoff.transfer import service

    view.follow(service.close(name), 0, as_json)


@transfer.command()
def inbox(
    name: Annotated[str, typer.Argument(metavar="[ID]", help="Print this one's packet.")] = "",
    everywhere: Everywhere = False,
    repo: Repo = ".",
    as_json: Json = False,
) -> None:
    """Show the tasks that wait for a recipient."""
    from handoff.transfer import listing, sources

    waiting = listing.inbox(None if everywhere else repo, sources.caller(), name)
    print_json(waiting) if as_json else view.inbox(waiting)


@transfer.command()
def reply(
    name: Annotated[str, typer.Argument(metavar="ID", help="The id in the packet.")],
    decision: Annotated[str, typer.Argument(metavar="DECISION", help="accept, decline or needs-info.")],
    message: Annotated[str, typer.Argument(metavar="[TEXT]", help="Your reason, or your questions.")] = "",
    as_json: Json = False,
) -> None:
    """Answer a task that was sent to you."""
    from handoff.transfer import service, sources

    answered = service.reply(name, sources.caller(), decision, message)
    print_json(answered) if as_json else print(answered["next"])
