"""Emulator, daemon process, the real agents and the scripted model."""

import pytest

from handoff import control
from tests.support.diary import project
from tests.support.lark import APP_SECRET
from tests.support.model import ask, fail, hold, question, run
from tests.support.wait import until


def result_of(label):
    return lambda request: f"{label}: {request.results[-1]}"


@pytest.mark.parametrize("backend", ["claude", "codex", "gemini"])
def test_a_real_agent_is_driven_from_lark(backend, phone, agents, daemon, model, repo):
    project(repo)
    daemon.start()
    phone.ask(f"/cd {repo}")
    phone.ask(f"/backend {backend}")

    # The first message waits for the owner to confirm the repository. Then it streams, and ends in the same card.
    model.on("stream it", streaming := hold("First words. ", "Last words."))
    said = phone.say("stream it")
    trust_card = phone.see("Start agents in this folder?")
    assert not agents.processes()
    phone.press(trust_card, "Trust and run")
    assert "Stop" in phone.reply_to(said, "First words.").buttons
    streaming.release()
    assert not phone.reply_to(said, "First words. Last words.", "Done").buttons
    assert len(phone.showing("Last words.")) == 1
    assert "the first objective" in model.wait_for("stream it").prompt

    model.on("approve it", run("touch approved.txt"), "made the file")
    phone.say("approve it")
    card = phone.see("asks for approval", "touch approved.txt")
    assert not (repo / "approved.txt").exists()
    phone.press(card, "Approve")
    phone.see("made the file", "Done")
    assert (repo / "approved.txt").exists()
    assert not phone.wait_on(card, "Approved", "ou_owner").buttons
    assert "the first objective" not in model.wait_for("approve it").prompt

    model.on("deny it", run("touch denied.txt"), "left it alone")
    said = phone.say("deny it")
    card = phone.see("asks for approval", "touch denied.txt")
    phone.say("/deny not that one")
    phone.wait_on(card, "Denied not that one")
    phone.reply_to(said, "Done")
    assert not (repo / "denied.txt").exists()

    if backend != "gemini":  # It has no tool for questions over ACP.
        model.on("ask me", ask(question("Which store?", "SQLite", "Postgres")), result_of("you chose"))
        phone.say("ask me")
        phone.press(phone.see("Which store?"), "2. Postgres")
        phone.see("you chose", "Postgres", "Done")

    model.on("go on and on", hold("Endless. "))
    card = phone.reply_to(phone.say("go on and on"), "Endless.")
    phone.press(card, "Stop")
    phone.wait_on(card, "Stopped")

    model.on("flaky", fail(400, "the model broke"))
    said = phone.say("flaky")
    card = phone.reply_to(said, "Failed", "the model broke")
    model.on("flaky", "worked this time")
    phone.press(card, "Retry")
    phone.reply_to(said, "worked this time", "Done")

    daemon.restart()
    model.on("still there", "yes, still here")
    phone.reply_to(phone.say("still there?"), "yes, still here", "Done")
    assert "approve it" in model.wait_for("still there").text

    assert all(APP_SECRET not in process.environ().values() for process in agents.processes())
    logs = "\n".join(control.recent_logs(1000))
    assert "answer delivered" in logs
    assert not any(words in logs for words in (APP_SECRET, "stream it", "Last words", '"level": "error"'))
    daemon.stop()
    until(lambda: not agents.processes(), what="the agents to end")
