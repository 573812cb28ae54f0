"""The same promises from each real agent. One start serves many checks, because starting is what costs."""

import base64
import subprocess
import sys
import uuid

import psutil
import pytest
from msgspec.structs import replace

from handoff.agents import profiles
from handoff.agents.driver import AgentError, ConversationGone
from handoff.agents.events import Answer, Exited, Failed, Finished, Prompt, Text, ToolCall
from tests.support.model import ask, fail, hold, question, run, say, write_file
from tests.support.shell import write
from tests.support.wait import eventually, until

MODELS = {"claude": "claude-sonnet-4-5", "codex": "gpt-5.4", "gemini": "gemini-2.5-pro"}
ALL = list(MODELS)
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="


async def streams(agent, model, repo):
    step = hold("你好, ", "there.")
    model.on("greet", step)
    await agent.send("greet me")
    assert await agent.first(Text) == Text("你好, ")
    step.release()
    assert await agent.first(Finished, Failed) == Finished("你好, there.")


async def approves_and_denies(agent, model, repo):
    model.on("make", run("touch 'made it.txt'", saying="Making."), "Made.")
    assert isinstance(await agent.turn("make, denied", answer=Answer(allow=False)), Finished)
    assert not (repo / "made it.txt").exists()
    assert agent.seen(ToolCall)[-1].status == "failed"

    assert await agent.turn("make, allowed", answer=Answer()) == Finished("Made.")
    assert (repo / "made it.txt").exists()
    [prompt] = agent.seen(Prompt)
    assert (prompt.kind, prompt.detail, prompt.language) == ("approval", "touch 'made it.txt'", "bash")
    assert [(call.name, call.detail, call.status) for call in agent.seen(ToolCall)] == [
        ("Bash", "touch 'made it.txt'", status) for status in ("running", "done")
    ]
    assert "".join(text.delta for text in agent.seen(Text)) == "Making.\n\nMade."


async def shows_the_whole_diff(agent, model, repo):
    lines = [f"line {number}" for number in range(3000)]
    model.on("write", write_file(repo / "new.txt", "\n".join(lines) + "\n"), "Written.")
    assert await agent.turn("write it", answer=Answer()) == Finished("Written.")
    [prompt] = agent.seen(Prompt)
    assert prompt.language == "diff"
    assert "new.txt" in prompt.detail and prompt.detail.endswith("\n".join(f"+{line}" for line in lines))
    assert (repo / "new.txt").read_text().splitlines() == lines


async def is_interrupted(agent, model, repo):
    model.on("ramble", say(*["on and "] * 3000, pause=0.02))
    await agent.send("ramble")
    await agent.first(Text)
    await agent.driver.interrupt()
    assert (await agent.first(Finished, Failed)).interrupted

    await agent.send("ramble, stopped at once")
    await agent.driver.interrupt()
    assert (await agent.first(Finished, Failed)).interrupted

    model.on("risky", run("touch never.txt"))
    await agent.send("risky")
    prompt = await agent.first(Prompt)
    await agent.driver.interrupt()
    assert (await agent.first(Finished, Failed)).interrupted
    assert not await agent.driver.answer(prompt.id, Answer())
    assert not (repo / "never.txt").exists()


async def sees_attachments(agent, model, repo):
    picture = write(repo.parent, "picture.bin", base64.b64decode(PIXEL))
    report = write(repo.parent, "report.txt", "figures")
    assert await agent.turn("look", picture, report) == Finished("ok")
    assert "image/png" in model.requests[-1].text and str(report) in model.requests[-1].text
    with pytest.raises(AgentError, match=r"gone\.png"):
        await agent.send("look", repo / "gone.png")


async def keeps_text_as_text(agent, model, repo):
    private = write(repo.parent, "private.txt", "words that nobody approved")
    assert await agent.turn(f"!touch bang.txt # see @{private}") == Finished("ok")
    assert f"@{private}" in model.requests[-1].prompt and "nobody approved" not in model.requests[-1].text
    assert not (repo / "bang.txt").exists()


async def tells_quota_from_other_failures(agent, model, repo):
    model.on("break", fail(400, "scripted failure"))
    model.on("spend", fail(429, "no more today"))
    broken = await agent.turn("break")
    assert "scripted failure" in broken.cause and not broken.quota
    assert not agent.seen(Text)
    assert (await agent.turn("spend")).quota
    assert await agent.turn("are you still there?") == Finished("ok")


