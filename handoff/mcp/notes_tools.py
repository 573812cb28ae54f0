"""The brief and the recording commands, for hosts that have no shell."""

from typing import Annotated, Literal

from mcp.server.mcpserver import Context
from pydantic import Field

from handoff.agents.capture import capture
from handoff.errors import HandoffError
from handoff.mcp.common import Repo, caller, folder
from handoff.notes import brief, items, record, tree, update, verify

Kind = Literal["update", "log", "decide", "task_add", "task_done", "risk_add", "risk_resolve", "not_run", "capture"]


def handoff_resume(repo: Repo = "") -> str:
    """The recovery brief: objective, blockers and next actions from the project's notes, checked against git."""
    root = tree.find_root(folder(repo))
    if tree.Notes(root).layout is None and (hints := brief.without_notes(root)):
        return "\n".join(hints)
    return brief.brief(root)


def handoff_record(
    context: Context,
    kind: Kind,
    text: Annotated[str, Field(description="The entry, decision, task, risk or check. For capture, an id.")] = "",
    fields: Annotated[
        dict[str, str | list[str]] | None,
        Field(description="update: objective, status, next, files, blockers, questions, constraints. [] empties one."),
    ] = None,
    add: Annotated[bool, Field(description="update: extend the lists instead of replacing them.")] = False,
    reason: Annotated[str, Field(description="decide and not_run: why.")] = "",
    evidence: Annotated[str, Field(description="decide: the file, test or source that shows it.")] = "",
    role: Annotated[Literal["risk", "blocker", "unknown"], Field(description="risk_add.")] = "risk",
    repo: Repo = "",
) -> str:
    """Write to the project's notes. update changes only the fields given. not_run records a check that was skipped.

    capture logs what a conversation that died had done. To record a check's real result, run
    `handoff verify -- COMMAND` in your own shell: this server runs no command outside your sandbox.
    """
    root = tree.find_root(folder(repo))
    if kind == "capture":
        return capture(root, text or None, (caller(context).conversation,))
    if kind == "update" and not fields:
        raise HandoffError('update needs fields, such as {"status": "..."}.')
    given = {update.field_named(key): [each] if isinstance(each, str) else each for key, each in (fields or {}).items()}
    write = {
        "update": lambda: update.update(root, given, add),
        "log": lambda: record.add_log(root, text),
        "decide": lambda: record.add_decision(root, text, reason, evidence),
        "task_add": lambda: items.add_task(root, text),
        "task_done": lambda: items.finish_task(root, text),
        "risk_add": lambda: items.add_risk(root, text, role),
        "risk_resolve": lambda: items.resolve_risk(root, text),
        "not_run": lambda: verify.record_not_run(root, [text], reason),
    }
    return write[kind]().describe()


READING = (handoff_resume,)
WRITING = (handoff_record,)
