"""The task as text for its recipient: the notes, what the source adds, and the state of the code."""

import hashlib
import os
import re
import unicodedata

import msgspec

from handoff import config, redact
from handoff.errors import HandoffError
from handoff.notes import drift, facts, tree
from handoff.notes.state import State, read_state
from handoff.render import render
from handoff.transfer.records import Channel, Context, Party, Task, marker

MAX_BYTES = 50_000
# Each try takes fewer items from each list of the notes. What the source adds is never cut.
_ITEMS_FROM_NOTES = (30, 10, 3)
_ITEM_LENGTH = 1000
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1b\x1f\x7f-\x84\x86-\x9f\ud800-\udfff]")


def new_task(folder: str, source: Party, context: Context) -> Task:
    """The same goal, from the same source in the same repository, gives the same id."""
    root = os.path.realpath(tree.find_root(folder))
    added = {name: value for name, value in msgspec.structs.asdict(context).items() if name != "goal"}
    check_text(context.goal, *(item for items in added.values() for item in items))
    goal = clean(context.goal) or objective(root)
    if not goal:
        raise HandoffError("the task has no goal, and the notes name no objective. Give a goal.")
    same = " ".join(unicodedata.normalize("NFKC", goal).casefold().split())
    identity = "\0".join([root, source.conversation or source.session or source.agent, same])
    lists = {name: tuple(filter(None, map(clean, items))) for name, items in added.items()}
    task_id = "task-" + hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:10]
    return Task(task_id, root, source, Context(goal, **lists))


def objective(root: str) -> str:
    return clean(read_state(tree.Notes(root)).objective)


def build(task: Task, transfer_id: str, channel: Channel, acknowledge_only: bool = False) -> str:
    if not os.path.isdir(task.root):
        raise HandoffError(f"{task.root} is gone. Prepare the task again where the repository is now.")
    notes = tree.Notes(task.root)
    state, git = drift.read(notes)
    warnings = [redact.mask(clean(line)) for line in facts.git_says(state, git)] if notes.layout else []
    for most in _ITEMS_FROM_NOTES:
        sections = _sections(task.context, state, most)
        text = render(
            "transfer/packet.md.j2",
            marker=marker(transfer_id),
            id=transfer_id,
            task=task,
            sections={title: items for title, items in sections.items() if items},
            git=git,
            uncommitted=[redact.mask(clean(path)) for path in _some(git.uncommitted, most, "`git status`")],
            warnings=warnings,
            inbox=channel == "inbox",
            acknowledge_only=acknowledge_only,
        )
        if len(text.encode()) <= MAX_BYTES:
            for title, items in {"Goal": [task.context.goal], **sections}.items():
                _refuse_secrets("\n".join(items), f"the packet's section `{title}`, from the notes,")
            return text
    raise HandoffError(f"the packet is over {MAX_BYTES // 1000} KB. Name files instead of quoting them.")


def clean(text: str) -> str:
    return "\n".join(_CONTROLS.sub("", text).splitlines()).strip("\ufeff \t\n")


def check_text(*texts: str) -> None:
    """Refuse what a source wants to add, if it is too long or holds a secret."""
    if sum(len(text.encode(errors="replace")) for text in texts) > MAX_BYTES:
        raise HandoffError(f"that text is over {MAX_BYTES // 1000} KB. Name files instead of quoting them.")
    _refuse_secrets(clean("\n".join(texts)), "that text")


def _refuse_secrets(text: str, where: str) -> None:
    kinds = [kind for _, _, kind in redact.find_secrets(text)]
    kinds += ["one of handoff's own" for value in config.secret_values() if value in text]
    if kinds:
        raise HandoffError(f"{where} holds a secret ({kinds[0]}), so nothing was sent. Name its variable instead.")


def _sections(added: Context, state: State, most: int) -> dict[str, list[str]]:
    def joined(own: tuple[str, ...], noted: list[str]) -> list[str]:
        return list(dict.fromkeys([*own, *map(_clipped, _some(list(filter(None, noted)), most, "the notes"))]))

    other_goal = state.objective if clean(state.objective) != added.goal else ""
    return {
        "The notes' objective": joined((), [other_goal or state.opening]),
        "Blockers": joined((), state.blockers),
        "Constraints": joined(added.constraints, state.constraints),
        "Decisions": joined(added.decisions, list(map(str, state.decisions))),
        "Progress": joined(added.progress, [state.status, *map(str, state.entries("work-log", 3))]),
        "Evidence": joined(added.evidence, list(map(str, state.entries("validation", 5)))),
        "Next steps": joined(added.next_steps, state.next_actions),
        "Active files": joined((), state.files),
        "Open questions and risks": joined((), state.questions + state.risks),
        "Open tasks": joined((), state.tasks),
    }


def _some(items: list[str], most: int, rest: str) -> list[str]:
    return items if len(items) <= most else [*items[:most], f"({len(items) - most} more: see {rest})"]


def _clipped(item: str) -> str:
    item = clean(item)
    if len(item) <= _ITEM_LENGTH or redact.find_secrets(item[: 2 * _ITEM_LENGTH]):  # Half a secret would not be found.
        return item[: 2 * _ITEM_LENGTH]
    return f"{item[:_ITEM_LENGTH]}… (more in the notes)"
