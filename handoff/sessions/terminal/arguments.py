"""Each agent's command line for a terminal session."""

import contextlib
import json
import os
import shlex
import sys
from typing import NamedTuple

from handoff import files, git
from handoff.agents import history
from handoff.agents.profiles import Profile
from handoff.errors import HandoffError

# A prompt may wait over a long weekend. The limit is that of a 32-bit count of milliseconds.
PROMPT_SECONDS = 14 * 24 * 3600
_CLAUDE_HOOKS: dict[str, dict[str, object]] = {
    **{name: {"timeout": 20} for name in ("SessionStart", "UserPromptSubmit", "Stop", "StopFailure")},
    **{name: {"async": True} for name in ("PostToolUse", "PostToolUseFailure")},
    "PermissionRequest": {"timeout": PROMPT_SECONDS},
}


class Resume(NamedTuple):
    conversation: str = ""
    last: bool = False
    everywhere: bool = False  # With none of the three, the agent shows its picker for this folder.


def claude(profile: Profile, cwd: str, folder: str, resume: Resume | None) -> list[str]:
    arguments = ["--plugin-dir", _hooks_plugin(folder), *_model(profile)]
    if not any(each.startswith(("--permission-mode", "--dangerously-skip-permissions")) for each in profile.args):
        mode = "bypassPermissions" if profile.bypass_permissions else _chosen_mode(profile, cwd)
        arguments += ["--permission-mode", mode]
    if resume:
        arguments += ["--continue"] if resume.last else ["--resume", *filter(None, [resume.conversation])]
    return profile.argv(*arguments)


def codex(profile: Profile, cwd: str, socket: str, resume: Resume | None) -> list[str]:
    # The title is the one place where the TUI says which of the server's threads it shows.
    arguments = ["--remote", f"unix://{socket}", "-C", cwd, "-c", 'tui.terminal_title=["thread-id"]']
    bypass = ["--dangerously-bypass-approvals-and-sandbox"] if profile.bypass_permissions else []
    return profile.argv(*_resume_command(resume), *arguments, *_model(profile), *bypass)


def trae(profile: Profile, resume: Resume | None) -> list[str]:
    return profile.argv(*_resume_command(resume), *_model(profile))


def _resume_command(resume: Resume | None) -> list[str]:
    if resume is None:
        return []
    return ["resume", *filter(None, [resume.conversation, "--last" * resume.last, "--all" * resume.everywhere])]


def _model(profile: Profile) -> list[str]:
    return ["--model", profile.model] if profile.model else []


def _hooks_plugin(folder: str) -> str:
    """A plugin adds to the user's hooks and settings for one run, where `--settings` would replace a profile's."""
    command = shlex.join([sys.executable, "-P", "-m", "handoff", "hook", "session", folder])
    hooks = {name: [{"hooks": [{"type": "command", "command": command, **how}]}] for name, how in _CLAUDE_HOOKS.items()}
    plugin = os.path.join(folder, "plugin")
    files.write_atomic(f"{plugin}/.claude-plugin/plugin.json", json.dumps({"name": "handoff-session"}).encode())
    files.write_atomic(f"{plugin}/hooks/hooks.json", json.dumps({"hooks": hooks}).encode())
    return plugin


def _chosen_mode(profile: Profile, cwd: str) -> str:
    """The user's own choice, or else the mode that asks. A file that came with the repository has no say."""
    root, local = git.work_tree(cwd), ".claude/settings.local.json"
    sources = [value for option, value in zip(profile.args, profile.args[1:], strict=False) if option == "--settings"]
    if root and not os.path.islink(os.path.join(root, ".claude")) and not git.ask(root, "ls-files", f":(icase){local}"):
        sources.append(os.path.join(root, local))
    for source in [*sources, os.path.join(history.home(profile), "settings.json")]:
        with contextlib.suppress(ValueError, LookupError, TypeError, HandoffError):
            text = source if source.startswith("{") else files.read_text(os.path.join(cwd, source)) or ""
            return str(json.loads(text.removeprefix("\ufeff"))["permissions"]["defaultMode"])
    return "default"
