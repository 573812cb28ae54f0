"""The stdio server: its instructions, and the one wrapper that every tool passes through."""

import functools
import json
from collections.abc import Callable

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from handoff import __version__, redact
from handoff.errors import HandoffError
from handoff.mcp import notes_tools, transfer_tools
from handoff.render import render


def build() -> MCPServer:
    server = MCPServer(
        "handoff", instructions=render("transfer/instructions.md.j2"), version=__version__, log_level="WARNING"
    )
    for tools in (transfer_tools, notes_tools):
        for tool in (*tools.READING, *tools.WRITING):
            # Hosts run a read-only tool without asking, so only those that change nothing are marked.
            hints = ToolAnnotations(read_only_hint=tool in tools.READING)
            server.add_tool(_answering(tool), annotations=hints, structured_output=False)
    return server


def _answering(tool: Callable[..., object]) -> Callable[..., object]:
    @functools.wraps(tool)
    def answer(**arguments: object) -> str:
        try:
            result = tool(**arguments)
        except (HandoffError, OSError) as error:
            raise ToolError(redact.mask(str(error))) from None
        return result if isinstance(result, str) else json.dumps(redact.mask_all(result), ensure_ascii=False)

    return answer
