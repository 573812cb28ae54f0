"""The order of a merged list: one side's own order, with the other's additions where they belong."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable

from handoff.notes.merge.nodes import Node, Tree
from handoff.notes.order import Order, order_of


def rank_records(base: Tree, ours: Tree, theirs: Tree) -> dict[int, int]:
    """For the `id()` of each dated record of both sides, a number that grows down the merged file."""
    ranks: dict[int, int] = {}
    for kind in {*ours.kinds, *theirs.kinds} - {"risks"}:
        newest_first = kind != "archive" and _runs_newest_first(kind, [ours, theirs, base])
        own, other = ours.document.records(kind), theirs.document.records(kind)
        # Within one moment, what comes in counts as the newer.
        records = other + own if newest_first else own + other
        order = Order(records, newest_first)
        position = {id(record): at for at, record in enumerate(records)}
        moments = order.groups[:: -1 if newest_first else 1]
        in_order = (record for group in moments for record in sorted(group, key=lambda each: position[id(each)]))
        ranks |= {id(record): rank for rank, record in enumerate(in_order)}
    return ranks


def _runs_newest_first(kind: str, trees: list[Tree]) -> bool:
    orders = []
    for tree in trees:
        orders.append(order_of(tree.document, kind))
        if orders[-1].newest_first is not None:
            return orders[-1].newest_first
    return orders[0].adds_at_top


def interleave(
    base: list[Node], ours: list[Node], theirs: list[Node], rank: Callable[[Node], int | None] = lambda node: None
) -> list[int]:
    """The ids of both sides, each once. Nothing moves that neither side moved."""
    common = {node.id for node in base} & {node.id for node in ours} & {node.id for node in theirs}
    was, own, other = ([node.id for node in nodes if node.id in common] for nodes in (base, ours, theirs))
    lead, follower = (theirs, ours) if own == was != other else (ours, theirs)
    lead_at = {node.id: at for at, node in enumerate(lead)}
    follower_at = {node.id: at for at, node in enumerate(follower)}

    # An addition may come out once the lead has passed the node that it followed.
    released: dict[int, list[Node]] = defaultdict(list)
    anchor = furthest = -1
    for node in follower:
        if node.id in lead_at:
            anchor = lead_at[node.id]
            furthest = max(furthest, anchor)
        else:
            released[anchor if rank(node) is None else furthest].append(node)

    def goes_before(addition: Node, node: Node) -> bool:
        if follower_at.get(node.id, -1) > follower_at[addition.id]:
            return True
        first, second = rank(addition), rank(node)
        return node.id in follower_at if first is None or second is None else first < second

    merged = []
    pending = deque(released[-1])
    for at, node in enumerate(lead):
        while pending and goes_before(pending[0], node):
            merged.append(pending.popleft().id)
        merged.append(node.id)
        pending += released[at]
    return merged + [node.id for node in pending]
