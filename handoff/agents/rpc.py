"""JSON-RPC over any transport: give it a function that writes a message, and feed it each message that arrives."""

import asyncio
import itertools
from collections.abc import Callable
from typing import Any

from handoff.agents.driver import AgentError

Json = dict[str, Any]
METHOD_NOT_FOUND = -32601


class Refused(AgentError):
    """The agent answered a request with an error."""

    def __init__(self, error: Json) -> None:
        data = error.get("data")
        details = data.get("details") if isinstance(data, dict) else data
        super().__init__(": ".join(str(part) for part in (error.get("message"), details) if part))
        self.code = error.get("code")


class Disconnected(AgentError):
    """The connection ended before the answer came. The request may have been carried out."""


class Rpc:
    """`on_call(method, params, id)` gets the agent's requests, and its notifications with the id None."""

    def __init__(self, write: Callable[[Json], None], on_call: Callable[[str, Json, Any], None]) -> None:
        self._write, self._on_call = write, on_call
        self._ids = itertools.count(1)
        self._waiting: dict[int, Callable[[Json | AgentError], None]] = {}
        self._lost: str | None = None

    def call(self, method: str, params: Json, then: Callable[[Json | AgentError], None]) -> None:
        """`then` gets the result or the error, in order with the messages around it."""
        if self._lost is not None:
            raise AgentError(self._lost)
        number = next(self._ids)
        self._waiting[number] = then
        self._send(id=number, method=method, params=params)

    async def request(self, method: str, params: Json) -> Json:
        answer: asyncio.Future[Json | AgentError] = asyncio.get_running_loop().create_future()
        self.call(method, params, lambda result: None if answer.done() else answer.set_result(result))
        if isinstance(result := await answer, AgentError):
            raise result
        return result

    def notify(self, method: str, params: Json) -> None:
        self._send(method=method, params=params)

    def respond(self, request_id: Any, result: Json) -> None:
        self._send(id=request_id, result=result)

    def refuse(self, request_id: Any) -> None:
        self._send(id=request_id, error={"code": METHOD_NOT_FOUND, "message": "handoff does not support this request"})

    def receive(self, message: Json) -> None:
        if "method" in message:
            self._on_call(message["method"], message.get("params") or {}, message.get("id"))
        elif then := self._waiting.pop(message.get("id", 0), None):
            then(Refused(message["error"]) if message.get("error") else message.get("result") or {})

    def lose(self, cause: str) -> None:
        """The transport has closed."""
        self._lost = cause
        while self._waiting:
            self._waiting.popitem()[1](Disconnected(cause))

    def _send(self, **message: Any) -> None:
        if self._lost is None:
            self._write({"jsonrpc": "2.0", **message})
