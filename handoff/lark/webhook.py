"""A group's custom bot. It takes cards and nothing else, and has no idempotency key."""

import base64
import hmac
import time

from handoff.lark import cards, http
from handoff.lark.settings import Webhook


async def post(webhook: Webhook, card: cards.Card, timeout: float = http.TIMEOUT) -> None:
    body = cards.payload(cards.masked(card, (webhook.url, webhook.secret)))
    if webhook.secret:
        # Signed at each attempt: Lark refuses a signature that is an hour old.
        timestamp = str(int(time.time()))
        signature = hmac.digest(f"{timestamp}\n{webhook.secret}".encode(), b"", "sha256")
        body |= {"timestamp": timestamp, "sign": base64.b64encode(signature).decode()}
    async with http.connect(webhook.url, timeout) as client:
        with http.reaching(webhook.url):
            http.answer(await client.post(webhook.url, **http.json_body(body)))
