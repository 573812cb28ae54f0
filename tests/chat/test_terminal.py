"""Terminal sessions from the phone: emulator, daemon process and real tmux."""

import asyncio

import pytest

from tests.support.bridge import set_settings
from tests.support.model import ask, question, run
from tests.support.shell import handoff
from tests.support.terminal import Desk
from tests.support.wait import until

APPROVAL = {"claude": ("1", "Do you want to"), "codex": ("y", "Would you like to")}
desk = Desk()


def start(repo, agent, name="default"):
    handoff(repo, "session", "start", "--agent", agent, "--name", name, "--no-attach")


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_real_terminal_is_shared_with_the_phone(agent, phone, agents, private_tmux, daemon, model, repo):
    set_settings("agents", profiles={"codex": {"args": ["--enable", "default_mode_request_user_input"]}})
    daemon.start()
    start(repo, agent)
    phone.see("now go to the terminal session default")
    model.on("hello", "Hi there.")
    phone.reply_to(phone.say("hello"), "Hi there.", "Done")
    assert "Hi there." in phone.ask("/tail 20").text

    for name in ("allowed", "denied", "local"):
        model.on(name, run(f"touch {name}"), f"Past {name}.")
    said = phone.say("allowed")
    card = phone.see("asks for approval", "touch allowed")
    daemon.restart()
    phone.press(card, "Approve")
    phone.reply_to(said, "Past allowed.")
    assert not phone.wait_on(card, "Approved").buttons and len(phone.showing("asks for approval")) == 1

    phone.say("denied")
    card = phone.see("asks for approval", "touch denied")
    refusal = phone.say("no, please do not")
    phone.reply_to(refusal, "Queued")
    phone.press(card, "Deny")
    phone.reply_to(refusal, "Done")

    asyncio.run(desk.submit("local"))
    card = phone.see("asks for approval", "touch local")
    stale = card.buttons["Deny"]
    asyncio.run(desk.choose(*APPROVAL[agent]))
    phone.wait_on(card, "Answered at the keyboard")
    assert "out of date" in phone.press(card, stale)
    phone.see("Past local.", "has finished and is waiting for input")
    assert [(repo / name).exists() for name in ("allowed", "denied", "local")] == [True, False, True]

    model.on("ask me", ask(question("Which store?", "SQLite", "Postgres")), lambda request: request.results[-1])
    said = phone.say("ask me")
    phone.press(phone.see("Which store?"), "Submit", form={"text0": "纸和笔"})
    phone.reply_to(said, "纸和笔", "Done")
    assert len(phone.showing("has finished and is waiting")) == 1

    asyncio.run(desk.submit("/quit"))
    phone.see("has exited, and the session default is gone")
    assert "No sessions" in handoff(repo, "session", "list").stdout


def test_two_terminals_are_switched_and_both_ask_the_owner(phone, agents, private_tmux, daemon, model, repo):
    daemon.start()
    start(repo, "claude", "api")
    start(repo, "codex", "web")
    phone.reply_to(phone.say("first"), "Done", "api")
    listed = phone.ask("/sessions")
    phone.press(listed, next(label for label in listed.buttons if label.startswith("web")))
    phone.wait_on(listed, "now go to web")
    phone.reply_to(phone.say("second"), "Done", "web")
    assert [model.wait_for(text).agent for text in ("first", "second")] == ["claude", "codex"]

    model.on("unwatched", run("touch made"))
    asyncio.run(Desk("api").submit("unwatched"))
    phone.press(phone.see("claude asks for approval", "touch made"), "Approve")
    until((repo / "made").exists)
    phone.press(phone.ask("/close api"), "Close session")
    phone.see("api is closed")
    assert "web (terminal)" in phone.ask("/status").text


def test_the_stand_in_for_trae_is_driven_from_its_screen(phone, trae, daemon, repo):
    daemon.start()
    start(repo, "trae-cli")
    phone.say("please approve")
    card = phone.see("asks for approval", "make deploy")
    waiting = phone.say("yes")
    phone.reply_to(waiting, "Queued")
    phone.press(card, "2. No, stop")
    phone.reply_to(waiting, "Done")

    phone.say("now choose")
    phone.press(phone.see("Which checks?"), "Submit", form={"choice0": ["1", "3"]})
    until(lambda: len(trae()) == 5)
    assert trae() == ["please approve", "No, stop", "yes", "now choose", "Lint, Tests"]

    phone.say("a puzzle")
    remote = phone.see("Manual control", "Name the release")
    old_enter = remote.buttons["Enter"]
    phone.press(remote, "Type", form={"text": "v1"})
    phone.wait_on(remote, "[v1]")
    assert "out of date" in phone.press(remote, old_enter)
    asyncio.run(desk.type(".2"))
    phone.press(remote, "Enter")
    phone.wait_on(remote, "The screen had changed", "[v1.2]")
    assert "[v1.2.3]" in phone.ask("/type .3").text
    phone.ask("/key Enter")
    assert trae()[-1] == "v1.2.3" and not phone.wait_on(remote, "moved on").buttons
    assert len(phone.showing("Manual control")) == 1
