"""The detached sender. A hook starts one for every event, and all but one end at once."""

from handoff.hook import spool
from handoff.notify import lock


def main() -> None:
    while held := lock.try_acquire():
        try:
            import asyncio

            from handoff.notify.sender import Sender

            asyncio.run(Sender().run(until_idle=True))
        finally:
            held.release()
        # The sender of an event that came while this one was ending may have found the lock still held.
        if not spool.names():
            return


main()
