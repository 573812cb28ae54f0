"""The daemon's share of notifying. Each function runs until it is cancelled."""

import asyncio

from handoff.hook import spool
from handoff.notify import lock


async def deliver_forever() -> None:
    """Take over the outbox, once a detached sender that is at work has finished."""
    from handoff.notify.sender import Sender

    while not (held := lock.try_acquire()):
        await asyncio.sleep(1)
    try:
        await Sender().run()
    finally:
        held.release()


async def watch_forever() -> None:
    """Post the uncommitted changes of repositories that have `handoff.watch`."""
    from handoff.notify import watcher

    async for _ in watcher.follow(spool.remembered, lambda choices: choices.watch):
        pass
