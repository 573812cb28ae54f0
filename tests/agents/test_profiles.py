import os

import pytest

from handoff.agents import profiles
from handoff.agents.events import Finished
from handoff.errors import HandoffError
from handoff.lark import settings
from tests.support.bridge import set_settings
from tests.support.shell import write


async def test_a_wrapper_takes_all_the_agents_arguments_through_one_option(agents, model, home, start):
    script = write(home, "wrap", '#!/bin/sh\n[ "$1 $2 $TEAM" = "run --agent-args 7" ] && eval "exec claude $3"\n')
    script.chmod(0o755)
    wrapped = {"kind": "claude", "command": "~/wrap", "args": ["run"], "args_option": "--agent-args"}
    set_settings("agents", default="Team", profiles={"team": {**wrapped, "model": "it's mine", "env": {"TEAM": 7}}})
    assert await (await start(profiles.get())).turn("hello") == Finished("ok")
    assert model.requests[-1].body["model"] == "it's mine"


def test_an_agent_inherits_no_lark_secret():
    os.environ.update(MY_LARK="a-secret-of-the-app", OTHER="kept")
    settings.store_app("cli_x", "${MY_LARK}", "feishu", "")
    environment = profiles.get().environment()
    assert "a-secret-of-the-app" not in environment.values() and environment["OTHER"] == "kept"
    assert not any(profile.bypass_permissions for profile in profiles.load().values())


@pytest.mark.parametrize(
    ("profile", "cause"), [({"comand": "x"}, "comand"), ({"preset": "x"}, "no preset"), ({"command": "x"}, "kind")]
)
def test_a_wrong_profile_is_named(profile, cause):
    set_settings("agents", profiles={"mine": profile})
    with pytest.raises(HandoffError, match=f"agents.profiles.mine.*{cause}"):
        profiles.load()
