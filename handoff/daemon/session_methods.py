"""Sessions, as the CLI and the hooks reach them over the socket."""

import asyncio
import contextlib
from typing import Any

import msgspec

from handoff.agents.events import Answer
from handoff.daemon.server import Methods
from handoff.errors import HandoffError
from handoff.sessions.manager import Sessions
from handoff.sessions.records import Session


def methods(sessions: Sessions) -> Methods:
    async def describe(session: Session) -> dict[str, Any]:
        states = [run.state for run in sessions.active(session.name)]
        state = "running" if set(states) - {"queued"} else "held" if session.held else "idle"
        pane = None
        if session.mode == "terminal":
            state = "exited"
            with contextlib.suppress(HandoffError):
                screen = await sessions.screen(session.name)
                state, pane = screen.state, screen.pane
        state = next((each.prompt.kind for each in sessions.prompts(session.name)), state)
        return {**msgspec.structs.asdict(session), "state": state, "pane": pane, "queued": states.count("queued")}

    async def listing() -> list[dict[str, Any]]:
        return list(await asyncio.gather(*map(describe, sessions.all())))

    def prompts(name: str | None = None) -> list[dict[str, Any]]:
        return [{"session": each.session.name, "prompt": each.prompt} for each in sessions.prompts(name)]

    async def answer(name: str, prompt: str, answer: dict[str, Any]) -> bool:
        return await sessions.answer(name, prompt, msgspec.convert(answer, Answer), by="cli")

    return {
        "sessions": listing,
        "prompts": prompts,
        "answer": answer,
        "close": sessions.close,
        "make_way": sessions.make_way,
        "adopt": sessions.adopt,
        "poke": sessions.poke,
        "permission": sessions.permission,
    }
