"""The socket: discovery, frames, acknowledgements and redelivery."""

import asyncio
import base64
import json
import random
import time
from dataclasses import dataclass, field

from aiohttp import WSMsgType, web
from lark_channel.ws.pb.pbbp2_pb2 import Frame

from tests.support.lark.card_rules import check_card
from tests.support.lark.messages import route
from tests.support.lark.state import Refusal, need

RETRY_SECONDS = (15, 300, 3600, 6 * 3600)
SERVICE = 33554678


@dataclass(eq=False)
class Delivery:
    """One event on its way to the app."""

    id: str
    envelope: dict
    parts: int = 1
    message_id: str = ""  # Of the message that it announces, or the card that was clicked.
    attempts: int = 0
    due: float = 0
    sent_at: float = 0
    codes: list = field(default_factory=list)  # Of each acknowledgement.
    latency: float | None = None  # Seconds from the last attempt to its acknowledgement.
    answer: dict | None = None
    error: int | None = None  # What whoever clicked would see.

    @property
    def acked(self):
        return 200 in self.codes

    @property
    def is_click(self):
        return self.envelope["header"]["event_type"] == "card.action.trigger"


@dataclass(eq=False)
class Socket:
    stream: web.WebSocketResponse
    transport: asyncio.Transport
    # "frozen" answers nothing, like a half-open connection. "forgotten" answers only the socket's own pings.
    state: str = "open"


@route("POST", "/callback/ws/endpoint")
def discover(tenant, call):
    need(tenant.apps.get(call.body.get("AppID"), 0) == call.body.get("AppSecret"), 1000040345, "invalid app", 200)
    ticket = tenant.new_id("ticket")
    tenant.gateway.tickets.add(ticket)
    url = f"{tenant.url.replace('http', 'ws')}/ws/v2?device_id=1&service_id={SERVICE}&ticket={ticket}"
    return {"URL": url, "ClientConfig": tenant.gateway.config}


class Gateway:
    def __init__(self, tenant):
        self.config = {"ReconnectCount": -1, "ReconnectInterval": 1, "ReconnectNonce": 1, "PingInterval": 90}
        self.most_sockets = 50
        self.tickets = set()
        self.sockets = []
        self.connections = 0
        self.pings = 0
        self.deliveries = {}
        self.waiting = {}
        self.wake = asyncio.Event()
        self._tenant = tenant

    def add(self, delivery):
        delivery.due = 0
        self.deliveries[delivery.id] = self.waiting[delivery.id] = delivery
        self.wake.set()

    async def pump(self):
        """Each event goes to one socket, at random. With none, events wait and clicks fail."""
        while True:
            self.wake.clear()
            for delivery in list(self.waiting.values()):
                if self.sockets and delivery.due <= self._tenant.now():
                    await self._send(delivery, random.choice(self.sockets))
                elif delivery.is_click:
                    delivery.error = 200340
                if delivery.is_click or delivery.attempts > len(RETRY_SECONDS):
                    self.waiting.pop(delivery.id, None)
            timer = asyncio.get_running_loop().call_later(0.1, self.wake.set)
            await self.wake.wait()
            timer.cancel()

    async def serve(self, request):
        refusal = {"handshake-status": "514", "handshake-msg": "auth failed", "handshake-autherrcode": "1000040345"}
        if request.query.get("ticket") not in self.tickets:
            return web.Response(status=400, headers=refusal)
        if len(self.sockets) >= self.most_sockets:
            return web.Response(status=400, headers={**refusal, "handshake-autherrcode": "1000040350"})
        socket = Socket(web.WebSocketResponse(autoping=False, compress=False), request.transport)
        await socket.stream.prepare(request)
        self.sockets.append(socket)
        self.connections += 1
        self.wake.set()
        try:
            async for message in socket.stream:
                if message.type == WSMsgType.PING and socket.state != "frozen":
                    await socket.stream.pong(message.data)
                elif message.type == WSMsgType.BINARY and socket.state == "open":
                    await self._receive(socket, Frame.FromString(message.data))
        except ConnectionError:
            pass
        finally:
            self.sockets.remove(socket)
        return socket.stream

    async def _send(self, delivery, socket):
        wait = RETRY_SECONDS[min(delivery.attempts, len(RETRY_SECONDS) - 1)]
        delivery.attempts += 1
        delivery.due, delivery.sent_at = self._tenant.now() + wait, time.monotonic()
        if not delivery.is_click:
            # A repeat is a new event about the same message.
            delivery.envelope["header"]["event_id"] = self._tenant.new_id("event")
        payload = json.dumps(delivery.envelope, ensure_ascii=False).encode()
        step = -(-len(payload) // delivery.parts)
        for index in reversed(range(delivery.parts if socket.state == "open" else 0)):
            frame = Frame(SeqID=0, LogID=0, service=SERVICE, method=1, payload=payload[index * step :][:step])
            headers = {"type": "event", "message_id": delivery.id, "trace_id": "t", "sum": delivery.parts, "seq": index}
            for key, value in headers.items():
                frame.headers.add(key=key, value=str(value))
            try:
                await socket.stream.send_bytes(frame.SerializeToString())
            except ConnectionError:
                return

    async def _receive(self, socket, frame):
        headers = {header.key: header.value for header in frame.headers}
        if frame.service != SERVICE:
            return
        if frame.method == 0:
            self.pings += 1
            pong = Frame(SeqID=0, LogID=0, service=SERVICE, method=0, payload=json.dumps(self.config).encode())
            pong.headers.add(key="type", value="pong")
            await socket.stream.send_bytes(pong.SerializeToString())
            return
        delivery, ack = self.deliveries[headers["message_id"]], json.loads(frame.payload)
        delivery.latency = time.monotonic() - delivery.sent_at
        if ack["code"] == 200 and delivery.latency <= self._tenant.ack_seconds:
            self.waiting.pop(delivery.id, None)
        if delivery.is_click:
            self._answer_click(delivery, ack)
        delivery.codes.append(ack["code"])

    def _answer_click(self, delivery, ack):
        delivery.answer = json.loads(base64.b64decode(ack["data"])) if ack.get("data") else {}
        message, card = self._tenant.messages[delivery.message_id], delivery.answer.get("card")
        try:
            need(ack["code"] == 200, 200671, "the callback failed")
            need(delivery.latency <= self._tenant.ack_seconds, 200341, "too late")
            if card:
                need(card.get("type") == "raw" and card["data"].get("schema") == "2.0", 200830, "not a 2.0 card")
                need(len(json.dumps(card, ensure_ascii=False).encode()) <= 30_000, 200860, "too large")
                check_card(card["data"], self._tenant.files)
                if not message.content.get("config", {}).get("streaming_mode"):
                    message.change(card["data"])
        except Refusal as refusal:
            delivery.error = refusal.code
