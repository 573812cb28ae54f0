"""The daemon's end of the socket."""

import asyncio
import contextlib
import inspect
import json
import logging
import os
from collections.abc import Callable
from typing import Any

import msgspec

from handoff import control
from handoff.errors import HandoffError

log = logging.getLogger(__name__)

Methods = dict[str, Callable[..., Any]]
MAX_REQUEST_BYTES = 64 * 1024 * 1024


class Server:
    """A method that has a `hangup` parameter is given a future, which is done once its caller has gone."""

    def __init__(self, methods: Methods) -> None:
        self._methods = methods
        self._calls: set[asyncio.Task[None]] = set()

    async def start(self) -> None:
        self._server = await asyncio.start_unix_server(self._accept, control.socket_path(), limit=MAX_REQUEST_BYTES)
        os.chmod(control.socket_path(), 0o600)

    async def close(self) -> None:
        self._server.close()
        for call in self._calls:
            call.cancel()
        await asyncio.gather(*self._calls, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        call = asyncio.create_task(self._serve(reader, writer))
        self._calls.add(call)
        call.add_done_callback(self._calls.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            answer: dict[str, object]
            try:
                answer = {"result": msgspec.to_builtins(await self._call(reader))}
            except HandoffError as error:
                answer = {"error": str(error), "exit_code": error.exit_code}
            except Exception as error:
                log.exception("request failed")
                cause = f"unexpected {type(error).__name__} in the daemon. See `handoff daemon logs`."
                answer = {"error": cause, "exit_code": 1}
            writer.write(json.dumps(answer).encode() + b"\n")
            await writer.drain()

    async def _call(self, reader: asyncio.StreamReader) -> object:
        hangup: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        try:
            request = json.loads(await reader.readline())
            method = self._methods[request["method"]]
            signature = inspect.signature(method)
            extra = {"hangup": hangup} if "hangup" in signature.parameters else {}
            arguments = signature.bind(**request["params"], **extra)
        except (ValueError, LookupError, TypeError, RecursionError):
            raise HandoffError("the daemon does not understand this request. Run `handoff daemon restart`.") from None
        listening = asyncio.create_task(_listen(reader, hangup))
        try:
            result = method(*arguments.args, **arguments.kwargs)
            return await result if inspect.isawaitable(result) else result
        finally:
            listening.cancel()


async def _listen(reader: asyncio.StreamReader, hangup: asyncio.Future[None]) -> None:
    with contextlib.suppress(ConnectionError):
        while await reader.read(4096):
            pass
    hangup.set_result(None)
