"""The line for a place in a full pool."""

from pathlib import Path

import pytest

from handoff import config
from handoff.agents.events import Finished, Message
from handoff.sessions.manager import Sessions
from handoff.sessions.records import Waiting
from tests.support.bridge import set_settings
from tests.support.inline_bridge import Puppet
from tests.support.wait import eventually


class Line:
    """Sessions with one place between them, whose agents end a turn when the test says so."""

    def __init__(self, folder):
        self.folder, self.turns, self.waiting = str(folder), [], set()
        self.sessions = Sessions(lambda *arguments: Puppet(self, *arguments))
        self.sessions.subscribe(lambda told: told.event == Waiting("pool") and self.waiting.add(told.run.id))

    async def fill(self, *names):
        """The first takes the place, and the others wait in this order."""
        runs = [self.submit(name) for name in names]
        await eventually(lambda: self.turns and {run.id for run in runs[1:]} <= self.waiting)
        return runs

    def submit(self, name):
        self.sessions.create("claude", self.folder, name)
        return self.sessions.submit(name, Message(f"HOLD {name}")).run

    def call(self, function):
        function()

    def end_turn(self):
        self.turns.pop(0)[0].emit(Finished())

    async def at_work(self, count=1):
        await eventually(lambda: len(self.turns) >= count)
        return {message.text.split()[-1] for _, message in self.turns}

    async def next(self):
        self.end_turn()
        (name,) = await self.at_work()
        return name


@pytest.fixture
async def line(repo):
    set_settings("sessions", pool_size=1, burst_seconds=0)
    made = Line(repo)
    await made.sessions.start()
    yield made
    await made.sessions.shutdown()


async def test_a_long_line_moves_in_order_at_a_fixed_cost_for_each(line):
    names, statements = [f"s{number}" for number in range(40)], []
    line.sessions._hub.database.set_trace_callback(statements.append)
    await line.fill(*names)
    assert [await line.next() for _ in names[1:]] == names[1:]
    assert len(statements) < 100 * len(names)


async def test_those_who_leave_the_line_hold_nobody_up(line):
    runs = await line.fill("first", "stopped", "cancelled", "closed", "reset", "held", "last")
    await line.sessions.stop("stopped")
    await line.sessions.cancel(runs[2].id)
    await line.sessions.close("closed")
    await line.sessions.reset("reset")
    line.sessions.hold("held", "transferred")
    assert await line.next() == "last"
    line.sessions.release("held")
    assert await line.next() == "held"


@pytest.mark.parametrize("leave", ["stop", "close", "reset"])
async def test_a_place_that_was_just_offered_passes_to_the_next(line, leave):
    await line.fill("first", "leaving", "last")
    line.end_turn()
    await getattr(line.sessions, leave)("leaving")
    assert await line.at_work() == {"last"}


async def test_a_larger_pool_takes_the_whole_line(line):
    await line.fill("a", "b", "c")
    set_settings("sessions", pool_size=4)
    line.submit("d")
    assert await line.at_work(4) == set("abcd")


async def test_all_in_line_hear_that_the_settings_are_broken(line):
    runs = await line.fill("a", "b", "c", "d")
    Path(config.home(), config.SETTINGS).write_text("sessions: {pool_size: none}")
    line.end_turn()
    await eventually(lambda: not line.sessions.active())
    assert all("section `sessions`" in line.sessions.run(run.id).cause for run in runs[1:])
