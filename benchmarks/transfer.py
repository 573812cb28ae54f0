"""Our own share of a transfer, the warm MCP server, and listing conversations."""

import asyncio
import os
import statistics
import time

from benchmarks.bridge import real_agents
from benchmarks.measure import Command, Row, medians, peak_mb
from handoff.daemon import instance
from tests.support.histories import SAVED
from tests.support.load import use_echo_agent
from tests.support.mcp_client import connect
from tests.support.notes import lab
from tests.support.shell import HANDOFF, commit, handoff, init_repo
from tests.support.transfers import PACKET, answers


async def warm_resume(root):
    async with connect(root) as host:
        times = []
        for _ in range(32):
            started = time.perf_counter()
            await host.text("resume")
            times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times[1:])


def save_conversations(root, count, large):
    for number in range(count):
        saved = SAVED[("claude", "codex")[number % 2]](os.environ["HOME"], root).turn(f"Task {number}")
        for _ in range(100 if number < large else 1):
            saved.bulk(1_000_000 if number < large else 50_000)
        saved.turn("And then?")


def run(scratch):
    root = lab(init_repo(scratch / "project"))
    commit(root)
    yield Row("`handoff_resume`, warm", asyncio.run(warm_resume(root)), goal=50)

    with real_agents(root) as model:
        model.on(PACKET, answers("ACCEPT"))
        goals = iter(range(100))
        sending = Command([], root)

        def next_task():
            sending.argv = [HANDOFF, "transfer", "to", agent, "--acknowledge-only", "--goal", f"Goal {next(goals)}"]

        sending.before = next_task
        try:
            handoff(root, "daemon", "start")
            for agent in ("claude", "codex"):
                name = f"`transfer to {agent}`, to the receipt, with the agent's own start and turn"
                yield Row(name, medians(sending, runs=7)[0])
            agent = "echo"
            use_echo_agent(scratch)
            name = "The same with an agent that answers at once: our own share"
            yield Row(name, medians(sending, runs=7)[0], goal=1000)
        finally:
            instance.stop()

    save_conversations(root, 1000, large=4)
    listing = Command([HANDOFF, "transfer", "conversations", "--limit", "0"], root)
    yield Row(
        "List 1,000 conversations, four of 100 MB", medians(listing, runs=7)[0], goal=1000, peak_mb=peak_mb(listing)
    )
