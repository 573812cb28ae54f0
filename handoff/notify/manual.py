"""`handoff notify`: a card on request, and the care of cards that are stuck."""

import os
import time
from contextlib import closing

from handoff.errors import HandoffError
from handoff.hook import spool
from handoff.hook.commit_event import Choices
from handoff.lark import cards
from handoff.lark import settings as lark
from handoff.notes.tree import open_notes
from handoff.notify import card, describe, failures, settings
from handoff.notify.outbox import Outbox

WAIT_SECONDS = 60


def preview(root: str, to: str | None) -> cards.Card:
    """It needs no account."""
    open_notes(root)
    try:
        language = settings.language_of(settings.resolve(to or Choices(root).destination))
    except HandoffError:
        language = lark.language()
    return card.build([describe.present(root)], language)


def send(root: str, to: str | None) -> str:
    """The name of the destination that took the card."""
    open_notes(root)
    destination = to or Choices(root).destination
    settings.resolve(destination)
    left = _submit(root, {"kind": "state", "destination": destination, "update": describe.present(root).encode()})
    _insist(left)
    return settings.name_of(destination)


def flush(root: str, retry: bool) -> None:
    """Try now whatever waits, in every repository. With `retry`, also this one's failed cards."""
    destination = Choices(root).destination
    if retry:
        with closing(Outbox()) as outbox:
            outbox.retry_failed(os.path.realpath(root), destination)
    _insist(_submit(root, {"kind": "flush", "destination": destination}))


def discard(root: str) -> int:
    with closing(Outbox()) as outbox:
        return outbox.discard(os.path.realpath(root))


def _submit(root: str, event: dict[str, object]) -> list[failures.Unsent]:
    """Wait until the event, or for a flush every event, has been tried. Those that are still unsent are returned."""
    settings.load()
    failed_before = {each.name for each in failures.unsent() if each.state == "failed"}
    started = time.time()
    name = spool.submit({**event, "root": os.path.realpath(root)}, describe.git_dir(root))
    while True:
        taken = name not in spool.names()
        left = [each for each in failures.unsent() if each.name not in failed_before]
        left = [each for each in left if event["kind"] == "flush" or each.name == name]
        if taken and all(each.state == "failed" or (each.error and each.tried >= started) for each in left):
            return left
        if time.time() - started > WAIT_SECONDS:
            if not taken:
                raise HandoffError("the sender has not taken the event, which is kept. Run `handoff doctor`.")
            return left
        time.sleep(0.05)


def _insist(left: list[failures.Unsent]) -> None:
    if left:
        first = failures.describe(left)[0]
        raise HandoffError(first + (" It is also being tried again in the background." * (left[0].state == "waiting")))
