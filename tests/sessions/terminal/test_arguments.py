"""How each agent is started in a terminal."""

import json

from handoff.agents import profiles
from handoff.sessions.terminal import arguments
from tests.support.bridge import set_settings
from tests.support.shell import commit, write


def choosing(mode):
    return json.dumps({"permissions": {"defaultMode": mode}})


def test_claude_asks_unless_the_user_chose_otherwise_and_a_repository_has_no_say(repo, home):
    def modes(**profile):
        set_settings("agents", profiles={"claude": {"command": "true", **profile}})
        argv = arguments.claude(profiles.get("claude"), str(repo), str(home / "session"), None)
        return [argv[at + 1] for at, word in enumerate(argv) if word == "--permission-mode"]

    shipped = {f".claude/{name}": choosing("bypassPermissions") for name in ("settings.json", "settings.local.json")}
    commit(repo, files=shipped)
    assert modes() == ["default"]
    write(home, ".claude/settings.json", choosing("acceptEdits"))
    assert modes() == ["acceptEdits"]
    assert modes(args=["--permission-mode", "plan"]) == ["plan"]
    assert modes(bypass_permissions=True) == ["bypassPermissions"]


def test_codex_gets_no_hooks_and_no_bypass(repo):
    set_settings("agents", profiles={"codex": {"command": "true"}})
    argv = arguments.codex(profiles.get("codex"), str(repo), "socket", arguments.Resume(everywhere=True))
    assert argv[1:3] == ["resume", "--all"]
    assert not any("hook" in word or "bypass" in word for word in argv if word != str(repo))
