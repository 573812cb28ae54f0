"""Following the notes on disk, and posting what a person or an agent really changed. It writes no notes."""

import asyncio
import logging
import os
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace

from handoff import config, git
from handoff.errors import HandoffError
from handoff.hook import spool
from handoff.hook.commit_event import CARD_PATHS, Choices
from handoff.notes.tree import FOLDER, Notes
from handoff.notify import describe, settings
from handoff.notify.update import Summary, Update, summarize

log = logging.getLogger(__name__)
_LOOK_SECONDS = 1
# Notes that never stop changing are still looked at after this many debounce periods.
_MOST_PERIODS = 10
Wanted = Callable[[Choices], bool]


@dataclass(frozen=True)
class Seen:
    root: str
    update: Update
    posted: bool


class Watched:
    """One work tree, and what its notes and its HEAD said at the last look."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.git_dir = git.ask(root, "rev-parse", "--absolute-git-dir")
        self._state: Summary | None = None
        self._committed = Summary()

    def paths(self) -> list[str]:
        """Those whose change calls for another look."""
        notes = [os.path.join(self.root, *path.split("/")) for path in (*CARD_PATHS, FOLDER)]
        return notes + ([os.path.join(os.path.normpath(self.git_dir), "HEAD")] if self.git_dir else [])

    def look(self, wanted: Wanted) -> Seen:
        update = describe.present(self.root)
        state, before = update.state, self._state
        if state is None or state.problems or state == Summary():
            return Seen(self.root, update, False)  # Half saved, in conflict or gone for the moment.
        at_head = describe.tracked_notes(self.root, "HEAD", prefix="./")[0] if self.git_dir else {}
        committed = summarize(Notes(self.root, at_head), config.secret_values()) or Summary()
        # What a commit, a checkout or a pull brought is not news: it has had its card, or is somebody else's.
        by_git = set(committed.changes(self._committed)) - set(state.changes(committed))
        self._state, self._committed = state, committed
        update = replace(update, before=before)
        if before and set(state.changes(before)) - by_git and wanted(choices := Choices(self.root)):
            to = choices.destination
            spool.submit({"kind": "change", "root": self.root, "destination": to, "update": update.encode()})
            return Seen(self.root, update, True)
        return Seen(self.root, update, False)


async def follow(roots: Callable[[], list[str]], wanted: Wanted) -> AsyncGenerator[Seen, None]:
    """Each look at a work tree: one at the start, then one after each pause in its changes."""
    debounce = max(settings.load().debounce_seconds, 0.05)
    watched: dict[str, Watched] = {}
    # For each work tree that has changed: when it first did, and when last.
    changed: dict[str, tuple[float, float]] = {}
    while True:
        current = roots()
        watched = {root: watched[root] for root in current if root in watched}
        for root in set(current) - watched.keys():
            watched[root] = await asyncio.to_thread(Watched, root)
            if seen := await _look(watched[root], wanted):
                yield seen
        owners = {path: root for root, each in watched.items() for path in each.paths()}
        async with aclosing(_changes(set(owners), min(debounce, _LOOK_SECONDS))) as batches:
            async for paths in batches:
                now = time.monotonic()
                changed |= {owners[path]: (changed.get(owners[path], (now,))[0], now) for path in paths}
                for root, (first, last) in list(changed.items()):
                    if now - last >= debounce or now - first >= debounce * _MOST_PERIODS:
                        del changed[root]
                        if root in watched and (seen := await _look(watched[root], wanted)):
                            yield seen
                if roots() != current:
                    break


async def _look(watched: Watched, wanted: Wanted) -> Seen | None:
    try:
        return await asyncio.to_thread(watched.look, wanted)
    except (HandoffError, OSError) as error:
        log.warning("could not read the notes in %s: %s", watched.root, error)
        return None


async def _changes(paths: set[str], seconds: float) -> AsyncGenerator[set[str], None]:
    """Which paths changed, at least every `seconds`. It ends when a folder comes or goes, which ends its watch.

    Folders are watched, and not files, because an editor saves by putting a new file in the old one's place.
    """
    folders = {os.path.dirname(path) for path in paths}
    existing = list(filter(os.path.isdir, folders))
    if not existing:
        while True:
            await asyncio.sleep(seconds)
            yield set()
    from watchfiles import awatch

    batches = awatch(
        *existing,
        watch_filter=None,
        recursive=False,
        step=min(200, int(seconds * 500)),
        debounce=int(seconds * 1000),
        rust_timeout=int(seconds * 1000),
        yield_on_timeout=True,
    )
    # Whatever changed before the watch began is found by one look at everything.
    missed = paths
    with suppress(FileNotFoundError):
        async with aclosing(batches):
            async for batch in batches:
                touched = {path for _, path in batch}
                yield touched & paths | missed
                missed = set()
                if touched & folders or len(existing) != sum(map(os.path.isdir, folders)):
                    return
