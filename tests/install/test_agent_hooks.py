import json

import pytest

from tests.support.shell import handoff, run, write

CLAUDE = ".claude/settings.json"
WATCH = {"type": "command", "command": 'node "$CLAUDE_PROJECT_DIR/.claude/hooks/handoff-watch.mjs"'}
OWN = {"type": "command", "command": "make lint"}


def commands(root, path=CLAUDE):
    events = json.loads((root / path).read_text())["hooks"]
    return {event: [hook["command"] for group in events[event] for hook in group["hooks"]] for event in events}


def test_a_plain_folder_gets_the_agent_hooks_alone(tmp_path):
    output = handoff(tmp_path, "hooks", "install").stdout
    shared = {"SessionStart", "UserPromptSubmit", "PreCompact", "Stop", "SessionEnd"}
    assert commands(tmp_path).keys() == shared | {"SubagentStop"}
    assert commands(tmp_path, ".codex/hooks.json").keys() == shared
    assert "trust" in output
    assert {path.name for path in tmp_path.iterdir()} == {".claude", ".codex"}
    assert "git init" in handoff(tmp_path, "hooks", "install", "--notify", code=1).stderr


def test_an_entry_holds_no_path_and_does_nothing_without_handoff(tmp_path):
    handoff(tmp_path, "hooks", "install", "--platform", "claude")
    [command] = {command for event in commands(tmp_path).values() for command in event}
    assert "/" not in command.replace("/dev/null", "")
    result = run(tmp_path, "/bin/sh", "-c", command, env={"PATH": str(tmp_path)})
    assert result.stdout + result.stderr == ""
    assert not (tmp_path / ".codex").exists()


def test_other_settings_stay_and_uninstall_restores_the_bytes(tmp_path):
    original = '{\r\n    "env": {"A": "中"},\r\n    "hooks": {\r\n        "Stop": [{"hooks": [%s]}]\r\n    }\r\n}'
    original = (original % json.dumps(OWN)).encode()
    settings = write(tmp_path, CLAUDE, original)
    handoff(tmp_path, "hooks", "install")
    assert commands(tmp_path)["Stop"][0] == "make lint"
    assert len(commands(tmp_path)["Stop"]) == 2
    assert handoff(tmp_path, "hooks", "install").stdout.startswith("Nothing to change.")
    handoff(tmp_path, "hooks", "uninstall")
    assert settings.read_bytes() == original
    assert not (tmp_path / ".codex/hooks.json").exists()


@pytest.mark.parametrize(("script", "replaced"), [("// AGENT_HANDOFF_HOOK:START\n", True), ("// mine\n", False)])
def test_the_skills_entries_are_replaced_but_an_unknown_script_is_left(tmp_path, script, replaced):
    path = write(tmp_path, ".claude/hooks/handoff-watch.mjs", script)
    write(
        tmp_path, CLAUDE, json.dumps({"hooks": {"Stop": [{"hooks": [WATCH, OWN]}], "PreCompact": [{"hooks": [WATCH]}]}})
    )
    handoff(tmp_path, "hooks", "install")
    found = commands(tmp_path)
    assert (WATCH["command"] not in found["Stop"] + found["PreCompact"]) == replaced
    assert "make lint" in found["Stop"]
    assert path.read_text() == script


def test_invalid_settings_stop_the_whole_install(repo):
    write(repo, ".codex/hooks.json", "{\n  oops\n}")
    assert ".codex/hooks.json:2" in handoff(repo, "hooks", "install", code=1).stderr
    assert not (repo / ".claude").exists()
    assert not (repo / ".git/hooks/pre-commit").exists()
    assert "hooks.json:2" in handoff(repo, "hooks", "status").stdout
