"""`handoff hook agent`, as the agents call it."""

import json
import sys

import pytest

from handoff.hook.agent_events import asks_to_continue
from handoff.notes import tree
from tests.support.diary import project
from tests.support.notes import contents
from tests.support.shell import git, handoff, run, write

EVENTS = ["SessionStart", "UserPromptSubmit", "PreCompact", "Stop", "SubagentStop", "SessionEnd"]


@pytest.fixture
def root(repo):
    return project(repo)


def payload(root, event, **more):
    return json.dumps({"session_id": "one", "cwd": str(root), "hook_event_name": event, **more}, ensure_ascii=False)


def fire(root, event, **more):
    said = handoff(root.parent, "hook", "agent", stdin=payload(root, event, **more)).stdout
    return json.loads(said) if said.startswith("{") else said


def context(answer):
    return answer["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("source", ["startup", "resume", "clear", "compact"])
def test_every_start_gets_the_brief(root, source):
    assert context(fire(root, "SessionStart", source=source)) == handoff(root, "resume").stdout


@pytest.mark.parametrize(
    "prompt",
    ["continue", "Please RESUME the work.", "pick up where we left off", "hand this to Codex", "继续", "帮我交接一下"],
)
def test_a_request_to_continue_gets_the_brief(root, prompt):
    assert "the first objective" in context(fire(root, "UserPromptSubmit", prompt=prompt))


@pytest.mark.parametrize(
    "prompt",
    ["fix the bug", "why is `continue` unreachable?", "parse my resume.pdf", "edit handoff/cli.py", "写个测试"],
)
def test_any_other_prompt_gets_silence(root, prompt):
    assert not asks_to_continue(prompt) and fire(root, "UserPromptSubmit", prompt=prompt) == ""


def test_stop_reminds_the_person_once_and_only_if_code_changed_and_the_notes_did_not(root):
    fire(root, "SessionStart")
    assert [fire(root, event) for event in EVENTS[2:5]] == ["", "", ""]
    write(root, "a.py", "1")
    before = contents(root)
    assert "Keep in the summary" in fire(root, "PreCompact") and fire(root, "PreCompact", turn_id="codex") == ""
    assert fire(root, "Stop").keys() == {"systemMessage"}
    assert [fire(root, event) for event in EVENTS[3:]] == ["", "", ""] and contents(root) == before
    assert "handoff capture --session one" in handoff(root, "resume").stdout
    handoff(root, "log", "wrote a.py")
    assert fire(root, "Stop") == "" and "Unrecorded" not in handoff(root, "resume").stdout


def test_closeout_ask_asks_the_model_once(root):
    git(root, "config", "handoff.closeout", "ask")
    fire(root, "SessionStart")
    write(root, "a.py", "1")
    assert fire(root, "Stop", stop_hook_active=True) == ""
    assert (fire(root, "Stop")["decision"], fire(root, "Stop")) == ("block", "")


def test_any_input_and_any_notes_exit_zero(root):
    odd = ["", "{", "null", "[" * 200_000, '{"hook_event_name": 1, "cwd": []}', "x" * 40_000_000]
    for stdin in odd:
        assert handoff(root, "hook", "agent", stdin=stdin).stdout == ""
    write(root, tree.PATHS["snapshot"], b"\xff\xfe")
    (root / tree.PATHS["risks"]).unlink()
    (root / tree.PATHS["risks"]).mkdir()
    write(root, ".handoff-cache/conversations/one", "[]")
    assert "snapshot.md is not UTF-8" in context(fire(root, "SessionStart"))
    assert not any("Traceback" in str(fire(root, event)) for event in EVENTS)


def loaded(root, event, **more):
    script = "import sys; from handoff.__main__ import main; main(); print(*sys.modules, file=sys.stderr)"
    modules = run(root, sys.executable, "-c", script, "hook", "agent", stdin=payload(root, event, **more)).stderr
    return set(modules.split()) - set(run(root, sys.executable, "-c", "import sys; print(*sys.modules)").stdout.split())


def test_what_the_hook_path_imports(root):
    assert loaded(root, "UserPromptSubmit", prompt="fix it") == {
        *("gc", "handoff", "handoff.__main__", "handoff.hook", "handoff.hook.agent")
    }
    for event in ("SessionStart", "Stop"):
        packages = {name.partition(".")[0] for name in loaded(root, event)}
        assert packages - sys.stdlib_module_names == {"handoff"}
        assert not packages & {"dataclasses", "typing", "pathlib", "sqlite3", "asyncio", "datetime", "hashlib"}
