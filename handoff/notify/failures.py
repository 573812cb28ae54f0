"""What has not reached Lark, for `status` and `doctor`. Light, and it changes nothing."""

from __future__ import annotations

import os

from handoff import config

_UNSENT = """
    SELECT event.root, event.name, commit_id, coalesce(card.state, 'waiting'),
           iif(card.state = 'failed', card.error, coalesce(attempt.error, '')), coalesce(held, 0), coalesce(started, 0)
    FROM notify_events AS event
    LEFT JOIN notify_cards AS card ON card.id = event.card
    LEFT JOIN notify_attempts AS attempt ON attempt.destination = coalesce(card.destination, event.destination)
    WHERE event.card IS NULL OR card.state IN ('waiting', 'failed')
    ORDER BY event.id
"""


class Unsent:
    """An event that is `failed` for good, `held` until the set-up is fixed, or `waiting` for another attempt."""

    def __init__(self, root: bytes, name: str, commit: str, state: str, error: str, held: int, tried: float) -> None:
        self.root, self.name, self.commit, self.error, self.tried = os.fsdecode(root), name, commit, error, tried
        self.state = "held" if held and state == "waiting" else state


def unsent(root: str | None = None) -> list[Unsent]:
    """Of one repository, or of all."""
    path = os.path.join(config.home(), "handoff.db")
    if not os.path.exists(path):
        return []
    import sqlite3
    from contextlib import closing

    try:
        with closing(sqlite3.connect(path, timeout=5)) as database:
            events = [Unsent(*row) for row in database.execute(_UNSENT)]
    except sqlite3.OperationalError:  # Nothing was ever posted, or a sandbox keeps us out.
        return []
    wanted = root and os.path.realpath(root)
    return [event for event in events if wanted in (None, event.root)]


def failures(root: str) -> list[str]:
    """A line for each cause that keeps this repository's cards from Lark until somebody acts."""
    return describe([event for event in unsent(root) if event.state != "waiting"])


def describe(events: list[Unsent]) -> list[str]:
    causes: dict[tuple[str, str], list[Unsent]] = {}
    for event in events:
        causes.setdefault((event.state, event.error), []).append(event)
    lines = []
    for (state, error), group in causes.items():
        what = f"commit {group[0].commit[:8]}" if group[0].commit else "an update"
        what += f" and {len(group) - 1} more" if len(group) > 1 else ""
        then = "`handoff notify --retry`, or `--discard`" if state == "failed" else "`handoff notify --flush`"
        cause = f"{error} Then run {then}." if error else f"it is in the queue. If it stays there, run {then}."
        lines.append(f"{what} did not reach Lark: {cause}")
    return lines
