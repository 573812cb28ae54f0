"""The real Claude Code and Codex, with the installed hooks and rules."""

import json

import pytest

from tests.support import model as script
from tests.support.model import fill_context
from tests.support.shell import commit, git, handoff, run, write

OBJECTIVE, BLOCKER = "把导出改成分批写入", "The staging key has expired"


@pytest.fixture
def hooked(agents, repo):
    write(repo, "AGENTS.md", "Never edit generated files.\n")
    handoff(repo, "bootstrap", "--install-hooks")
    handoff(repo, "update", "--objective", OBJECTIVE, "--blocker", BLOCKER)
    commit(repo)
    agents.trust_codex_hooks(repo)
    return repo


def talk(root, agent, prompt, again=False):
    if agent == "claude":
        return run(root, "claude", "-p", "--output-format", "json", *["--continue"] * again, prompt).stdout
    return run(root, "codex", "exec", *["resume", "--last"] * again, prompt).stdout


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_the_model_gets_the_brief_at_the_start_and_after_compaction(agent, hooked, model):
    model.on("fill up", fill_context())
    talk(hooked, agent, "hello")
    first = model.wait_for("hello").text
    assert first.count(OBJECTIVE) == 1 and BLOCKER in first
    assert "Never edit generated files" in first and "handoff maintain --compact-if-needed" in first

    talk(hooked, agent, "fill up", again=True)
    handoff(hooked, "update", "--status", "written since")
    talk(hooked, agent, "more", again=True)
    last = model.requests[-1].text
    assert "compaction" in [request.purpose for request in model.all_requests] and script.SUMMARY in last
    assert OBJECTIVE in last and BLOCKER in last and "written since" in last


def test_the_stop_reminder_costs_a_model_call_only_when_asked_for(hooked, model):
    def edit(request):
        write(hooked, "a.py", str(len(model.requests)))
        return "edited"

    model.on("edit", edit)
    assert json.loads(talk(hooked, "claude", "edit"))["result"] == "edited" and len(model.requests) == 1
    git(hooked, "config", "handoff.closeout", "ask")
    talk(hooked, "claude", "edit")
    assert len(model.requests) == 3 and "Record the work with" in model.requests[-1].text
