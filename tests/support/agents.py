"""The real agent CLIs from .tools, set up in the test's own HOME to talk to the scripted model and nothing else.

The `agents` fixture puts all that they need into `os.environ`. So the presets `claude`, `codex` and `gemini` work with
no settings: in the test's process, in a daemon that it starts, and in a tmux server that it starts.
"""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.support.model import Model
from tests.support.shell import PROJECT, processes, write
from tests.support.tools import require

TOOLS = PROJECT / ".tools"
TOOLS_BIN = TOOLS / "node_modules" / ".bin"
NAMES = ("claude", "codex", "gemini")
KEY = "made-up-key-for-the-scripted-model"

_CODEX_CONFIG = """\
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
# A login shell would reset PATH, and lose the `handoff` under test.
allow_login_shell = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_MODEL_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[analytics]
enabled = false

[feedback]
enabled = false

[features]
apps = false
plugins = false
remote_plugin = false
daemon_updates = false
shell_snapshot = false

[notice.model_migrations]
"gpt-5.5" = "gpt-6-sol"
"""
_GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "model": {"name": "gemini-2.5-flash"},
    "tools": {"useRipgrep": False},
}


class Agents:
    """`env` is all that the agents need on top of a clean environment with this `home`. Benchmarks use it too."""

    def __init__(self, home, model):
        self.home = Path(home)
        self.claude_state = self.home / ".claude" / ".claude.json"
        self.codex_config = self.home / ".codex" / "config.toml"
        # Codex sets up no sandbox helpers when its home is under TMPDIR.
        (self.home / "tmp").mkdir(parents=True, exist_ok=True)
        self.env = {
            "PATH": os.pathsep.join([str(TOOLS_BIN), os.environ["PATH"]]),
            "TMPDIR": str(self.home / "tmp"),
            "XDG_RUNTIME_DIR": str(self.home / "tmp"),
            "HTTPS_PROXY": model.url,
            "NO_PROXY": "127.0.0.1,localhost",
            "CLAUDE_CONFIG_DIR": str(self.claude_state.parent),
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
            "CODEX_HOME": str(self.codex_config.parent),
            "SCRIPTED_MODEL_KEY": KEY,
            "GEMINI_API_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": model.url,
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        state = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []}}
        write(self.home, self.claude_state, json.dumps({**state, "projects": {}}))
        write(self.home, self.codex_config, _CODEX_CONFIG.format(url=model.url))
        write(self.home, ".gemini/settings.json", json.dumps(_GEMINI_SETTINGS))

    def trust(self, folder):
        """Accept the agents' own "trust this folder?" dialogs beforehand. Codex is read-only in any other folder."""
        folder = str(Path(folder).resolve())
        state = json.loads(self.claude_state.read_text())
        state["projects"][folder] = {"hasTrustDialogAccepted": True}
        self.claude_state.write_text(json.dumps(state))
        if (table := f"[projects.{json.dumps(folder, ensure_ascii=False)}]") not in self.codex_config.read_text():
            self.configure_codex(tables=f'{table}\ntrust_level = "trusted"')

    def trust_codex_hooks(self, folder):
        """What a user does in Codex's review screen: trust each hook that the folder has now."""
        hello = {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "0"}}}
        listing = {"id": 2, "method": "hooks/list", "params": {"cwds": [str(folder)]}}
        pipe = subprocess.PIPE
        with subprocess.Popen([TOOLS_BIN / "codex", "app-server"], stdin=pipe, stdout=pipe, text=True) as server:
            print(json.dumps(hello), json.dumps(listing), sep="\n", file=server.stdin, flush=True)
            listed = next(message for message in map(json.loads, server.stdout) if message.get("id") == 2)
        for hook in listed["result"]["data"][0]["hooks"]:
            self.configure_codex(tables=f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"')

    def configure_codex(self, keys="", tables=""):
        """Add top-level keys, or whole tables, to config.toml."""
        self.codex_config.write_text(f"{keys}\n{self.codex_config.read_text()}\n{tables}\n")

    def processes(self):
        """The agent processes that run with this HOME."""

        def is_ours(process):
            program = " ".join([process.exe(), *process.cmdline()[:2]])
            ours = str(TOOLS) in program or str(self.codex_config.parent) in program
            return ours and process.environ().get("HOME") == str(self.home)

        return processes(is_ours)

    def close(self):
        """Codex's TUI leaves a daemon behind."""
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                process.kill()


@pytest.fixture
def model():
    scripted = Model()
    yield scripted
    scripted.close()


@pytest.fixture
def agents(home, model, repo):
    """The agents are ready to run, and trust `repo`."""
    for name in NAMES:
        require(TOOLS_BIN / name)
    ready = Agents(home, model)
    ready.trust(repo)
    os.environ.update(ready.env)
    yield ready
    ready.close()
