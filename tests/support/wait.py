"""Waiting on a condition, never on a guess at how long it takes."""

import asyncio
import time


def until(condition, timeout=60, what=None):
    """The condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what or condition}"
        time.sleep(0.02)
    return value


async def eventually(condition, timeout=60, what=None):
    """`until`, for a test that shares its event loop with the code under test."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what or condition}"
        await asyncio.sleep(0.01)
    return value
