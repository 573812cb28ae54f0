"""Copying the skill to where each agent looks for one."""

import os
from pathlib import Path

from handoff import files
from handoff.errors import HandoffError
from handoff.install.plan import Plan

_FOLDERS = {"claude": ".claude", "codex": ".agents", "dsh": ".dsh"}
_MARKER = "installed-by: handoff-toolkit"


def plan_install(plan: Plan, platforms: set[str], user: bool = False) -> None:
    """`platforms` are out of "claude", "codex" and "dsh". Only `user` reaches outside the repository."""
    source = Path(files.resource("skill"))
    for platform in sorted(platforms):
        # The Agent Skills format wants the folder named like the skill.
        target = f"{_user_folder(platform) if user else _FOLDERS[platform]}/skills/handoff"
        existing = plan.read(f"{target}/SKILL.md")
        if existing is not None and _MARKER not in existing:
            raise HandoffError(f"{target} holds another skill with this name. Rename that one and run this again.")
        for path in sorted(source.rglob("*")):
            if path.suffix in (".md", ".yaml"):
                plan.write(f"{target}/{path.relative_to(source).as_posix()}", path.read_text(encoding="utf-8"))


def _user_folder(platform: str) -> str:
    configured = os.environ.get("CLAUDE_CONFIG_DIR") if platform == "claude" else None
    return os.path.abspath(os.path.expanduser(configured or f"~/{_FOLDERS[platform]}"))
