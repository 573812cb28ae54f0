"""`handoff mcp` through the MCP SDK's own client."""

import contextlib
import json
import os

from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.types import Implementation

from tests.support.shell import HANDOFF


class ToolFailed(Exception):
    pass


class Host:
    def __init__(self, session, instructions):
        self.session, self.instructions = session, instructions

    async def text(self, tool, /, **arguments):
        result = await self.session.call_tool(f"handoff_{tool}", arguments)
        if result.is_error:
            raise ToolFailed(result.content[0].text)
        return result.content[0].text

    async def call(self, tool, /, **arguments):
        return json.loads(await self.text(tool, **arguments))


@contextlib.asynccontextmanager
async def connect(folder, name="desktop"):
    server = StdioServerParameters(command=HANDOFF, args=["mcp"], env=dict(os.environ), cwd=str(folder))
    with open(os.devnull, "w") as quiet:
        async with (
            stdio_client(server, quiet) as streams,
            ClientSession(*streams, client_info=Implementation(name=name, version="1")) as session,
        ):
            yield Host(session, (await session.initialize()).instructions)
