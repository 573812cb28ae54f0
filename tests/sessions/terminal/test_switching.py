"""The real Codex TUI empties its input line a moment before it changes threads. Here the moment is drawn out."""

import pytest

from handoff.errors import HandoffError
from handoff.sessions.terminal.pane import Pane
from tests.support.model import hold
from tests.support.terminal import Desk, run_tmux
from tests.support.wait import eventually

desk = Desk()


@pytest.fixture
def stale(monkeypatch):
    """While this list holds titles, each look at the pane takes one in place of the true title."""
    titles, view = [], Pane.view

    async def late_view(pane):
        seen = await view(pane)
        return seen._replace(title=titles.pop()) if titles else seen

    monkeypatch.setattr(Pane, "view", late_view)
    return titles


def title():
    return run_tmux("display-message", "-p", "-t", "=default:", "#{pane_title}")


def remembered(model):
    return [word for word in ("apples", "pears", "plums", "quinces") if word in model.requests[-1].text]


async def test_a_message_straight_after_a_switch_reaches_the_new_conversation(agents, model, host, repo, stale):
    await host.start_terminal("default", "codex", str(repo))
    await host.ask("apples")
    first = host.sessions.find("default").conversation
    await host.sessions.reset("default")
    switches = [
        (lambda: host.sessions.reset("default"), "pears", ["pears"]),
        (lambda: host.sessions.reset("default", first), "plums", ["apples", "plums"]),
        (lambda: host.ask("/fork", command=True), "quinces", ["apples", "plums", "quinces"]),
    ]
    for switch, word, expected in switches:
        before = host.sessions.find("default").conversation
        stale += [title()] * 30
        await switch()
        assert (await host.ask(word)).state == "finished"
        assert remembered(model) == expected and host.sessions.find("default").conversation != before


async def test_a_switch_that_never_shows_is_an_error(agents, host, repo, stale):
    await host.start_terminal("default", "codex", str(repo))
    await host.ask("apples")
    stale += [title()] * 10_000
    with pytest.raises(HandoffError, match="same conversation"):
        await host.sessions.reset("default")


async def test_a_message_that_crosses_a_switch_at_the_keyboard_is_still_answered(agents, model, host, repo, stale):
    await host.start_terminal("default", "codex", str(repo))
    await host.ask("apples")
    stale += [before := title()] * 10_000
    await desk.submit("/new")
    await eventually(lambda: title() != before)
    model.on("pears", step := hold("Ripe ", "now."))
    crossing = host.send("pears")
    await eventually(step.reached.is_set)
    stale.clear()
    await host.sessions._worker("default").refresh()
    step.release()
    ended = await host.ended(crossing)
    assert (ended.state, ended.text) == ("finished", "Ripe now.")
    await host.ask("plums")
    assert remembered(model) == ["plums"]
