"""The real Claude Code and Codex TUIs in real tmux. Starting one is the cost, so each test tells a longer story."""

import json
import os

import pytest

from handoff.agents.events import Answer, Failed, Finished, Prompt
from handoff.errors import HandoffError
from handoff.sessions.records import Closed, Manual, ManualOver, PromptClosed, ScreenChanged
from tests.support.bridge import set_settings
from tests.support.model import ask, fail, hold, question, run
from tests.support.shell import handoff, init_repo, write
from tests.support.terminal import Desk
from tests.support.wait import eventually

both = pytest.mark.parametrize("agent", ["claude", "codex"])
APPROVAL = {"claude": "Do you want to", "codex": "Would you like to"}
YES = {"claude": "1", "codex": "y"}
desk = Desk()


def echo(request):
    return f"saw {request.results[-1]}"


@both
async def test_every_way_for_a_turn_to_end_is_told_once(agent, agents, model, host, repo):
    handoff(repo, "bootstrap")
    handoff(repo, "update", "--objective", "Paint the shed")
    await host.start_terminal("default", agent, str(repo))
    model.on("hello", "Hi **there**.")
    assert (await host.ask("hello\n第二行\n3\n4\n" + "long " * 300)).text == "Hi **there**."
    assert host.sessions.find("default").conversation

    model.on("local", "From the keyboard.")
    await desk.submit("local")
    assert await host.hears(Finished) == Finished("From the keyboard.")
    assert model.requests[-1].text.count("Paint the shed") == 1

    model.on("spend", fail(429))
    failed = await host.ask("spend")
    assert (failed.state, failed.quota) == ("failed", True)

    for count, stop in enumerate([lambda: host.sessions.stop("default"), None], 1):
        model.on("slow", step := hold(f"Working {count}.\n\n"))
        slow = host.send(f"slow {count}")
        await eventually(step.reached.is_set)
        await desk.sees(f"Working {count}.")
        await stop() if stop else desk.keys("Escape")
        assert (await host.ended(slow)).state == "stopped"

    before = host.sessions.find("default").conversation
    await host.sessions.reset("default")
    assert (await host.ask("hello again")).state == "finished"
    assert host.sessions.find("default").conversation != before
    assert "From the keyboard" not in model.requests[-1].text
    assert model.requests[-1].text.count("Paint the shed") == 1
    assert (len(host.heard(Finished)), host.heard(Failed)) == (1, [])

    await host.sessions.close("default")
    await eventually(lambda: not agents.processes())


@both
async def test_the_first_answer_wins_from_either_side(agent, agents, model, host, repo):
    await host.start_terminal("default", agent, str(repo))
    for name in ("allowed", "denied", "local"):
        model.on(name, run(f"touch {name}"), "Over.")

    allowed = host.send("allowed")
    prompt = await host.prompt()
    assert (prompt.kind, prompt.detail) == ("approval", "touch allowed")
    await desk.sees(APPROVAL[agent])
    refusal = host.send("no, please do not", sender="other")
    await host.waits(refusal, "busy")
    assert not (repo / "allowed").exists()
    assert await host.sessions.answer("default", prompt.id, Answer(), by="me")
    assert (await host.ended(allowed)).text == "Over."
    assert (await host.ended(refusal)).state == "finished"
    assert host.heard(PromptClosed) == [PromptClosed(prompt.id, Answer(), "me")]

    denied = host.send("denied")
    second = await host.prompt()
    assert not await host.sessions.answer("default", prompt.id, Answer())
    assert await host.sessions.answer("default", second.id, Answer(allow=False))
    await host.ended(denied)

    await desk.submit("local")
    third = await host.prompt()
    await host.waits(waiting := host.send("yes"), "dialog")
    await desk.choose(YES[agent], APPROVAL[agent])
    assert await host.hears(PromptClosed, 3) == PromptClosed(third.id)
    assert not await host.sessions.answer("default", third.id, Answer(allow=False))
    await host.ended(waiting)
    assert sorted(set(os.listdir(repo)) & {"allowed", "denied", "local"}) == ["allowed", "local"]
    assert len(host.heard(Prompt)) == 3


@both
async def test_questions_take_a_choice_several_or_free_text(agent, agents, model, host, repo):
    set_settings("agents", profiles={"codex": {"args": ["--enable", "default_mode_request_user_input"]}})
    await host.start_terminal("default", agent, str(repo))
    several = ("Lint", "Tests") if agent == "claude" else ("Tests",)
    asked = [question("Which database?", "Postgres", "SQLite"), question("Called?", "A", "B", header="Name")]
    model.on("ask", ask(*asked, question("Checks?", "Lint", "Types", "Tests", multiple=True, header="Checks")), echo)
    asking = host.send("ask")
    prompt = await host.prompt()
    assert [each.text for each in prompt.questions] == ["Which database?", "Called?", "Checks?"]
    assert await host.sessions.answer("default", prompt.id, Answer(choices=(("SQLite",), ("小鱼",), several)))
    text = (await host.ended(asking)).text
    assert all(word in text for word in ("SQLite", "小鱼", *several)) and "Types" not in text


