"""A project with notes, a recipient that decides, and the courier in the test's own process or in a real daemon."""

import asyncio
import contextlib
import re

import pytest

from handoff.daemon import instance
from handoff.notes import update
from handoff.transfer import ledger, service
from handoff.transfer.courier import Courier
from handoff.transfer.records import Context, Party
from tests.support.bridge import set_settings
from tests.support.shell import commit, handoff
from tests.support.terminal import Host
from tests.support.wait import eventually

PACKET, SUPPLEMENT, PROCEED = "# Task: ", "# More about the task", " proceed]"
GOAL = "Retry failed uploads"


def id_in(request):
    return re.search(r"\[handoff transfer (ho-\w+)", request.prompt)[1]


def answers(word, words=""):
    return lambda request: f"{word} {id_in(request)}\n{words}"


def deliveries(model, trigger=PACKET):
    return [prompt for prompt in model.prompts if trigger in prompt]


def prepare(root, goal="", source=None, **lists):
    return service.prepare(str(root), source or Party(), Context(goal, **lists))["task"]


async def becomes(name, state, **more):
    def reached():
        found = ledger.find(name)
        wanted = {"state": state, "log_due": False, **more}
        return found and all(getattr(found, key) == value for key, value in wanted.items()) and found

    try:
        return await eventually(reached)
    except AssertionError:
        raise AssertionError(f"never {state} {more}: {ledger.find(name)}") from None


def set_up_notes(repo):
    handoff(repo, "bootstrap")
    update.update(str(repo), {"objective": [GOAL], "next": ["Call retry() from upload()"]})
    commit(repo, files={"upload.py": "pass\n"})
    return repo


@pytest.fixture
def project(repo):
    return set_up_notes(repo)


@pytest.fixture
async def courier(private_tmux):
    set_settings("sessions", burst_seconds=0)
    host = await Host().start()
    running = Courier(host.sessions)
    running.host = host
    watching = asyncio.create_task(running.run())
    yield running
    await host.stop()
    watching.cancel()
    with contextlib.suppress(asyncio.CancelledError):
        await watching


@pytest.fixture
def on_demand_daemon():
    """Ends the daemon that a command has started."""
    yield
    instance.stop()
