"""`handoff session …`, with the stand-in agent."""

import json
import os
import shutil

import pytest

from handoff import control
from tests.support.bridge import set_settings
from tests.support.shell import BIN, HANDOFF, handoff, run
from tests.support.terminal import Desk, run_tmux
from tests.support.wait import until


def start(repo, *options, **more):
    return handoff(repo, "session", "start", "--agent", "trae", "--no-attach", *options, **more)


def listed(repo):
    return {each["name"]: each["state"] for each in json.loads(handoff(repo, "session", "list", "--json").stdout)}


async def test_sessions_start_the_daemon_outlive_it_and_are_answered_without_lark(trae, on_demand_daemon, repo):
    assert listed(repo) == {} and control.status() is None
    start(repo, "--name", "a-1", "--resume-last")
    start(repo, "--name", "b_2", "--resume")
    assert "A-1 exists" in start(repo, "--name", "A-1", code=1).stderr
    assert "several sessions" in handoff(repo, "session", "stop", code=1).stderr
    handoff(repo, "daemon", "stop")
    await Desk("a-1").submit("approve")
    until(lambda: listed(repo) == {"a-1": "approval", "b_2": "idle"})
    (prompt,) = until(lambda: json.loads(handoff(repo, "session", "prompts", "--json").stdout))
    handoff(repo, "session", "answer", prompt["id"], "deny")
    assert trae() == ["resume --last", "resume", "approve", "No, stop"]
    handoff(repo, "session", "stop", "a-1")
    assert listed(repo) == {"b_2": "idle"}


def test_start_attaches_from_inside_another_tmux(trae, on_demand_daemon, repo, home):
    outer = ["tmux", "-S", home / "outer.sock"]
    run(repo, *outer, "new-session", "-d", "-x", "120", "-y", "40", HANDOFF, "session", "start", "--agent", "trae")
    try:
        until(lambda: "Stand-in agent" in run(repo, *outer, "capture-pane", "-p").stdout)
    finally:
        run(repo, *outer, "kill-server", code=None)
    until(lambda: not run_tmux("list-clients"))
    assert listed(repo) == {"default": "idle"}


@pytest.mark.parametrize("name", ["has space", "x" * 41, "a;b", "中文", "a.b"])
def test_a_bad_name_is_refused(trae, on_demand_daemon, repo, name):
    assert "40" in start(repo, "--name", name, code=1).stderr and not run_tmux("list-sessions")


def test_what_is_missing_is_named_with_how_to_get_it(private_tmux, on_demand_daemon, repo, tmp_path):
    os.symlink(shutil.which("git"), tmp_path / "git")
    assert "install tmux" in start(repo, code=1, env={"PATH": f"{BIN}:{tmp_path}"}).stderr
    os.symlink(shutil.which("tmux"), tmp_path / "tmux")
    said = handoff(repo, "session", "start", "--agent", "claude-code", code=1, env={"PATH": f"{BIN}:{tmp_path}"}).stderr
    assert "npm install -g @anthropic-ai/claude-code" in said and control.status() is None
    set_settings("agents", profiles={"trae": {"command": "sh", "args": ["-c", "echo please sign in; exit 1"]}})
    assert "please sign in" in start(repo, code=1).stderr and listed(repo) == {}


def test_start_takes_another_folder_and_one_way_to_resume(trae, on_demand_daemon, repo, home):
    assert "only one" in start(home, "--resume-all", "--resume-last", code=None).stderr
    start(home, "--cwd", str(repo), "--resume-all")
    (session,) = json.loads(handoff(home, "session", "list", "--json").stdout)
    assert session["folder"] == str(repo) and until(trae) == ["resume --all"]
