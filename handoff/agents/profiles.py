"""Backend profiles: the `agents` section of the settings, on top of the presets."""

import hashlib
import os
import re
import shlex
import shutil
from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec

from handoff import config
from handoff.errors import HandoffError

# What an agent tells the commands that it runs. If one of those started us, the next agent must not pass for that one.
_OF_A_TURN = re.compile(
    r"(CLAUDECODE|AI_AGENT|CLAUDE_(PID|PROJECT_DIR)|CLAUDE_CODE_(ENTRYPOINT|(CHILD|SESSION|MESSAGING)_.*)"
    r"|CODEX_(THREAD_ID|SESSION_ID|TOOL_CALL_ID|PERMISSION_PROFILE|SANDBOX.*))$"
)


class Profile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    kind: Literal["claude", "codex", "acp"]
    command: str
    args: tuple[str, ...] = ()  # Straight after the command, in both modes.
    acp_args: tuple[str, ...] = ()  # What makes the command speak ACP. Headless only.
    args_option: str = ""  # A wrapper's option that takes all the agent's arguments as one string.
    model: str = ""
    env: dict[str, str] = {}
    auth_method: str = ""  # The ACP method to sign in with, if the agent asks for one.
    bypass_permissions: bool = False
    preset: str = ""  # The preset that it builds on, if any.

    def environment(self) -> dict[str, str]:
        inherited = {name: value for name, value in config.child_environment().items() if not _OF_A_TURN.match(name)}
        return inherited | {name: config.expand(value) for name, value in self.env.items()}

    def executable(self) -> str:
        """The command's absolute path, so that the folder an agent starts in cannot supply the program."""
        path = config.expand(self.env["PATH"]) if "PATH" in self.env else None
        if found := shutil.which(os.path.expanduser(self.command), path=path):
            return os.path.abspath(found)
        install = INSTALL.get(self.command, "Install it")
        raise HandoffError(f"{self.command} was not found. {install}, or set agents.profiles.{self.name}.command.")

    def argv(self, *agent_arguments: str) -> list[str]:
        """The whole command line, given what the agent itself is to receive."""
        if self.args_option:
            agent_arguments = (self.args_option, shlex.join(agent_arguments))
        return [self.executable(), *self.args, *agent_arguments]

    def fingerprint(self) -> str:
        """Changes when any setting does."""
        return hashlib.sha256(msgspec.json.encode(self, order="sorted")).hexdigest()[:16]


PRESETS: dict[str, dict[str, Any]] = {
    "claude": {"kind": "claude", "command": "claude"},
    "codex": {"kind": "codex", "command": "codex"},
    "cursor": {"kind": "acp", "command": "agent", "acp_args": ["acp"], "auth_method": "cursor_login"},
    "trae": {"kind": "acp", "command": "traecli", "acp_args": ["acp", "serve"]},
    "gemini": {"kind": "acp", "command": "gemini", "acp_args": ["--acp"]},
}
ALIASES = {"claude-code": "claude", "trae-cli": "trae"}
INSTALL = {
    "claude": "Run `npm install -g @anthropic-ai/claude-code`",
    "codex": "Run `npm install -g @openai/codex`",
    "gemini": "Run `npm install -g @google/gemini-cli`",
    "agent": "Install the Cursor CLI from cursor.com/cli",
    "traecli": "Install the Trae CLI from trae.cn",
}


@dataclass
class Settings:
    default: str = "claude"
    profiles: dict[str, dict[str, Any] | None] = field(default_factory=dict)


def load() -> dict[str, Profile]:
    """Every profile by name: the presets, and what the settings add or change."""
    written = config.section("agents", Settings).profiles
    return {name: _build(name, written.get(name) or {}) for name in {**PRESETS, **written}}


def get(name: str | None = None) -> Profile:
    """The named profile, in any letter case, or the default one."""
    profiles = load()
    name = name or config.section("agents", Settings).default
    lowered = {key.lower(): profile for key, profile in profiles.items()}
    found = profiles.get(name) or lowered.get(name.lower()) or profiles.get(ALIASES.get(name.lower(), ""))
    if found is None:
        raise HandoffError(f"no backend is called {name}. Choose one of {', '.join(profiles)}.")
    return found


def _build(name: str, values: dict[str, Any]) -> Profile:
    where = f"{os.path.join(config.home(), config.SETTINGS)}, agents.profiles.{name}"
    same_kind = name in PRESETS and values.get("kind") in (None, PRESETS[name]["kind"])
    preset = str(values.get("preset") or (name if same_kind else values.get("kind")))
    if values.get("preset") and preset not in PRESETS:
        raise HandoffError(f"{where}: no preset is called {preset}. Choose one of {', '.join(PRESETS)}.")
    merged = {**PRESETS.get(preset, {}), **values, "name": name, "preset": preset if preset in PRESETS else ""}
    try:
        return msgspec.convert({key: _as_written(key, value) for key, value in merged.items()}, Profile)
    except msgspec.ValidationError as error:
        raise HandoffError(f"{where}: {error}. Fix it.") from None


def _as_written(key: str, value: object) -> object:
    """YAML reads `DEBUG: 1` and `[--turns, 5]` as numbers, where the user means text."""

    def text(item: object) -> object:
        return msgspec.json.encode(item).decode() if isinstance(item, int | float) else item

    if isinstance(value, dict):
        return {name: text(item) for name, item in value.items()}
    if isinstance(value, list):
        return [text(item) for item in value]
    return text(value) if key == "model" else value
