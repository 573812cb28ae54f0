import asyncio
import socket

from handoff.waiting import Turnstile


async def test_a_socket_is_read_while_a_crowd_passes_the_turnstile():
    turnstile, passed = Turnstile(), []
    ours, theirs = socket.socketpair()
    reader, writer = await asyncio.open_connection(sock=ours)

    async def work(number):
        await turnstile.wait()
        passed.append(number)
        theirs.send(b".")

    with theirs:
        crowd = asyncio.gather(*map(work, range(50)))
        await reader.read(1)
        assert len(passed) < 5
        await crowd
        writer.close()
    assert passed == list(range(50))
