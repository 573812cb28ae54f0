"""The recovery brief: the facts that matter most, in a size that no agent cuts. Light."""

from __future__ import annotations

from handoff import redact
from handoff.notes import checkpoint, tree
from handoff.notes.facts import RESTORE, Facts, Topic, waiting_tasks

MAX_BYTES = 8000
_ITEM_BYTES = 1600
# Enough of each leading item that all of them fit together, whatever their size.
_SURE_BYTES = 640
_OPENING = "# Handoff brief\nFrom the project's notes. Where they and the code differ, the code is right.\n"


def brief(root: str) -> str:
    return render_brief(Facts(tree.open_notes(root)))


def render_brief(facts: Facts, budget: int = MAX_BYTES) -> str:
    topics = facts.topics()
    # Room for the closing line as it would be if everything were left out.
    room = budget - _size(_OPENING) - _size(_left_out({topic: [] for topic in topics}))
    shown: dict[Topic, list[str]] = {topic: [] for topic in topics}

    def show(topic: Topic, at: int, limit: int) -> bool:
        nonlocal room
        lines, line = shown[topic], _line(topic, at, limit)
        cost = _size(line) - _size("".join(lines[at : at + 1])) + (0 if lines else _size(_heading(topic)))
        if cost <= room:
            lines[at : at + 1] = [line]
            room -= cost
        return lines[at : at + 1] == [line]

    # However many blockers there are, the reader still learns the objective and how stale it is.
    for limit, is_reserving in ((_SURE_BYTES, True), (_ITEM_BYTES, False)):
        for topic in topics:
            for at in range(len(topic.items[: topic.sure if is_reserving else topic.most])):
                if not show(topic, at, budget // 2 if topic.title == "Blockers" and not is_reserving else limit):
                    break
    body = "".join(_heading(topic) + "".join(lines) for topic, lines in shown.items() if lines)
    return _OPENING + body + _left_out(shown)


def _size(text: str) -> int:
    return len(text.encode())


def _heading(topic: Topic) -> str:
    return f"\n## {topic.title}\n"


def _line(topic: Topic, at: int, limit: int) -> str:
    """An item is cut only when it is too long for any brief."""
    data = readable(topic.items[at][: limit * 4]).encode()
    ending = f"… (cut: see {topic.source})" if len(data) > limit or len(topic.items[at]) > limit * 4 else ""
    return f"- {data[:limit].decode(errors='ignore')}{ending}\n"


def readable(text: str) -> str:
    """With secrets masked, and nothing that a terminal would act on or UTF-8 cannot carry."""
    text = redact.mask(text)
    return text if text.isprintable() else "".join(c if c.isprintable() or c in "\n\u200d" else " " for c in text)


def _left_out(shown: dict[Topic, list[str]]) -> str:
    by_source: dict[str, list[str]] = {}
    for topic, lines in shown.items():
        if missing := len(topic.items) - len(lines):
            by_source.setdefault(topic.source, []).append(f"{topic.title.lower()} ({missing} more)")
    parts = "; ".join(f"{', '.join(names)} in {source}" for source, names in by_source.items())
    return f"\nLeft out: {parts}.\n" if parts else ""


def without_notes(root: str) -> list[str]:
    """What is still worth saying where there are no notes."""
    return [readable(line) for line in waiting_tasks(root)] + [RESTORE] * checkpoint.restorable(root)
