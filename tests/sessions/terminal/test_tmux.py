"""Asking our tmux server never holds up the daemon for good."""

import asyncio

import psutil
import pytest

from handoff import config
from handoff.errors import HandoffError
from handoff.sessions.terminal import tmux
from tests.support.terminal import run_tmux
from tests.support.wait import eventually


async def test_a_cancellation_that_comes_with_the_answer_is_not_lost(private_tmux, monkeypatch):
    communicate, answers = asyncio.subprocess.Process.communicate, []

    async def answer_and_cancel(process, stdin):
        answers.append(await communicate(process, stdin))
        asking.cancel()
        return answers[-1]

    async def keep_asking():
        while len(answers) < 3:
            await tmux.panes()

    monkeypatch.setattr(asyncio.subprocess.Process, "communicate", answer_and_cancel)
    asking = asyncio.create_task(keep_asking())
    await asyncio.wait([asking])
    assert asking.cancelled() and len(answers) == 1


async def test_a_server_that_hangs_is_named(private_tmux, monkeypatch):
    config.private_dir()
    server = psutil.Process(int(run_tmux("new-session", "-d", "-P", "-F", "#{pid}", "cat")))
    monkeypatch.setattr(tmux, "TIMEOUT_SECONDS", 0.5)
    server.suspend()
    try:
        asking = asyncio.create_task(tmux.panes())
        await eventually(asking.done, timeout=20)
    finally:
        server.resume()
    with pytest.raises(HandoffError, match="does not answer"):
        await asking
