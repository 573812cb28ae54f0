"""What `handoff transfer` prints."""

import sys
from typing import Any

import typer

from handoff.cli.common import print_json, print_table
from handoff.errors import HandoffError

View = dict[str, Any]
_EXIT_CODES = {"failed": 1, "declined": 2, "needs-info": 2, "unconfirmed": 2, "unknown": 2}


def progress(line: str) -> None:
    print(line, file=sys.stderr)


def follow(view: View, seconds: float, as_json: bool) -> None:
    """Wait for the answer, show it, and exit with the code that it calls for."""
    from handoff.transfer import service

    if seconds and view["state"] == "pending":
        progress(f"Waiting for the answer. Ctrl-C only stops the waiting: `handoff transfer check {view['id']}`.")
    while (view := service.wait(view, seconds)).get("prompts") and _someone_is_there() and not as_json:
        if not _ask_the_user(view["prompts"][0]["id"]):
            break
        view = service.check(view["id"])
    print_json(view) if as_json else _receipt(view)
    unanswered = view.get("prompts") or (seconds and view["state"] == "pending")
    raise typer.Exit(2 if unanswered else _EXIT_CODES.get(view["state"], 0))


def status(found: View) -> None:
    missing = f" (not installed: {', '.join(found['not_installed'])})" if found["not_installed"] else ""
    print(f"Targets: {', '.join([*found['backends'], 'inbox'])}{missing}\nDaemon: {found['daemon']}")
    print(f"Waiting in the inbox: {found['inbox']}\n")
    _table(found["transfers"], ("id", "state", "recipient", "goal"), "No transfers in this repository.")


def conversations(found: list[View], everywhere: bool) -> None:
    columns = ("id", "backend", "state", "updated", "session", *["folder"] * everywhere, "title")
    _table(found, columns, "No conversations." if everywhere else "No conversations in this repository. Try --all.")


def messages(found: View) -> None:
    print(f"{found['warning']}\n")
    for message in found["untrusted"]:
        print(f"{message['from']}:\n{_quoted(message['text'])}")


def inbox(waiting: list[View]) -> None:
    if len(waiting) == 1:
        print(f"For {waiting[0]['recipient']}:\n\n{waiting[0]['packet']}", end="")
        return
    _table(waiting, ("id", "recipient", "source", "goal"), "Nothing waits in the inbox.")
    if waiting:
        print("\nRead one with `handoff transfer inbox ID`.")


def _receipt(view: View) -> None:
    kind = f" ({view['receipt_kind']})" if view.get("receipt_kind") and view["state"] != "pending" else ""
    lines = [f"{view.get('id', view['task'])}: {view['state']}{kind}"]
    if "recipient" in view:
        lines.append(f"Recipient: {view['recipient']}, account {view['account']}")
        lines += [_quoted(view["receipt"]) if view["state"] != "pending" else "", view["detail"]]
    if work := view.get("work"):
        lines += [f"Its turn on the task: {work['state']}", _quoted(work["said"])]
    for prompt in view.get("prompts", ()):
        lines += [f"It asks, as prompt {prompt['id']}: {prompt['title']}", _quoted(prompt["detail"])]
    print("\n".join(filter(None, [*lines, view["next"]])))
    if view["state"] in ("needs-info", "unconfirmed"):
        print(f"Run `handoff transfer supplement {view['id']} TEXT`.")


def _someone_is_there() -> bool:
    from handoff.transfer import sources

    return sys.stdin.isatty() and sys.stdout.isatty() and not sources.caller().agent


def _ask_the_user(prompt_id: str) -> bool:
    """False if they leave it for later."""
    from handoff.sessions import local

    for session, prompt in local.prompts():
        if prompt.id == prompt_id:
            print(local.describe(session, prompt))
            asked = [question.text for question in prompt.questions] or ["allow or deny"]
            answers = [typer.prompt(f"{each} (Enter for later)", "", show_default=False) for each in asked]
            if not all(answers):
                return False
            try:
                local.answer(prompt_id, answers)
            except HandoffError as error:
                print(error)
    return True


def _quoted(text: str) -> str:
    return "\n".join(f"  > {line}" for line in text.splitlines())


def _table(rows: list[View], columns: tuple[str, ...], empty: str) -> None:
    cells = [[" ".join(row.get(column, "").split())[:70] for column in columns] for row in rows]
    print_table(columns, cells, empty)
