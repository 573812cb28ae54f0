"""Registering `handoff mcp` with Claude Code and Codex."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from typing import Any

from handoff import files
from handoff.agents import codex_history, profiles
from handoff.errors import HandoffError
from handoff.install.json_settings import child, edit_json
from handoff.install.plan import Plan

CLAUDE_ENTRY = {"command": "handoff", "args": ["mcp"]}
# Codex gives a server almost none of its environment. These find our data and the agents', and sign a recipient in.
_FORWARDED = (
    *("HANDOFF_HOME", "HANDOFF_SESSION", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "XDG_RUNTIME_DIR"),
    *("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy"),
    *("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
    *("OPENAI_API_KEY", "GEMINI_API_KEY"),
)


def plan_registration(plan: Plan, platforms: set[str], user: bool = False) -> None:
    """An entry called handoff that is there already is the user's own, and stays."""

    def add_to_claude(settings: dict[str, Any]) -> None:
        child(settings, "mcpServers", dict, ".mcp.json").setdefault("handoff", CLAUDE_ENTRY)

    if "claude" in platforms and not user:
        edit_json(plan, ".mcp.json", add_to_claude)
    if "codex" in platforms and user:
        _add_to_codex(plan, os.path.abspath(f"{codex_history.home(dict(os.environ))}/config.toml"), _own_path())
    elif "codex" in platforms:
        _add_to_codex(plan, ".codex/config.toml", "handoff")
    if "dsh" in platforms:
        plan.advice.append("DeepSeek Harness: add the stdio server `handoff mcp` in its own settings.")
    if platforms - {"dsh"}:
        trust = "" if user else " They use it once you have trusted this folder, and Claude Code asks first."
        plan.advice.append(f"Restart your agents to load the handoff MCP server.{trust}")


def register_with_claude() -> str:
    """For every project. Claude Code edits that file itself, because its sign-in is kept there too."""
    claude = profiles.get("claude")
    command = claude.argv("mcp", "add", "--scope", "user", "handoff", "--", _own_path(), "mcp")
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, env=claude.environment())
    said = " ".join(f"{done.stderr} {done.stdout}".split())
    if done.returncode and "already exists" not in said:
        raise HandoffError(f"`claude mcp add` failed: {said[:300]}")
    return "Claude Code has the MCP server already" if done.returncode else "registered the MCP server with Claude Code"


def _own_path() -> str:
    """Untracked settings may name the program in full, for an agent that is started with a bare PATH."""
    return shutil.which("handoff") or os.path.abspath(sys.argv[0])


def _add_to_codex(plan: Plan, path: str, command: str) -> None:
    text = plan.read(path) or ""
    values = {"command": command, "args": ["mcp"], "env_vars": _FORWARDED}
    lines = [
        "[mcp_servers.handoff]",
        *(f"{key} = {json.dumps(each, ensure_ascii=False)}" for key, each in values.items()),
    ]
    end = files.line_end(text)
    gap = "" if not text.strip() else end if text.endswith("\n") else end * 2
    added = text + gap + end.join([*lines, ""])
    try:
        if "handoff" in tomllib.loads(text.removeprefix("\ufeff")).get("mcp_servers", {}):
            return
        tomllib.loads(added.removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, TypeError) as error:
        raise HandoffError(f"{path} cannot take a [mcp_servers.handoff] table: {error}. Fix it.") from None
    plan.write(path, added)
