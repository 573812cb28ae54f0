"""Recipients that somebody has open: in a terminal of their own, or in a managed one."""

import json
import shlex
import subprocess

import pytest

from handoff.agents import history, live, profiles
from handoff.errors import HandoffError, NeedsAttention
from handoff.transfer.records import Party
from tests.support.model import hold
from tests.support.shell import handoff
from tests.support.terminal import Desk, run_tmux
from tests.support.transfers import PACKET, PROCEED, SUPPLEMENT, answers, becomes, deliveries, prepare
from tests.support.wait import eventually

READY = {"claude": "? for shortcuts", "codex": "Ask Codex"}
COMMAND = {"claude": "claude --permission-mode manual", "codex": "codex"}


async def idle_conversation(name, project):
    profile = profiles.get(name)
    [past] = await eventually(lambda: history.conversations(profile, str(project)))
    await eventually(lambda: history.latest(past)[-1].kind == "end")
    await eventually(lambda: not live.open_conversations(profile)[past.id].busy)
    return past.id


@pytest.mark.parametrize("name", ["claude", "codex"])
async def test_a_terminal_that_we_did_not_start_answers_and_keeps_its_draft(name, agents, model, project, courier):
    model.on("hello", working := hold())
    model.on(PACKET, answers("NEEDS-INFO", "Which gateway?"))
    model.on(SUPPLEMENT, answers("ACCEPT", "On it."))
    run_tmux("new-session", "-d", "-s", "theirs", "-x", "120", "-y", "50", "-c", str(project), COMMAND[name])
    desk, task = Desk("theirs"), prepare(project)
    await desk.sees(READY[name])
    await desk.submit("hello")
    await eventually(working.reached.is_set)
    [past] = await eventually(lambda: history.conversations(profiles.get(name), str(project)))
    await eventually(lambda: live.open_conversations(profiles.get(name))[past.id].busy)
    with pytest.raises(NeedsAttention, match="busy"):
        await courier.send(task, past.id)
    working.release()
    conversation = await idle_conversation(name, project)
    with pytest.raises(HandoffError, match="comes from"):
        await courier.send(prepare(project, source=Party(name, conversation)), conversation)
    await desk.type("half a thought")

    assert (await courier.send(task, conversation[:13])).channel == "live"
    await becomes(task, "needs-info")
    await idle_conversation(name, project)
    await courier.supplement(task, "The staging one")
    accepted = await becomes(task, "accepted", proceed="sent")

    assert (accepted.receipt, accepted.receipt_kind, accepted.recipient.session) == ("On it.", "verified", "")
    await eventually(lambda: deliveries(model, PROCEED))
    await desk.sees("half a thought")
    assert not courier.sessions.all() and not deliveries(model, "half a thought")


@pytest.mark.parametrize("name", ["claude", "codex"])
async def test_a_managed_terminal_takes_a_task(name, agents, model, project, courier):
    model.on(PACKET, answers("ACCEPT", "On it."))
    await courier.host.start_terminal("desk", name, str(project))
    await Desk("desk").sees(READY[name])
    task = prepare(project)
    await courier.send(task, "desk")
    accepted = await becomes(task, "accepted", proceed="sent")
    assert accepted.recipient.session == "desk" and accepted.recipient.conversation
    await eventually(lambda: deliveries(model, PROCEED))
    assert len(deliveries(model)) == 1


async def test_a_closed_conversation_is_resumed_and_one_with_no_channel_gets_the_inbox(agents, model, project, courier):
    model.on(PACKET, answers("ACCEPT"))
    subprocess.run(["claude", "-p", "earlier work"], cwd=project, stdin=subprocess.DEVNULL, capture_output=True)
    [past] = history.conversations(profiles.get("claude"))

    # A version without the messaging socket, as it registers itself.
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as older:
        registration = {"pid": older.pid, "sessionId": past.id, "startedAt": 2**43, "status": "idle"}
        (agents.home / f".claude/sessions/{older.pid}.json").write_text(json.dumps(registration))
        waiting = await courier.send(prepare(project, "one"), past.id)
        assert (waiting.channel, waiting.state) == ("inbox", "pending") and not courier.sessions.all()

    task = prepare(project, "two")
    await courier.send(task, past.id)
    assert (await becomes(task, "accepted")).recipient.conversation == past.id
    assert "earlier work" in model.wait_for(PACKET).text


@pytest.mark.parametrize("name", ["claude", "codex"])
async def test_open_hands_a_headless_conversation_to_a_terminal(
    name, agents, model, project, private_tmux, on_demand_daemon
):
    model.on(PACKET, answers("ACCEPT", "On it."))
    model.on(PROCEED, working := hold("Begun. ", "All done."))
    sent = json.loads(handoff(project, "transfer", "to", name, "--json").stdout)
    await eventually(working.reached.is_set)
    assert "is at work" in handoff(project, "transfer", "open", sent["id"], code=2).stderr
    working.release()
    printed = await eventually(lambda: handoff(project, "transfer", "open", sent["id"], code=None).stdout)
    _, *arguments = shlex.split(printed)
    handoff(project, *arguments, "--no-attach")
    desk = Desk(arguments[arguments.index("--name") + 1])
    await desk.sees("All done.")
    await desk.submit("and now?")
    assert "All done." in model.wait_for("and now?").text
