"""Moving events from the spool into the outbox. A crash at any point neither loses nor doubles one."""

import json
import os
import sqlite3
from contextlib import closing
from typing import Any

from handoff import config, files, git
from handoff.errors import HandoffError
from handoff.hook import spool
from handoff.notify import describe
from handoff.notify.outbox import Outbox
from handoff.notify.update import Update
from handoff.redact import mask


def take(names: list[str]) -> None:
    with closing(Outbox()) as outbox:
        outbox.prune()
        for name in names:
            path = os.path.join(config.home(), spool.SPOOL, name)
            if not outbox.has(name):
                _take(outbox, name, path)
            os.unlink(path)


def _take(outbox: Outbox, name: str, path: str) -> None:
    event: dict[str, Any] = {}
    try:
        event |= json.loads(files.read_bytes(path) or b"")
        outbox.redirect(event["root"], event["destination"])
        if update := _update(outbox, event):
            outbox.add(name, event["root"], event["destination"], update)
    except Exception as error:
        # A broken database or broken settings are not this event's fault, so it stays in the spool.
        if isinstance(error, sqlite3.Error | HandoffError) and not isinstance(error, git.GitError):
            raise
        cause = mask(f"no card could be made ({error if isinstance(error, git.GitError) else type(error).__name__}).")
        outbox.add_failure(name, event.get("root", ""), event.get("commit", ""), cause)


def _update(outbox: Outbox, event: dict[str, Any]) -> Update | None:
    if event["kind"] == "flush":
        return None
    if "commit" in event:
        return describe.committed(event, outbox.state_before(event["root"], event.get("replaces", "")))
    update = Update.decode(event["update"])
    posted = outbox.latest_state(event["root"])
    # A commit's card, or a second watcher, has said it already.
    repeats = event["kind"] == "change" and update.state and posted and not update.state.changes(posted)
    return None if repeats else update
