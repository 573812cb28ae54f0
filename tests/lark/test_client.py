"""Our calls to Lark."""

import asyncio

from handoff.lark.client import Client
from tests.support.wait import eventually


async def test_a_burst_goes_ten_calls_at_a_time_and_all_of_it_arrives(lark):
    lark.fail("hold", times=None)
    async with Client(lark.app) as client, Client(lark.app) as other:
        burst = asyncio.gather(*(client.send(f"ou_user{number}", "hello") for number in range(30)))
        await eventually(lambda: len(lark.api_calls("/messages")) >= 10)
        await other.bot_info()  # Whatever else had been let go has arrived by now.
        under_way = len(lark.api_calls("/messages"))
        lark.heal()
        await burst
    assert (under_way, len(lark.sent())) == (10, 30)
