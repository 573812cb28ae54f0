"""A real agent's earlier conversation, taken up again in a terminal."""

import pytest

from handoff.sessions.terminal.arguments import Resume
from tests.support.model import TITLE
from tests.support.shell import init_repo
from tests.support.terminal import Desk

both = pytest.mark.parametrize("agent", ["claude", "codex"])
desk = Desk()


async def talk_and_leave(host, agent, folder, words):
    await host.start_terminal("default", agent, str(folder))
    await host.ask(words)
    await host.sessions.close("default")


@both
async def test_the_last_conversation_goes_on(agent, agents, model, host, repo):
    await talk_and_leave(host, agent, repo, "apples")
    await host.start_terminal("default", agent, str(repo), Resume(last=True))
    await desk.sees("apples")
    assert (await host.ask("pears")).text == "ok"
    assert "apples" in model.requests[-1].text


@both
async def test_the_picker_offers_the_conversations_of_every_folder(agent, agents, model, host, repo, tmp_path):
    agents.trust(other := init_repo(tmp_path / "other"))
    await talk_and_leave(host, agent, other, TITLE)  # A picker shows the first words until there is a title.
    await host.start_terminal("default", agent, str(repo), Resume(everywhere=True))
    if agent == "claude":
        await desk.choose("C-a", "ctrl+a to show all projects")
    await desk.sees(TITLE)


@both
async def test_a_real_conversation_is_resumed_by_its_id(agent, agents, model, host, repo):
    model.on("remember", "The word is kumquat.")
    host.sessions.create(agent, str(repo), "earlier")
    await host.ask("remember a word", "earlier")
    conversation = host.sessions.find("earlier").conversation
    await host.sessions.make_way("default", str(repo))
    await host.start_terminal("default", agent, str(repo), Resume(conversation))
    await desk.sees("kumquat")
    assert (await host.ask("which was it?")).state == "finished" and "kumquat" in model.requests[-1].text
    assert host.sessions.find("default").conversation == conversation
