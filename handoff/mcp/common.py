"""Parameters that several tools share, and who is calling."""

import os
from typing import Annotated

from mcp.server.mcpserver import Context
from pydantic import Field

from handoff.transfer import sources
from handoff.transfer.records import Party

Repo = Annotated[str, Field(description="The repository's path. Give it if this server was not started inside it.")]


def folder(repo: str) -> str:
    return os.path.expanduser(repo or ".")


def caller(context: Context) -> Party:
    client = context.session.client_params
    host = "".join(filter(str.isprintable, client.client_info.name[:60])) if client else ""
    return sources.caller(host or "an MCP host", str((context.request_context.meta or {}).get("threadId", "")))
