"""/handoff TARGET."""

from handoff.chat.context import Call, Reply


async def hand_over(call: Call) -> Reply:
    raise NotImplementedError
