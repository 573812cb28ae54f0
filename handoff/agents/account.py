"""The account that an agent says it is signed in to. It is asked; its credential files are never read."""

import asyncio
import json
import os

from handoff import waiting
from handoff.agents.codex_thread import CodexThread
from handoff.agents.driver import AgentError
from handoff.agents.process import AgentProcess
from handoff.agents.profiles import Profile
from handoff.agents.turns import Turns

ANSWER_SECONDS = 20


async def account(profile: Profile) -> str | None:
    """None where the agent shows none, as with an API key or any ACP agent."""
    if profile.kind == "acp":
        return None
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            parts = await (_claude if profile.kind == "claude" else _codex)(profile)
    except (TimeoutError, AgentError, OSError):
        return None
    return ", ".join(str(part) for part in parts if part) or None


async def run(profile: Profile, *arguments: str) -> tuple[int | None, str, str]:
    """One of the agent's own subcommands: exit code, stdout and stderr."""
    return await waiting.program(profile.argv(*arguments), profile.environment())


async def _claude(profile: Profile) -> list[object]:
    _, out, _ = await run(profile, "auth", "status")
    try:
        status, _ = json.JSONDecoder().raw_decode(out, max(0, out.find("{")))  # A wrapper may print a banner.
        return [status.get("email"), status.get("orgName") or status.get("orgId")]
    except (ValueError, AttributeError):
        return []


async def _codex(profile: Profile) -> list[object]:
    # `codex login status` names the method, not the account.
    process = AgentProcess(lambda message: server.rpc.receive(message), lambda *_: server.rpc.lose("Codex exited"))
    server: CodexThread = CodexThread(process.write, Turns(lambda _: None))
    await process.start(profile.argv("app-server"), os.sep, profile.environment())
    try:
        await server.initialize()
        shown = (await server.rpc.request("account/read", {})).get("account") or {}
    finally:
        await process.close()
    return [shown.get("email"), shown.get("workspaceName")]
