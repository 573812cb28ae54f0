"""The conversations that Claude Code and Codex have saved. ACP agents keep theirs in no shared form."""

import contextlib
import itertools
import os
import re
from collections.abc import Iterator

from msgspec import Struct

from handoff import git, redact
from handoff.agents import claude_history, codex_history, profiles
from handoff.agents.profiles import Profile
from handoff.agents.transcript import Entry
from handoff.agents.transcript import Past as Past
from handoff.errors import HandoffError
from handoff.notes import tree

TITLE_LENGTH = 100
SHORTEST_PREFIX = 8
_READERS = {"claude": claude_history, "codex": codex_history}
_TAIL_BYTES = 2 * 1024 * 1024


class Exchange(Struct, frozen=True):
    """The turn that answers one request."""

    answers: list[str]  # Whole messages, in order.
    over: bool
    error: str
    abandoned: bool  # The conversation was rewound to before it.


def home(profile: Profile) -> str:
    return str(_READERS[profile.kind].home(profile.environment()))


def readable() -> list[Profile]:
    """One backend for each place where conversations are saved, the presets first."""
    places: dict[str, Profile] = {}
    for profile in profiles.load().values():
        with contextlib.suppress(HandoffError):  # Its environment names a variable that is not set here.
            if profile.kind != "acp":
                places.setdefault(home(profile), profile)
    return list(places.values())


def belongs(past: Past, root: str) -> bool:
    """Begun in this repository, and not in another one inside it."""
    folder = os.path.realpath(past.folder)
    return (git.nearest(folder, tree.INDEX, tree.FOLDER, ".git") or folder) == os.path.realpath(root)


def conversations(profile: Profile, folder: str | None = None, limit: int | None = None) -> list[Past]:
    """Newest first: all of them, or those begun in exactly this folder."""
    folder = folder and os.path.realpath(folder)
    found = (past for past in scan(profile, folder) if not folder or os.path.realpath(past.folder) == folder)
    return list(itertools.islice(found, limit))


def scan(profile: Profile, near: str | None = None, prefix: str = "") -> Iterator[Past]:
    """Newest first, reading only the two ends of each file. `near` may skip those that are not at or below a folder."""
    if profile.kind == "acp":
        return
    reader, place = _READERS[profile.kind], home(profile)
    dated = []
    for path in reader.paths(place, near, prefix):
        with contextlib.suppress(OSError):
            dated.append((os.path.getmtime(path), path))
    for updated, path in sorted(dated, reverse=True):
        with contextlib.suppress(OSError):
            if described := reader.describe(place, path):
                yield Past(described[0], profile.kind, _title(described[2]), described[1], updated, path)


def find(profile: Profile, conversation: str) -> Past | None:
    """By its id, or by the start of it."""
    if not re.fullmatch(rf"[0-9a-f-]{{{SHORTEST_PREFIX},36}}", conversation := conversation.strip().lower()):
        return None
    found = list(scan(profile, prefix=conversation))
    if len({past.id for past in found}) > 1:
        raise HandoffError(f"several conversations begin with {conversation}. Give the whole id.")
    return next(iter(found), None)


def find_anywhere(conversation: str) -> Past:
    for profile in readable():
        if past := find(profile, conversation):
            return past
    raise HandoffError(f"there is no saved conversation {conversation}. See `handoff transfer conversations`.")


def entries(past: Past, start: int = 0) -> Iterator[Entry]:
    """Streamed, from the byte `start` on."""
    yield from _READERS[past.kind].entries(past.path, start)


def latest(past: Past) -> list[Entry]:
    """The end of a conversation, at the same cost whatever its size."""
    return list(entries(past, max(0, os.path.getsize(past.path) - _TAIL_BYTES)))


def exchange(past: Past, marker: str, start: int = 0) -> Exchange | None:
    """What followed the first request that has `marker` as a line of its own. None if there is no such request."""
    turn, last, end = None, "", None
    answers: list[str] = []
    before: dict[str, str] = {}
    for entry in entries(past, start):
        if entry.kind == "request":
            before[entry.turn] = entry.follows
            if turn is None and marker in entry.text.splitlines():
                turn = entry.turn
        elif entry.turn == turn and entry.kind == "answer":
            answers.append(f"{answers.pop()}\n{entry.text}" if entry.continued and answers else entry.text)
        if entry.turn == turn:
            end = entry if entry.kind == "end" else None
        last = entry.turn if entry.kind in ("request", "end") else last
    if turn is None:
        return None
    moved_on = last != turn
    while last != turn and last in before:
        last = before.pop(last)
    return Exchange(answers, over=moved_on or end is not None, error=end.text if end else "", abandoned=last != turn)


def without_brief(request: str) -> str:
    """A fresh conversation that we started begins with the brief, which the user did not write."""
    return request.rpartition("</handoff-brief>")[2].strip()


def _title(request: str) -> str:
    words = " ".join(redact.mask(without_brief(request)[: 10 * TITLE_LENGTH]).split())
    return "".join(filter(str.isprintable, words[:TITLE_LENGTH]))
