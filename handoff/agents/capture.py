"""Rescuing the work of a conversation that ended without a close-out."""

import hashlib
import os
from datetime import datetime

from handoff.agents import digest, history, live
from handoff.agents.history import Past
from handoff.errors import HandoffError
from handoff.notes import record, tree

_NAMES = {"claude": "Claude Code", "codex": "Codex"}


def capture(root: str, conversation: str | None = None, callers: tuple[str, ...] = ()) -> str:
    """Add one work-log entry, unless it is there already, and say what was done."""
    tree.open_notes(root)
    callers += tuple(found for _, found in live.callers())
    past = _newest(root, callers) if conversation is None else _named(root, conversation, callers)
    which = f"{_NAMES[past.kind]} conversation {past.id}"
    took = f"Took {which}, last active {datetime.fromtimestamp(past.updated):%Y-%m-%d %H:%M}: {past.title}"
    work = digest.of(past, root)
    if not (lines := work.lines()):
        raise HandoffError(f"{which} holds no work. Choose another with --session ID.")
    # Of the work itself, so that it changes if the conversation goes on, and not if it is only opened again.
    steps = f"{past.id} {work.request} {len(work.files)} {work.command_count} {work.answer}"
    marker = f"capture-{hashlib.sha256(steps.encode()).hexdigest()[:10]}"
    text = "\n".join([f"Taken from the transcript of {which}, and not checked ({marker}).", *lines])
    recorded = record.add_log(root, text, title="Captured from a transcript", unless_present=marker)
    return f"{took}\n{recorded.describe()}"


def _newest(root: str, callers: tuple[str, ...]) -> Past:
    newest = [
        next((past for past in history.scan(profile, os.path.realpath(root)) if _fits(past, root, callers)), None)
        for profile in history.readable()
    ]
    if found := max(filter(None, newest), key=lambda past: past.updated, default=None):
        return found
    raise HandoffError(f"no other Claude Code or Codex conversation has worked in {root}. Use `handoff log` instead.")


def _named(root: str, conversation: str, callers: tuple[str, ...]) -> Past:
    past = history.find_anywhere(conversation)
    if past.id in callers:
        raise HandoffError("that is this conversation. Record its work with `handoff log` and `handoff update`.")
    # One that began above the repository may well have worked in it.
    above = os.path.realpath(root).startswith(os.path.join(os.path.realpath(past.folder), ""))
    if not (above or _fits(past, root, ())):
        raise HandoffError(f"that conversation worked in {past.folder}. Run this there.")
    return past


def _fits(past: Past, root: str, callers: tuple[str, ...]) -> bool:
    return past.id not in callers and history.belongs(past, root)
