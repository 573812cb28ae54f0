"""One HTTP exchange with Lark: the connection, the pace, and what the answer means."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx

from handoff import __version__
from handoff.lark import limits
from handoff.lark.errors import Retryable, refusal
from handoff.lark.settings import is_loopback

TIMEOUT = 10.0
# Lark counts a call when it arrives, and two calls can arrive closer together than they left.
_JITTER = 0.1


def proxy_for(url: str) -> str | None:
    """The user's HTTP proxy. A SOCKS proxy is passed over, as neither httpx nor websockets speaks it unaided."""
    if is_loopback(url) or proxy_bypass(urlsplit(url).hostname or ""):
        return None
    proxies = (getproxies().get(scheme) for scheme in ("https", "all"))
    urls = (proxy if "://" in proxy else f"http://{proxy}" for proxy in proxies if proxy)
    return next((url for url in urls if url.startswith("http")), None)


def connect(url: str, timeout: float = TIMEOUT) -> httpx.AsyncClient:
    transport = httpx.AsyncHTTPTransport(proxy=proxy_for(url))
    return httpx.AsyncClient(transport=transport, timeout=timeout, headers={"User-Agent": f"handoff/{__version__}"})


@contextmanager
def reaching(url: str) -> Iterator[None]:
    try:
        yield
    except httpx.HTTPError as error:
        # httpx's own message may hold the address, which for a webhook is the secret.
        host = urlsplit(url).netloc
        raise Retryable(f"{host} did not answer ({type(error).__name__}). Check the network or proxy.") from None


def json_body(body: object) -> dict[str, Any]:
    """Arguments for httpx. Half an emoji in an agent's output becomes `?`, where httpx would raise."""
    return {
        "content": limits.compact(body).encode(errors="replace"),
        "headers": {"Content-Type": "application/json; charset=utf-8"},
    }


def answer(response: httpx.Response) -> dict[str, Any]:
    """The body of a success. Only `code: 0` is one, whatever the HTTP status says."""
    try:
        body = response.json()
    except ValueError:
        body = None
    status = response.status_code
    wait = response.headers.get("x-ogw-ratelimit-reset") or response.headers.get("retry-after")
    if not isinstance(body, dict) or not isinstance(body.get("code"), int):
        if status == 429 or status >= 500:
            raise refusal(0, "", status, wait)
        # A captive portal or a proxy, which will pass.
        raise Retryable(f"the answer (HTTP {status}) is not Lark's. Check the address, the network and the proxy.")
    if body["code"] or not response.is_success:
        raise refusal(body["code"], str(body.get("msg") or ""), status, wait)
    return body


class Pace:
    """Keeps the calls for each key within a rate, first come first served."""

    def __init__(self) -> None:
        self._slots: dict[str, deque[float]] = {}
        self._swept = time.monotonic()

    async def wait(self, key: str, rate: limits.Rate) -> None:
        now = time.monotonic()
        if now - self._swept > 60:
            self._slots = {key: slots for key, slots in self._slots.items() if slots[-1] > now - 61}
            self._swept = now
        slots = self._slots.setdefault(key, deque(maxlen=max(calls for calls, _ in rate)))
        slot = max([now, *(slots[-calls] + seconds + _JITTER for calls, seconds in rate if len(slots) >= calls)])
        slots.append(slot)
        if slot > now:
            await asyncio.sleep(slot - now)
