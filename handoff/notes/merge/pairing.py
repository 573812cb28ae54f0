"""Telling which nodes of three versions are the same record, by giving them the same id."""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Callable

from handoff.notes.merge.nodes import Node

# How many nodes one is compared with, which keeps the cost linear.
_WINDOW = 20


def pair(base: list[Node], ours: list[Node], theirs: list[Node]) -> tuple[set[int], set[int]]:
    """Number the nodes. Returns, for each side, the ids that rest only on a likeness."""
    for node in (*ours, *theirs):
        node.id = -1
    for number, node in enumerate(base):
        node.id = number
    guessed = []
    for side in (ours, theirs):
        _pair_certain(base, side)
        guessed.append(_pair_alike(base, side))
    added = [node for node in ours if node.id < 0]
    for number, node in enumerate(added, len(base)):
        node.id = number
    _pair_certain(added, theirs, either_way=True)
    _pair_prose(ours, theirs, len(base))
    for number, node in enumerate((node for node in theirs if node.id < 0), len(base) + len(added)):
        node.id = number
    return guessed[0], guessed[1]


def _pair_certain(old: list[Node], new: list[Node], either_way: bool = False) -> None:
    """The same text, or else the same title. Log entries share titles, so one of those must have only grown."""

    def same_record(before: Node, after: Node) -> bool:
        if not before.record and not after.record:
            return True
        return _extends(before, after) or (either_way and _extends(after, before))

    def opening(node: Node) -> object:
        return node.title, node.children[0].words if node.children else ""

    _pair_by(old, new, lambda node: node.words, lambda before, after: True)
    _pair_by(old, new, opening, same_record)
    _pair_by(old, new, lambda node: node.title, same_record)


def _pair_by(
    old: list[Node], new: list[Node], key: Callable[[Node], object], fits: Callable[[Node, Node], bool]
) -> None:
    taken = {node.id for node in new}
    free, unpaired = [node for node in old if node.id not in taken], [node for node in new if node.id < 0]
    if not free or not unpaired:
        return
    waiting: dict[object, deque[Node]] = defaultdict(deque)
    for node in free:
        waiting[node.shape, key(node)].append(node)
    for node in unpaired:
        queue = waiting[node.shape, key(node)]
        for at in range(min(len(queue), _WINDOW)):
            if fits(queue[at], node):
                node.id = queue[at].id
                del queue[at]
                break


def _extends(before: Node, after: Node) -> bool:
    return {child.title for child in before.children} <= {child.title for child in after.children}


def _by_place(nodes: list[Node], anchors: set[int]) -> dict[int, list[Node]]:
    """The other nodes, under the id of the anchor above them."""
    places: dict[int, list[Node]] = defaultdict(list)
    above = -1
    for node in nodes:
        if node.id in anchors:
            above = node.id
        else:
            places[above].append(node)
    return places


def _pair_alike(base: list[Node], side: list[Node]) -> set[int]:
    """A node that stands where a lost one stood, and resembles it, is an edit of it."""
    kept = {node.id for node in side if node.id >= 0}
    added = _by_place(side, kept)
    guessed = set()
    for place, lost in _by_place(base, kept).items():
        candidates = added[place]
        for old in lost if candidates else ():
            scores = [_likeness(old, new) for new in candidates[:_WINDOW]]
            if scores and max(scores) >= 0.5:
                candidates.pop(scores.index(max(scores))).id = old.id
                guessed.add(old.id)
    return guessed


def _likeness(old: Node, new: Node) -> float:
    """From 0.5 up, `new` is taken for an edit of `old`."""
    days = {node.record.date.day for node in (old, new) if node.record and node.record.date}
    if old.shape != new.shape or len(days) > 1 or old.is_placeholder:
        return 0
    before, after = _tokens(old), _tokens(new)
    shared = len(before & after) / max(1, min(len(before), len(after)))
    label = re.match(r"[^:：]{1,30}[:：]", old.title)
    same_name = old.title == new.title or (label is not None and new.title.startswith(label[0]))
    return shared + (0.5 if same_name or not old.is_listed else 0)


def _tokens(node: Node) -> set[str]:
    """Words, and single characters of scripts without spaces. A date or a checkbox says nothing of the content."""
    text = (node.title if node.shape == "item" else node.words)[:2000].lower()
    return set(re.findall(r"[a-z][a-z0-9_]*|[^\x00-\x7f]|(?<![\d:-])\d+(?![\d:-])", text))


def _pair_prose(ours: list[Node], theirs: list[Node], first_new: int) -> None:
    """Paragraphs that both sides wrote in one place may be rivals, so they are left to git's merge by lines."""
    common = {node.id for node in ours} & {node.id for node in theirs}
    written = _by_place(theirs, common)
    for place, nodes in _by_place(ours, common).items():
        own = (node for node in nodes if node.id >= first_new and node.is_prose)
        others = (node for node in written[place] if node.id < 0 and node.is_prose)
        for node, other in zip(own, others, strict=False):
            other.id = node.id
