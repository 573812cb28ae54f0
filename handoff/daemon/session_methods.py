"""Sessions, as the CLI and the hooks reach them over the socket."""

from typing import Any

import msgspec

from handoff.agents.events import Answer
from handoff.daemon.server import Methods
from handoff.sessions.manager import Sessions


def methods(sessions: Sessions) -> Methods:
    def prompts(name: str | None = None) -> list[dict[str, Any]]:
        return [{"session": each.session.name, "prompt": each.prompt} for each in sessions.prompts(name)]

    async def answer(name: str, prompt: str, answer: dict[str, Any]) -> bool:
        return await sessions.answer(name, prompt, msgspec.convert(answer, Answer), by="cli")

    return {"sessions": sessions.all, "prompts": prompts, "answer": answer, "close": sessions.close}
