"""Codex, as a second client of the app-server behind its TUI. Nothing is typed, so drafts and dialogs are safe."""

import asyncio
import contextlib
import json
import logging
import os
import re
from collections.abc import Callable

from websockets.asyncio.client import ClientConnection, unix_connect
from websockets.exceptions import WebSocketException

from handoff import files
from handoff.agents.codex_thread import CodexThread
from handoff.agents.driver import AgentError, Emit
from handoff.agents.events import Answer, Finished, Message
from handoff.agents.process import MAX_LINE_BYTES
from handoff.agents.rpc import Json, Refused
from handoff.agents.turns import Turns
from handoff.sessions.records import Reason, Session
from handoff.sessions.terminal.launch import CODEX_SOCKET
from handoff.sessions.terminal.pane import View

log = logging.getLogger(__name__)

ANSWER_SECONDS = 20
_GONE = "Codex's app-server has gone. Close the session and start another."
_THREAD_IN_TITLE = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{15,27}")
_NEW_THREAD = ("/new", "/clear", "/fork")


class Codex:
    def __init__(self, session: Session, folder: str, emit: Emit, poke: Callable[[], None], in_turn: bool) -> None:
        self._session, self._folder, self._emit, self._poke = session, folder, emit, poke
        self._turns = Turns(emit)
        self._turns.active = in_turn
        self._thread: CodexThread | None = None
        self._connection: asyncio.Task[None] | None = None
        self._joined = False  # A thread can be joined only once it has a first message.
        self._starting = False
        # The last turn that was told of, in each thread, so that one which ends unheard is told late and once.
        self._told_path = os.path.join(folder, "told.json")
        self._told: dict[str, str] = json.loads(files.read_bytes(self._told_path) or b"{}")

    @property
    def in_turn(self) -> bool:
        return self._turns.active

    @property
    def reports_prompts(self) -> bool:
        return self._joined

    async def look(self, view: View) -> float | None:
        shown = _shown_thread(view)
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                thread = self._thread or await self._connect()
                if shown and not thread.id.startswith(shown):
                    await self._follow(thread, shown)
                if thread.id and not self._joined:
                    await self._join(thread)
        except (OSError, WebSocketException, AgentError):
            return 0.2 if not view.text else 1.0
        return 0.1 if self._turns.active and not self._joined else None

    def obstacle(self, view: View) -> Reason | None:
        if view.reading.state in ("approval", "question", "input"):
            return "dialog"
        if self._turns.active:
            return "busy"
        shown = _shown_thread(view)
        return None if shown and self._thread and self._thread.id.startswith(shown) else "unknown"

    async def needs_brief(self) -> bool:
        if self._joined or self._thread is None:
            return False
        with contextlib.suppress(Refused):
            listed = await self._thread.rpc.request("hooks/list", {"cwds": [self._session.folder]})
            return not any(map(_gives_brief, (hook for entry in listed["data"] for hook in entry["hooks"])))
        return True

    def has_obeyed(self, command: str, before: View, now: View) -> bool:
        # The input line empties before the TUI changes threads, and our prompts do not wait in line behind it.
        word, *arguments = command.split()
        shown = _shown_thread(now)
        if word == "/resume" and arguments and _THREAD_IN_TITLE.match(arguments[0]):
            return bool(shown) and arguments[0].startswith(shown)
        return word not in _NEW_THREAD or shown not in ("", _shown_thread(before))

    async def send(self, message: Message) -> None:
        if self._thread is None:
            raise AgentError(_GONE)
        self._thread.begin(message)
        self._starting = True

    def answer(self, prompt_id: str, answer: Answer) -> bool:
        return self._thread is not None and self._turns.answer(prompt_id, answer)

    async def interrupt(self) -> None:
        if thread := self._thread:
            # A turn that began before we joined is not known to us by its id.
            if (turn := await self._last_turn(thread)) and turn["status"] == "inProgress":
                await thread.rpc.request("turn/interrupt", {"threadId": thread.id, "turnId": turn["id"]})
            else:
                thread.interrupt()

    async def close(self) -> None:
        if self._connection:
            self._connection.cancel()
            await asyncio.wait([self._connection])

    async def _connect(self) -> CodexThread:
        path = os.path.realpath(os.path.join(self._folder, CODEX_SOCKET))
        socket = await unix_connect(
            path, compression=None, max_size=MAX_LINE_BYTES, ping_interval=None, close_timeout=1
        )
        outgoing: asyncio.Queue[Json] = asyncio.Queue()
        thread = CodexThread(outgoing.put_nowait, self._turns, shared=True)
        await self.close()
        self._connection = asyncio.create_task(self._carry(socket, outgoing, thread))
        await thread.initialize()
        self._thread = thread
        return thread

    async def _carry(self, socket: ClientConnection, outgoing: asyncio.Queue[Json], thread: CodexThread) -> None:
        async def write() -> None:
            with contextlib.suppress(WebSocketException):
                while True:
                    await socket.send(json.dumps(await outgoing.get()))

        writing = asyncio.create_task(write())
        try:
            with contextlib.suppress(WebSocketException):
                async for frame in socket:
                    try:
                        self._receive(thread, json.loads(frame))
                    except (LookupError, TypeError, AttributeError, ValueError):
                        log.exception("skipped a message of unknown shape")
        finally:
            writing.cancel()
            self._thread, self._joined = None, False
            thread.rpc.lose(_GONE)
            self._poke()
            await socket.close()

    def _receive(self, thread: CodexThread, message: Json) -> None:
        method, params = message.get("method"), message.get("params") or {}
        if method == "turn/completed" and params["threadId"] == thread.id:
            if self._told.get(thread.id) == params["turn"]["id"]:
                return
            self._told[thread.id], self._starting = params["turn"]["id"], False
            files.write_atomic(self._told_path, json.dumps(self._told).encode())
        thread.rpc.receive(message)
        if method in ("thread/started", "thread/status/changed"):  # These reach a client that has joined nothing.
            self._poke()

    async def _follow(self, thread: CodexThread, prefix: str) -> None:
        """The TUI shows another thread, after /new or /resume."""
        loaded = (await thread.rpc.request("thread/loaded/list", {}))["data"]
        if self._turns.active and thread.id in loaded:
            return  # A turn goes on out of sight, so it is seen to its end first.
        if found := next((each for each in loaded if each.startswith(prefix)), None):
            left, joined = thread.id, self._joined
            thread.id, self._joined = found, False
            if left:
                self._turns.end(Finished(interrupted=True))
            if joined:
                await thread.rpc.request("thread/unsubscribe", {"threadId": left})

    async def _join(self, thread: CodexThread) -> None:
        try:
            await thread.resume(thread.id)
        except AgentError:
            if not self._starting:  # It has no turn, whatever the last daemon was about to send.
                self._turns.end(Finished(interrupted=True))
            return
        turn = await self._last_turn(thread)
        self._joined = True
        if turn and turn["status"] == "inProgress":
            return
        if turn and (turn.get("completedAt") or 0) >= int(self._session.created):
            self._receive(thread, {"method": "turn/completed", "params": {"threadId": thread.id, "turn": turn}})
        if not self._starting:
            self._turns.end(Finished(interrupted=True))

    async def _last_turn(self, thread: CodexThread) -> Json | None:
        with contextlib.suppress(Refused):
            turns = await thread.rpc.request("thread/turns/list", {"threadId": thread.id, "limit": 1})
            return next(iter(turns["data"]), None)
        return None


def _shown_thread(view: View) -> str:
    """The start of its id: the title cuts it short."""
    found = _THREAD_IN_TITLE.search(view.title)
    return found[0] if found else ""


def _gives_brief(hook: Json) -> bool:
    runs = hook.get("enabled") and hook.get("trustStatus") in ("trusted", "managed")
    return bool(runs and hook.get("eventName") == "sessionStart" and "handoff hook agent" in str(hook.get("command")))
