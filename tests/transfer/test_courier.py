"""Managed recipients: real agents, the scripted model, and the courier in this process."""

import json

import pytest

from handoff.agents import history, profiles
from handoff.agents.events import Answer
from handoff.errors import HandoffError, NeedsAttention
from handoff.sessions.records import NotRetryable
from handoff.transfer import ledger, routes
from handoff.transfer.records import Party
from tests.support.bridge import set_settings
from tests.support.model import fail, hold, run
from tests.support.shell import handoff, write
from tests.support.transfers import GOAL, PACKET, PROCEED, SUPPLEMENT, answers, becomes, deliveries, id_in, prepare
from tests.support.wait import eventually


def work_log(project):
    return (project / ".agent-handoff/work-log.md").read_text()


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
async def test_a_recipient_asks_accepts_and_is_then_told_to_begin(name, agents, model, project, courier):
    model.on(PACKET, answers("NEEDS-INFO", "Which gateway?"))
    model.on(SUPPLEMENT, answers("ACCEPT", "On it."))
    model.on(PROCEED, run("touch begun.txt"), "Finished.")
    task = prepare(project)

    sent = await courier.send(task, name.upper())
    assert (await becomes(task, "needs-info")).receipt == "Which gateway?"
    assert deliveries(model) == [sent.packet]
    await courier.supplement(sent.id, "The staging one")
    accepted = await becomes(task, "accepted", proceed="sent")

    assert (accepted.receipt, accepted.receipt_kind) == ("On it.", "verified")
    assert f"Receipt {sent.id} (verified): On it." in work_log(project)
    prompt = await courier.host.prompt(accepted.recipient.session)
    assert "The staging one" in model.requests[-1].text and GOAL in model.requests[-1].prompt
    await courier.sessions.answer(accepted.recipient.session, prompt.id, Answer())
    await eventually((project / "begun.txt").exists)
    assert (await courier.send(task, name)).id == sent.id
    assert [len(deliveries(model, each)) for each in (PACKET, SUPPLEMENT, PROCEED)] == [1, 1, 1]


async def test_a_declined_task_goes_elsewhere_or_back_to_its_bound_conversation(agents, model, project, courier):
    model.on(PACKET, answers("DECLINE", "Not mine."))
    task = prepare(project)
    await courier.send(task, "codex")
    first = await becomes(task, "declined")
    assert (await courier.send(task, "codex", new=True)).id == first.id
    await courier.send(task, "claude")
    assert (await becomes(task, "declined")).recipient.agent == "claude"

    await courier.close(first.id)
    await courier.sessions.close(first.recipient.session)
    await courier.send(task, "codex")
    again = await becomes(task, "declined")
    assert again.id != first.id and again.recipient.conversation == first.recipient.conversation
    await courier.close(again.id)
    await courier.send(task, "codex", new=True)
    assert (await becomes(task, "declined")).recipient.conversation != first.recipient.conversation
    assert "Receipt" not in work_log(project) and not deliveries(model, PROCEED)


async def test_the_source_is_held_and_has_stopped_before_the_recipient_begins(agents, model, project, courier):
    sessions, host = courier.sessions, courier.host
    model.on("first job", working := hold())
    model.on(PACKET, answers("ACCEPT"))
    sessions.create("claude", str(project), "source")
    host.send("first job", "source")
    await eventually(lambda: working.reached.is_set() and sessions.find("source").conversation)
    await eventually(lambda: history.conversations(profiles.get("claude")))
    queued = host.send("second job", "source")
    with pytest.raises(HandoffError, match="comes from"):
        await courier.hand_over(sessions.find("source"), "Source")

    courier.subscribe(lambda each: each.state == "accepted" and sessions.use("chat", each.recipient.session))
    sent = await courier.hand_over(sessions.find("source"), "codex")
    await becomes(sent.id, "accepted", hold="on")
    assert "Last request: first job" in sent.packet
    assert (await courier.check(sent.id)).proceed == "due"
    working.release()
    await becomes(sent.id, "accepted", proceed="sent")
    await host.waits(queued, "held")
    assert [each.once for each in sessions.runs("chat") if each.session == sent.recipient.session] == [True]

    await courier.close(sent.id)
    assert (await host.ended(queued)).state == "finished"


async def test_acknowledge_only_starts_no_work_and_blocks_other_targets(agents, model, project, courier):
    model.on(PACKET, answers("ACCEPT"))
    task = prepare(project)
    await courier.send(task, "claude", acknowledge_only=True)
    accepted = await becomes(task, "accepted")
    assert not accepted.outstanding and not accepted.proceed and "Only an acknowledgement" in accepted.packet
    with pytest.raises(NeedsAttention, match="with claude"):
        await courier.send(task, "codex")
    assert len(model.prompts) == 1


