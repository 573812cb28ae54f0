"""What `--allow-readonly` lets Claude Code do unasked."""

from typing import Any

from handoff.install.agent_hooks import SETTINGS
from handoff.install.json_settings import child, edit_json
from handoff.install.plan import Plan

# A prefix rule allows every option. So `sed -n` (w, e), `rg` (--pre), `find` (-exec), and `git diff`, `log` and
# `show` (--output) are not here. Reading is kept to the project, as a bare `Read` would open ~/.ssh too.
READ_ONLY = (
    "Read(./**)",
    "Bash(pwd)",
    "Bash(ls:*)",
    "Bash(wc:*)",
    "Bash(git status:*)",
    "Bash(git ls-files:*)",
    "Bash(git rev-parse:*)",
    "Bash(git branch --show-current)",
    "Bash(handoff resume)",
    "Bash(handoff status)",
    "Bash(handoff search:*)",
    "Bash(handoff maintain --check)",
)


def plan_readonly(plan: Plan) -> None:
    path = SETTINGS["claude"]

    def allow(settings: dict[str, Any]) -> None:
        allowed = child(child(settings, "permissions", dict, path), "allow", list, path)
        allowed += [rule for rule in READ_ONLY if rule not in allowed]

    edit_json(plan, path, allow)
