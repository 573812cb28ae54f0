"""The entries in Claude Code's and Codex's project settings that call `handoff hook agent`."""

import json
import os
import shutil
from collections.abc import Callable
from typing import Any

from handoff import files
from handoff.errors import HandoffError
from handoff.install.hook_parts import INSTALL, HookStatus, shipped
from handoff.install.json_settings import child, edit_json, read_json
from handoff.install.plan import Plan

SETTINGS = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}
_TITLES = {"claude": "Claude Code hooks", "codex": "Codex hooks"}
_SKILL_SCRIPT = ".claude/hooks/handoff-watch.mjs"
_SKILL_MARKER = b"AGENT_HANDOFF_HOOK:START"


def plan_install(plan: Plan, platform: str) -> None:
    path = SETTINGS[platform]
    replace_skill = platform == "claude" and _skill_script_is_known(plan.root)

    def add(settings: dict[str, Any]) -> None:
        events = child(settings, "hooks", dict, path)
        if replace_skill and _remove(events, lambda command: _SKILL_SCRIPT in command):
            plan.advice.append(f"The entries for {_SKILL_SCRIPT} were replaced. You can delete that script.")
        # An entry that is already there stays as the user tuned it. Any change would also revoke Codex's trust.
        for event in _missing(events, platform):
            child(events, event, list, path).extend(_wanted(platform)[event])

    before = plan.read(path)
    edit_json(plan, path, add)
    if platform == "codex" and plan.read(path) != before:
        plan.advice.append("Codex skips hooks until you trust them: start `codex` here and accept its hook review.")


def plan_uninstall(plan: Plan, platform: str) -> None:
    def remove(settings: dict[str, Any]) -> None:
        events = settings.get("hooks")
        if isinstance(events, dict) and _remove(events, _is_ours) and not events:
            del settings["hooks"]

    edit_json(plan, SETTINGS[platform], remove)


def status(root: str, platform: str) -> HookStatus:
    path, title = SETTINGS[platform], _TITLES[platform]
    try:
        missing = _missing(child(read_json(Plan(root), path), "hooks", dict, path), platform)
    except HandoffError as error:
        return HookStatus(title, False, f"{path} cannot be read", str(error))
    if missing:
        detail = "not installed" if len(missing) == len(_wanted(platform)) else f"{path} lacks {', '.join(missing)}"
        return HookStatus(title, False, detail, INSTALL)
    if not shutil.which("handoff"):
        return HookStatus(title, False, f"{path} cannot find `handoff`", "Put `handoff` on your PATH.")
    return HookStatus(title, True, path)


def _wanted(platform: str) -> dict[str, list[Any]]:
    events: dict[str, list[Any]] = json.loads(shipped(f"agents/{platform}.json"))["hooks"]
    return events


def _missing(events: dict[str, Any], platform: str) -> list[str]:
    return [
        event
        for event in _wanted(platform)
        if not any(_is_ours(_command(hook)) for group in _groups(events.get(event)) for hook in group["hooks"])
    ]


def _is_ours(command: str) -> bool:
    return "handoff hook agent" in command


def _command(hook: Any) -> str:
    if not isinstance(hook, dict):
        return ""
    arguments = hook["args"] if isinstance(hook.get("args"), list) else []
    return " ".join(map(str, [hook.get("command"), *arguments])).replace("\\", "/")


def _groups(entries: Any) -> list[dict[str, Any]]:
    if not isinstance(entries, list):
        return []
    return [group for group in entries if isinstance(group, dict) and isinstance(group.get("hooks"), list)]


def _remove(events: dict[str, Any], matches: Callable[[str], bool]) -> bool:
    """Drop the matching hooks, and the groups and events that this leaves empty. Were there any?"""
    removed = False
    for event, entries in list(events.items()):
        for group in _groups(entries):
            kept = [hook for hook in group["hooks"] if not matches(_command(hook))]
            if kept == group["hooks"]:
                continue
            removed = True
            group["hooks"] = kept
            if not kept:
                entries.remove(group)
            if not entries:
                del events[event]
    return removed


def _skill_script_is_known(root: str) -> bool:
    """A script without the skill's marker is somebody's own. Entries for a missing script can only fail."""
    script = files.read_bytes(os.path.join(root, _SKILL_SCRIPT))
    return script is None or _SKILL_MARKER in script
