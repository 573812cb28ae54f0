"""Calls made as the app: its token, its pace and its retries.

The SDKs' clients keep a rejected token, fetch tokens on the event loop and open a connection for each call.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any, Self, TypeVar

from handoff import config
from handoff.lark import http, limits
from handoff.lark.errors import LarkError, RateLimited, Retryable, TokenRejected
from handoff.lark.settings import App

Result = TypeVar("Result")
# Lark hands out a new token only in the last 30 minutes of the old one.
_RENEW_EARLY = 600
_LONGEST_WAIT = 65
# httpx's work for each call grows with the calls under way, and a burst of them would hold up acknowledgements.
_CALLS_AT_ONCE = 10


class Api:
    """A `Retryable` error is raised after `attempts` tries, which begin `backoff` seconds apart."""

    def __init__(self, app: App, *, attempts: int = 4, backoff: float = 0.5, timeout: float = http.TIMEOUT) -> None:
        self.app = app
        self.secrets = (app.secret, *config.secret_values())
        self._attempts, self._backoff = attempts, backoff
        self._http = http.connect(app.base_url, timeout)
        self._pace = http.Pace()
        self._under_way = asyncio.Semaphore(_CALLS_AT_ONCE)
        self._token, self._token_until = "", 0.0
        self._token_lock = asyncio.Lock()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._http.aclose()

    async def call(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        pace: tuple[str, limits.Rate] | None = None,
        repeatable: bool = True,
        done_codes: tuple[int, ...] = (),
        **options: Any,
    ) -> dict[str, Any]:
        """The answer's `data`. After a lost reply, one of `done_codes` means that the first try worked."""
        options |= {} if body is None else http.json_body(body)
        tries = 0

        async def exchange(authorization: dict[str, str]) -> dict[str, Any]:
            nonlocal tries
            tries += 1
            if pace:
                await self._pace.wait(*pace)
            # An API is its method and its path without the ids.
            await self._pace.wait(" ".join([method, *filter(str.isalpha, path.split("/"))]), limits.PER_API)
            headers = {**options.get("headers", {}), **authorization}
            async with self._under_way:
                response = await self._http.request(method, self._url(path), **{**options, "headers": headers})
            try:
                answer = http.answer(response)
            except LarkError as error:
                if tries > 1 and error.code in done_codes:
                    return {}
                raise
            return answer.get("data") or answer

        return await self._retrying(exchange, repeatable)

    def _url(self, path: str) -> str:
        return f"{self.app.base_url}/open-apis/{path}"

    async def _retrying(self, exchange: Callable[[dict[str, str]], Awaitable[Result]], repeatable: bool) -> Result:
        attempt, replayed = 1, False
        while True:
            token = ""
            try:
                with http.reaching(self.app.base_url):
                    token = await self._current_token()
                    return await exchange({"Authorization": f"Bearer {token}"})
            except TokenRejected:
                if self._token == token:
                    self._token_until = 0
                if replayed:
                    raise
                replayed = True
            except Retryable as error:
                wait = error.wait if isinstance(error, RateLimited) else self._backoff * 2 ** (attempt - 1)
                may_have_worked = bool(token) and not isinstance(error, RateLimited)
                if attempt >= self._attempts or wait > _LONGEST_WAIT or (may_have_worked and not repeatable):
                    raise
                attempt += 1
                await asyncio.sleep(wait)

    async def _current_token(self) -> str:
        async with self._token_lock:
            # The wall clock, as the monotonic one stands still while a laptop sleeps.
            if time.time() >= self._token_until:
                credentials = http.json_body({"app_id": self.app.app_id, "app_secret": self.app.secret})
                url = self._url("auth/v3/tenant_access_token/internal")
                answer = http.answer(await self._http.post(url, **credentials))
                self._token = answer["tenant_access_token"]
                self._token_until = time.time() + answer["expire"] - _RENEW_EARLY
            return self._token
