"""The emulator's server, on a thread of its own, and the faults that a test can inject."""

import asyncio
import inspect
import re
import socket
import threading
import time
import uuid
from dataclasses import dataclass

from aiohttp import web

from handoff.lark import settings
from tests.support.lark import APP_ID, APP_SECRET, OWNER, accounts, cardkit, comments, messages  # noqa: F401  (routes)
from tests.support.lark.gateway import Gateway
from tests.support.lark.people import People
from tests.support.lark.state import Call, Refusal, Tenant

_OPEN = re.compile(r"/auth/|/hook/|^/callback/|^/oauth/")
_STATUS = {99991400: 429, 99991403: 429, 11232: 200}


@dataclass
class Fault:
    what: int | str
    path: str
    times: float
    status: int | None


class Lark(Tenant, People):
    """Act with `say`, `share`, `click` and `comment`. Look with `sent`, `calls` and `comment_answers`."""

    def __init__(self):
        super().__init__()
        self.registration = accounts.Registration()
        # Lark's is 3. A test on a loaded machine cannot promise that, so one that is about it sets it.
        self.ack_seconds = 60
        self.gateway = Gateway(self)
        self._faults = []
        self._down = False
        self._healed = asyncio.Event()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.app = settings.App(APP_ID, APP_SECRET, self.url, OWNER)

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(ready)), daemon=True)
        self._thread.start()
        ready.wait()
        return self

    def __exit__(self, *_):
        self.heal()
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    def configure(self, owner=OWNER):
        """Store the app in the test's HOME, as `handoff lark init` would."""
        settings.store_app(APP_ID, APP_SECRET, self.url, owner)
        return self

    def add_webhook(self, secret=""):
        """A custom bot's address. Its cards are in `sent(chat_id)`, under the address's last part."""
        hook_id = str(uuid.uuid4())
        self.webhooks[hook_id] = secret
        return f"{self.url}/open-apis/bot/v2/hook/{hook_id}"

    def fail(self, what, path="/messages|/hook/", times=1, status=None):
        """Spoil the next calls whose "METHOD /path" matches the pattern. `times=None` lasts until `heal`.

        `what` is one of Lark's codes, "html" (a gateway's 502), "drop" (the connection, before any effect),
        "lose" (the reply, after the effect), "hang" (until `heal`, with no effect) or "hold" (until `heal`).
        """
        self._faults.append(Fault(what, path, float("inf") if times is None else times, status))

    def go_down(self):
        """Every connection is reset until `heal`."""
        self._down = True
        self.drop_sockets()

    def heal(self):
        def release():
            self._faults, self._down = [], False
            self._healed.set()
            self._healed = asyncio.Event()

        self.in_loop(release)

    def revoke_tokens(self):
        self.in_loop(self.tokens.clear)

    @property
    def connected(self):
        return any(each.state == "open" for each in self.gateway.sockets)

    def drop_sockets(self):
        self.in_loop(lambda: [each.transport.abort() for each in self.gateway.sockets])

    def silence_sockets(self, state="frozen"):
        """The sockets stay open and carry nothing. "forgotten" ones still answer the socket's own pings."""
        for each in list(self.gateway.sockets):
            each.state = state

    def redeliver(self, *deliveries):
        """Send these again, acknowledged or not. With none given, all that are unacknowledged, without the wait."""

        def again():
            for delivery in deliveries or list(self.gateway.waiting.values()):
                delivery.attempts = 0
                self.gateway.add(delivery)

        self.in_loop(again)

    def api_calls(self, pattern=""):
        """The calls that count against a tenant's quota, whose "METHOD /path" matches."""
        counted = (call for call in list(self.calls) if not _OPEN.search(call.path))
        return [call for call in counted if re.search(pattern, f"{call.method} {call.path}")]

    def in_loop(self, function, *arguments):
        async def call():
            return function(*arguments)

        return asyncio.run_coroutine_threadsafe(call(), self._loop).result()

    async def _serve(self, ready):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        app = web.Application(client_max_size=64 << 20)
        for method, path, handler in messages.routes:
            app.router.add_route(method, path, self._endpoint(handler, path))
        app.router.add_get("/ws/v2", self.gateway.serve)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        await web.SockSite(runner, self._listener).start()
        pump = asyncio.create_task(self.gateway.pump())
        ready.set()
        await self._stop.wait()
        pump.cancel()
        for each in self.gateway.sockets:
            each.transport.abort()
        await runner.cleanup()

    def _endpoint(self, handler, pattern):
        takes_form = "form" in inspect.signature(handler).parameters

        async def endpoint(request):
            arguments = dict(request.match_info)
            try:
                if takes_form:
                    fields = (await request.post()).items()
                    arguments["form"] = {
                        key: item if isinstance(item, str) else item.file.read() for key, item in fields
                    }
                raw = b"" if takes_form else await request.read()
            except ConnectionError:
                return web.Response()
            call = Call(request.method, request.path, dict(request.query), raw, time.monotonic())
            self.calls.append(call)
            fault = self._fault_for(call)
            what = "drop" if self._down else fault and fault.what
            if what in ("hang", "hold"):
                await self._healed.wait()
            if what == "html":
                return web.Response(status=502, text="<html>502 Bad Gateway</html>", content_type="text/html")
            response = web.Response()
            if what not in ("drop", "hang"):
                response = self._answer(request, call, fault, lambda: handler(self, call, **arguments), pattern)
            if what in ("drop", "hang", "lose") and request.transport:
                request.transport.abort()
            return response

        return endpoint

    def _fault_for(self, call):
        for fault in self._faults:
            if fault.times > 0 and re.search(fault.path, f"{call.method} {call.path}"):
                fault.times -= 1
                return fault
        return None

    def _answer(self, request, call, fault, handle, pattern):
        try:
            if fault and isinstance(fault.what, int):
                status = fault.status or _STATUS.get(fault.what, 200 if _OPEN.search(call.path) else 400)
                raise Refusal(fault.what, "injected", status, {"x-ogw-ratelimit-reset": "1"} if status == 429 else {})
            if not _OPEN.search(call.path):
                accounts.check_token(self, request.headers.get("Authorization", ""))
                self.limit((call.method, pattern), 50, 1, 99991400, 429)
                self.limit((call.method, pattern), 1000, 60, 99991400, 429)
            try:
                data = handle()
            except (ValueError, KeyError, AttributeError, TypeError) as error:
                raise Refusal(9499, f"Bad Request: {error!r}") from error
        except Refusal as refusal:
            call.code = refusal.code
            body = {"code": refusal.code, "msg": refusal.message}
            return web.json_response(body, status=refusal.status, headers=refusal.headers)
        call.code = 0
        return data if isinstance(data, web.Response) else web.json_response({"code": 0, "msg": "ok", "data": data})