@pytest.mark.parametrize("name", ALL)
async def test_an_agent_streams_asks_stops_fails_and_resumes(name, agents, model, repo, start):
    agents.configure_codex('sandbox_mode = "read-only"')
    agent = await start(name)
    for check in (
        streams,
        approves_and_denies,
        shows_the_whole_diff,
        sees_attachments,
        keeps_text_as_text,
        is_interrupted,
        tells_quota_from_other_failures,
    ):
        await check(agent, model, repo)
        assert len(agent.seen(Finished, Failed)) <= 1
    await agent.driver.close()
    assert isinstance(agent.events[-1], Exited) and agent.driver.pid is None
    assert not agents.processes()

    resumed = await start(replace(profiles.get(name), model=MODELS[name]), agent.conversation)
    assert await resumed.turn("and now?") == Finished("ok")
    assert resumed.conversation == agent.conversation
    assert [text.delta for text in resumed.events if isinstance(text, Text)] == ["ok"]
    assert "greet me" in model.requests[-1].text
    assert model.requests[-1].body.get("model", MODELS[name]) == MODELS[name]

    model.on("last words", hold())
    await resumed.send("last words")
    await resumed.first(Text)
    psutil.Process(resumed.driver.pid).kill()
    await resumed.first(Exited)
    assert "killed by signal 9" in resumed.events[-2].cause
    await eventually(lambda: not agents.processes())
    with pytest.raises(AgentError, match="not running"):
        await resumed.send("hello?")


@pytest.mark.parametrize("name", ["claude", "codex"])
async def test_questions_take_choices_and_free_text(name, agents, model, start):
    asked = question("Which database?", "Postgres", "SQLite"), question("Which parts?", "API", "UI", multiple=True)
    model.on("plan", ask(*asked), lambda request: request.results[-1])
    agent = await start(name)

    said = await agent.turn("plan it", answer=Answer(choices=(("用 DuckDB",), ("API", "UI"))))
    first, second = agent.seen(Prompt)[0].questions
    assert (first.text, [option.label for option in first.options]) == ("Which database?", ["Postgres", "SQLite"])
    assert second.multiple == (name == "claude")
    assert all(word in said.text for word in ("用 DuckDB", "API", "UI"))
    assert "Postgres" not in (await agent.turn("plan again", answer=Answer(allow=False))).text


@pytest.mark.parametrize("name", ALL)
async def test_an_unknown_conversation_is_gone_and_leaves_nothing(name, agents, start):
    with pytest.raises(ConversationGone):
        await start(name, str(uuid.uuid4()))
    assert not agents.processes()


async def test_a_codex_conversation_does_not_keep_a_bypass_that_was_switched_off(agents, model, repo, home, start):
    outside = "/var/tmp"
    model.on("probe", run(f"test -w {outside} && echo writable", escalate=False), lambda request: request.results[-1])
    model.on("make", run("touch made.txt"))
    free = await start(replace(profiles.get("codex"), bypass_permissions=True))
    assert "writable\n" in (await free.turn("probe")).text
    with pytest.raises(AgentError, match="open in another Codex"):
        await start("codex", free.conversation)
    await free.driver.close()

    checked = await start("codex", free.conversation)
    assert "writable\n" not in (await checked.turn("probe")).text
    await checked.turn("make", answer=Answer(allow=False))


PARENT = """
import asyncio, sys
from handoff.agents import driver, events, profiles

async def main():
    heard = asyncio.Queue()
    agent = driver.headless(profiles.get(sys.argv[1]), ".", heard.put_nowait)
    await agent.start()
    await agent.send(events.Message("work"))
    while event := await heard.get():
        if isinstance(event, events.Prompt):
            await agent.answer(event.id, events.Answer())

asyncio.run(main())
"""


@pytest.mark.parametrize("name", ALL)
def test_nothing_outlives_a_parent_that_is_killed(name, agents, model, repo):
    model.on("work", run("touch started; sleep 600"))
    with subprocess.Popen([sys.executable, "-c", PARENT, name], cwd=repo) as parent:
        try:
            until((repo / "started").exists)
            family = psutil.Process(parent.pid).children(recursive=True)
        finally:
            parent.kill()
    assert len(family) >= 3
    until(lambda: not [each for each in family if running(each)])


def running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