@both
async def test_a_message_is_only_ever_a_prompt(agent, agents, model, host, repo):
    write(repo, "private.txt", "not for the model")
    await host.start_terminal("default", agent, str(repo))
    for text in ("!touch ran", " \u200b!touch ran", "/quit", "a\x1b[201~\r!touch ran\x03\x04", "b\\", "@private.txt"):
        turns = len(model.prompts)
        assert (await host.ask(text)).state == "finished"
        assert len(model.prompts) == turns + 1
    assert "touch ran" in model.prompts[0]
    assert not (repo / "ran").exists()
    assert "not for the model" not in model.requests[-1].text

    await desk.type("my own draft")
    remote = host.send("from afar")
    if agent == "claude":
        await host.waits(remote, "draft")
    else:
        await host.ended(remote)
    desk.keys("Enter")
    await host.ended(remote)
    await host.hears(Finished)
    assert sorted(each.strip() for each in model.prompts[-2:]) == ["from afar", "my own draft"]

    host.sessions.use("chat", "default")
    host.sessions.hold("default", "a test")
    late = host.send("touch ran")
    await desk.submit("/quit")
    assert await host.hears(Closed) == Closed(("chat",), exited=True)
    assert (host.sessions.run(late.id).state, host.sessions.all()) == ("dropped", [])
    await eventually(lambda: not agents.processes())


@both
async def test_an_open_approval_and_an_unheard_answer_outlive_the_daemon(agent, agents, model, host, repo):
    await host.start_terminal("default", agent, str(repo))
    model.on("make", run("touch made"), step := hold("Made ", "it."))
    making = host.send("make")
    prompt = await host.prompt()
    await host.stop()
    await host.start()
    assert await host.sessions.answer("default", prompt.id, Answer())
    await eventually(step.reached.is_set)
    await host.stop()
    step.release()
    await desk.sees("Made it.")
    await host.start()
    assert (await host.ended(making)).text == "Made it."
    assert (repo / "made").exists()
    await host.stop()
    await host.start()
    assert (await host.ask("next")).text == "ok"
    assert (host.heard(Prompt), host.heard(Finished)) == ([prompt], [])


async def test_a_turn_is_not_over_while_another_stop_hook_makes_it_go_on(agents, model, host, repo, home):
    gate = "grep -q '\"stop_hook_active\": *true' || { sleep 2; echo 'keep going' >&2; exit 2; }"
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": gate}]}]}
    write(home, ".claude/settings.json", json.dumps({"hooks": hooks}))
    await host.start_terminal("default", "claude", str(repo))
    model.on("", lambda request: "Really done." if "keep going" in request.text else "Too early.")
    assert (await host.ask("work")).text == "Really done."
    assert host.heard(Finished) == []

    # Stopped before any answer, Claude Code hands the prompt back as a draft.
    model.on("ponder", step := hold(""))
    host.send("ponder")
    await eventually(step.reached.is_set)
    await host.sessions.stop("default")
    assert (await host.ask("after")).state == "finished"

    await host.ask("/cost", command=True)
    stuck = (await host.hears(Manual)).screen
    await host.waits(waiting := host.send("later"), "dialog")
    moved = await host.sessions.press("default", "left", stuck.fingerprint)
    with pytest.raises(ScreenChanged):
        await host.sessions.press("default", "esc", stuck.fingerprint)
    while (await host.sessions.screen("default")).state in ("input", "unknown") and moved.state != "idle":
        moved = await host.sessions.press("default", "esc")
    await host.hears(ManualOver)
    assert (await host.ended(waiting)).state == "finished"
    assert len(host.heard(Manual)) == 1


@pytest.mark.parametrize(("agent", "label"), [("claude", "Yes, I trust this folder"), ("codex", "Trust and continue")])
async def test_a_start_up_dialog_is_read_from_the_screen(agent, label, agents, host, tmp_path):
    await host.start_terminal("default", agent, str(init_repo(tmp_path / "new; #{x} 'folder")))
    await host.waits(first := host.send("hello"), "dialog")
    prompt = await host.prompt()
    assert prompt.kind == "approval" and "Trust this folder?" in prompt.detail
    with pytest.raises(HandoffError, match="Choose from"):
        await host.sessions.answer("default", prompt.id, Answer(choices=(("Maybe",),)))
    assert await host.sessions.answer("default", prompt.id, Answer(choices=((label,),)))
    assert (await host.ended(first)).text == "ok"


async def test_without_hooks_claude_is_driven_from_its_screen(agents, model, host, repo, home):
    write(home, ".claude/settings.json", json.dumps({"disableAllHooks": True}))
    await host.start_terminal("default", "claude", str(repo))
    checks = question("Checks?", "Lint", "Types", "Tests", multiple=True)
    model.on("ask", ask(checks), ask(question("Called?", "A", "B")), run("touch made"), "Over.")
    asking = host.send("ask")
    answers = {"Checks?": ("Lint", "Tests", "smoke"), "Called?": ("Nemo",), "Do you want to proceed?": ("Yes",)}
    while answers:
        prompt = await host.prompt()
        choice = answers.pop(prompt.questions[0].text, ("Submit answers",))
        assert await host.sessions.answer("default", prompt.id, Answer(choices=(choice,))), desk.screen()
    assert (await host.ended(asking)).state == "finished"
    ticked, named, _ = model.requests[-1].results
    assert "Lint, Tests, smoke" in ticked and "Nemo" in named and (repo / "made").exists()
