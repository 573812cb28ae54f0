"""One real agent calls our tools, and the other receives the task."""

import json

import pytest

from handoff.agents.events import Answer, Failed, Finished, Prompt
from tests.support.model import call_mcp
from tests.support.notes import read
from tests.support.shell import handoff
from tests.support.transfers import GOAL, PACKET, PROCEED, SUPPLEMENT, answers, deliveries, id_in
from tests.support.wait import eventually


async def turn(source, text):
    """The agent asks before it uses a tool that changes something."""
    await source.send(text)
    answered = set()
    while not source.seen(Finished, Failed):
        await eventually(lambda: source.seen(Finished, Failed) or len(source.seen(Prompt)) > len(answered))
        for prompt in source.seen(Prompt):
            if prompt.id not in answered:
                answered.add(prompt.id)
                await source.driver.answer(prompt.id, Answer())
    return source.seen(Finished, Failed)[0].text


def tool_result(request):
    return request.results[-1]


@pytest.mark.parametrize(("sender", "recipient"), [("claude", "codex"), ("codex", "claude")])
async def test_the_receipt_returns_to_the_agent_that_asked(
    sender, recipient, project, agents, model, on_demand_daemon, start
):
    handoff(project, "skill", "install", "--mcp", *["--user"] * (sender == "claude"))
    # A daemon that Codex's server starts would lack the variables that point the agents at the scripted model.
    handoff(project, "daemon", "start")
    source = await start(sender)
    # Codex does not hold a turn back for a server that is still starting.
    while not (await turn(source, "hello") and "mcp__handoff" in model.requests[-1].text):
        assert len(model.requests) < 200

    model.on(PACKET, answers("NEEDS-INFO", "Which gateway?"))
    model.on("Hand the rest", call_mcp("handoff", "handoff_transfer", target=recipient, progress=["Half"]), tool_result)
    said = await turn(source, f"Hand the rest of this to {recipient}")
    assert '"needs-info"' in said and "Which gateway?" in said
    packet = model.wait_for(PACKET)
    assert packet.agent == recipient and GOAL in packet.prompt and "- Half" in packet.prompt

    model.on(SUPPLEMENT, answers("ACCEPT", "On it."))
    model.on("Tell it", call_mcp("handoff", "handoff_supplement", id=id_in(packet), text="Staging"), tool_result)
    said = await turn(source, "Tell it which")
    assert '"accepted"' in said and "On it." in said and '"verified"' in said
    await eventually(lambda: deliveries(model, PROCEED))
    assert source.conversation[:8] in read(project, "work-log") and len(deliveries(model)) == 1


def test_registering_keeps_what_is_there_and_is_idempotent(project):
    (project / ".mcp.json").write_text('{"mcpServers": {"mine": {"command": "x"}}}')
    (project / ".codex").mkdir(exist_ok=True)
    (project / ".codex/config.toml").write_bytes(b'# mine\r\nmodel = "x"')
    handoff(project, "skill", "install", "--mcp")
    toml = (project / ".codex/config.toml").read_bytes()
    handoff(project, "skill", "install", "--mcp")
    assert json.loads((project / ".mcp.json").read_text())["mcpServers"].keys() == {"mine", "handoff"}
    assert toml.startswith(b'# mine\r\nmodel = "x"\r\n\r\n[mcp_servers.handoff]\r\ncommand = "handoff"')
    assert (project / ".codex/config.toml").read_bytes() == toml


@pytest.mark.parametrize("recipient", ["claude", "codex"])
def test_a_recipient_decides_by_calling_the_reply_tool(recipient, project, agents, model, on_demand_daemon):
    handoff(project, "skill", "install", "--mcp", "--user")
    # Otherwise Codex may begin its first turn without our tools, and has to decide in words.
    table = "[mcp_servers.handoff]"
    agents.codex_config.write_text(agents.codex_config.read_text().replace(table, f"{table}\nrequired = true"))
    model.on(PACKET, lambda asked: call_mcp("handoff", "handoff_reply", id=id_in(asked), decision="accept"), "Told.")
    sent = json.loads(handoff(project, "transfer", "to", recipient, "--json", code=2).stdout)
    handoff(project, "session", "answer", sent["prompts"][0]["id"], "allow")
    assert "accepted (verified)" in handoff(project, "transfer", "check", sent["id"], "--wait", "60").stdout
    model.wait_for(PROCEED)
