"""Merging three trees, list by list."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

from handoff.notes.merge.lines import pick
from handoff.notes.merge.nodes import Node, Tree
from handoff.notes.merge.pairing import pair
from handoff.notes.merge.sequence import interleave, rank_records
from handoff.notes.merge.sides import Side


class TreeMerge:
    """`by_lines` merges the three texts of one node that both sides changed, and may leave conflict markers."""

    def __init__(self, sides: tuple[Side, Side], by_lines: Callable[[str, str, str], str], eol: str) -> None:
        self._sides = sides
        self._by_lines = by_lines
        self._eol = eol
        self._ranks: dict[int, int] = {}

    def merge(self, base: Tree, ours: Tree, theirs: Tree) -> str:
        self._ranks = rank_records(base, ours, theirs)
        return self._list(base.top, ours.top, theirs.top, "") + ours.tail

    def _list(self, base: list[Node], ours: list[Node], theirs: list[Node], first_gap: str) -> str:
        self._pair(base, ours, theirs)
        was, own, other = ({node.id: node for node in nodes} for nodes in (base, ours, theirs))
        kept: list[tuple[Node, str]] = []
        # A section takes in whatever follows it, so sections come after everything else.
        for sections in (False, True):
            a, b, c = ([n for n in nodes if (n.shape == "section") == sections] for nodes in (base, ours, theirs))
            for key in interleave(a, b, c, lambda node: self._ranks.get(id(node.record))):
                if text := self._node(was.get(key), own.get(key), other.get(key)):
                    kept.append((own.get(key) or other[key], text))
        return self._join(_without_stale_placeholders(kept, own, other), base, ours, theirs, first_gap)

    def _pair(self, base: list[Node], ours: list[Node], theirs: list[Node]) -> None:
        guessed = pair(base, ours, theirs)
        if not any(guessed):
            return
        spare = len(base) + len(ours) + len(theirs)
        for side, nodes, others, ids in zip(self._sides, (ours, theirs), (theirs, ours), guessed, strict=True):
            untouched = {node.id for node in others if node.id < len(base) and node.words == base[node.id].words}
            for node in nodes:
                # Whoever archived a record did not edit it, however like it the record now in its place is.
                if node.id in ids and node.id not in untouched and side.has_archived(_gist(base[node.id])):
                    twin = next((o for o in others if o.id == node.id and o.words == node.words), None)
                    node.id = spare = spare + 1
                    if twin:
                        twin.id = spare

    def _node(self, base: Node | None, ours: Node | None, theirs: Node | None) -> str:
        """The merged text, which is empty if the node goes."""
        was, own, other = (node.source if node else "" for node in (base, ours, theirs))
        if (simple := pick(was, own, other)) is not None:
            return simple
        was_words, own_words, other_words = (node.words if node else "" for node in (base, ours, theirs))
        if (simple := pick(was_words, own_words, other_words)) is not None:
            return own if simple == own_words else other
        head = _head(base, ours, theirs)
        present = [node for node in (ours, theirs) if node]
        if head is None and not (len(present) == 2 and present[0].shape == "section"):
            return self._by_lines(was, own, other)
        if head is None:
            head = self._by_lines(base.head if base else "", present[0].head, present[1].head)
        first_gap = next((node.children[0].gap for node in present if node.children), "")
        lists = [node.children if node else [] for node in (base, ours, theirs)]
        below = self._list(lists[0], lists[1], lists[2], first_gap)
        # Of a node that one side removed, only what the other added to it stays.
        return head + below if below or len(present) == 2 else ""

    def _join(
        self, kept: list[tuple[Node, str]], base: list[Node], ours: list[Node], theirs: list[Node], first_gap: str
    ) -> str:
        """Neighbours keep the blank lines that they had between them, and new ones get what is usual there."""
        was, own, other = ({(a.id, b.id): b.gap for a, b in pairwise(nodes)} for nodes in (base, ours, theirs))
        usual = {("item", "item"): "", ("row", "row"): ""}
        seen = (((a.shape, b.shape), b.gap) for nodes in (ours, theirs) for a, b in pairwise(nodes))
        usual |= sorted((each for each in seen if each[0] != ("row", "row")), key=lambda each: -len(each[1]))
        pieces = [first_gap, kept[0][1]] if kept else []
        for (above, _), (node, text) in pairwise(kept):
            key = above.id, node.id
            gaps = (other, own) if own.get(key) == was.get(key) else (own, other)
            pieces += gaps[0].get(key, gaps[1].get(key, usual.get((above.shape, node.shape), self._eol))), text
        return "".join(pieces)


def _gist(node: Node) -> str:
    """The words of a record that are the same in the archive."""
    return node.title if node.shape == "item" else node.words


def _head(base: Node | None, ours: Node | None, theirs: Node | None) -> str | None:
    """The node's own text, or None if the sides disagree about it."""
    if not ours or not theirs:
        left = ours or theirs
        return left.head if base and left and left.title == base.title else None
    head = pick(base.head if base else None, ours.head, theirs.head)
    if head is None and ours.title == theirs.title:
        return theirs.head if theirs.box == "done" != ours.box else ours.head
    return head


def _without_stale_placeholders(
    kept: list[tuple[Node, str]], ours: dict[int, Node], theirs: dict[int, Node]
) -> list[tuple[Node, str]]:
    """One side's `- none` is untrue beside an item that only the other side has."""
    items = [node for node, _ in kept if node.shape == "item" and node.kind]
    stale = set()
    for side in (ours, theirs):
        if any(node.id not in side and not node.is_placeholder for node in items):
            own = [node for node in side.values() if node.shape == "item"]
            stale |= {node.id for node in own} if all(node.is_placeholder for node in own) else set()
    return [(node, text) for node, text in kept if node.id not in stale]