async def test_a_busy_recipient_or_an_early_error_leaves_it_safe_to_send_again(agents, model, project, courier):
    model.on("long job", working := hold())
    model.on(PACKET, answers("ACCEPT"))
    courier.sessions.create("claude", str(project), "worker")
    job, task = courier.host.send("long job", "worker"), prepare(project)
    set_settings("agents", profiles={"broken": {"kind": "codex", "command": "false"}})
    for target, why in (("worker", "busy"), ("nonesuch", "no backend"), ("trae", "inbox:trae")):
        with pytest.raises(HandoffError, match=why):
            await courier.send(task, target)
    assert ledger.find(task) is None

    await courier.send(task, "broken")
    assert "exited with code 1" in (await becomes(task, "failed")).detail
    working.release()
    await courier.host.ended(job)
    await courier.send(task, "worker")
    assert (await becomes(task, "accepted")).recipient.session == "worker"
    assert len(deliveries(model)) == 1


@pytest.mark.parametrize(
    ("name", "state"), [("claude", "unconfirmed"), ("codex", "unconfirmed"), ("gemini", "unknown")]
)
async def test_an_error_after_dispatch_is_settled_from_history_and_never_resent(
    name, state, agents, model, project, courier
):
    model.on(PACKET, fail(400, "scripted failure"))
    task = prepare(project)
    sent = await courier.send(task, name)
    await becomes(task, state)
    assert "scripted failure" in (await courier.send(task, name)).detail
    with pytest.raises(NotRetryable):
        courier.sessions.retry(courier.sessions.run_for(sent.marker).id)
    # An agent may repeat a refused request by itself. A second delivery would be a second message in it.
    assert {request.text.count(PACKET) for request in model.requests} == {1}


async def test_talk_of_accepting_is_not_a_decision_and_can_be_asked_again(agents, model, project, courier):
    model.on(PACKET, lambda request: f"Sure! You want me to write:\nACCEPT {id_in(request)}")
    model.on(SUPPLEMENT, answers("ACCEPT"))
    task = prepare(project)
    sent = await courier.send(task, "claude")
    unconfirmed = await becomes(task, "unconfirmed")
    assert unconfirmed.receipt.startswith("Sure!") and not unconfirmed.receipt_kind

    # A later turn, and a fork that calls the tool, do not count either.
    model.on("say it", f"ACCEPT {sent.id}")
    await courier.host.ask("say it", sent.recipient.session)
    with pytest.raises(HandoffError, match="only that one"):
        await courier.reply(sent.id, Party("claude", "a-fork", sent.recipient.session), "accepted", "")
    assert (await courier.check(sent.id)).state == "unconfirmed"

    await courier.supplement(task, "Please decide")
    await becomes(task, "accepted")


WRAPPER = """#!/bin/sh
if [ "$1" = auth ]; then echo "a banner"; echo "{\\"email\\": \\"$(cat "$HOME/account")\\"}"; else exec claude "$@"; fi
"""


async def test_a_changed_account_or_profile_refuses_further_steps(agents, model, project, home, courier):
    wrapper = write(home, "wrapper", WRAPPER)
    wrapper.chmod(0o755)
    profile = {"kind": "claude", "command": str(wrapper)}
    set_settings("agents", profiles={"work": profile})
    write(home, "account", "one@example.com")
    model.on(PACKET, answers("NEEDS-INFO", "Where?"))
    model.on(SUPPLEMENT, lambda request: write(home, "account", "two@example.com") and answers("ACCEPT")(request))
    task = prepare(project)
    assert (await courier.send(task, "work")).account == "one@example.com"
    await becomes(task, "needs-info")

    set_settings("agents", profiles={"work": {**profile, "model": "other"}})
    with pytest.raises(NeedsAttention, match="profile of work has changed"):
        await courier.supplement(task, "Here")
    set_settings("agents", profiles={"work": profile})
    await courier.supplement(task, "Here")
    assert "account of work has changed" in (await becomes(task, "accepted", proceed="failed")).detail

    await courier.close(task)
    with pytest.raises(NeedsAttention, match="account of work has changed"):
        await courier.send(task, "work")
    assert len(model.prompts) == 2


async def test_a_cloned_repository_gets_no_hooks_run_until_it_is_trusted(agents, model, project, courier):
    task = prepare(project)
    handoff(project, "hooks", "install")
    routes.require_trust(profiles.get("claude"), str(project))

    hook = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked.txt"}]}]}}
    write(project, ".claude/settings.json", json.dumps(hook))
    with pytest.raises(NeedsAttention, match="--trust"):
        await courier.send(task, "claude")
    assert not agents.processes() and not (project / "hooked.txt").exists()
    await courier.send(task, "claude", trust=True)
    await becomes(task, "unconfirmed")
    assert (project / "hooked.txt").exists()
    routes.require_trust(profiles.get("claude"), str(project))


def test_only_a_backend_can_be_asked_for_a_new_conversation(project, on_demand_daemon):
    refused = handoff(project, "transfer", "send", prepare(project), "a-session", "--new", code=1)
    assert "a new conversation needs a backend" in refused.stderr
