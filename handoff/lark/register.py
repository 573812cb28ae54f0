"""Creating or choosing an app by QR code. The only user of lark-oapi, which takes seconds to import."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

import httpx

from handoff.errors import HandoffError
from handoff.lark import events, settings

SCOPES = (
    "im:message:send_as_bot",
    "im:message.p2p_msg:readonly",
    "im:message.group_at_msg:readonly",
    "im:message:readonly",
    "im:resource",
    "im:chat",
    "docs:document.comment:read",
    "docs:document.comment:create",
)
EVENTS = (events.MESSAGE, events.COMMENT)
CALLBACKS = (events.CLICK,)
_REFUSALS = {"access_denied": "the request was declined in Lark", "expired_token": "the QR code expired"}


@dataclass(frozen=True)
class Registered:
    app_id: str
    secret: str = field(repr=False)
    domain: str
    owner: str


def by_qr_code(domain: str, show: Callable[[str], None]) -> Registered:
    """`show` is given the address to scan. A Lark account that scans a Feishu code gets a Lark app."""
    # It takes an event loop as it loads, so it must load before ours runs.
    from lark_oapi.scene.registration import RegisterAppError, aregister_app

    is_brand = domain in settings.BRANDS
    flow = aregister_app(
        lambda code: show(code["url"]),
        source="handoff",
        domain=settings.base_url(domain, "accounts"),
        lark_domain=settings.base_url("lark" if is_brand else domain, "accounts"),
        addons={
            "scopes": {"tenant": list(SCOPES)},
            "events": {"items": {"tenant": list(EVENTS)}},
            "callbacks": {"items": list(CALLBACKS)},
        },
    )
    try:
        result = asyncio.run(flow)
    except RegisterAppError as error:
        cause = _REFUSALS.get(error.code, f"Lark refused the registration ({error.code})")
        raise HandoffError(f"{cause}, so nothing was stored. Run `handoff lark init` again.") from None
    except (httpx.HTTPError, ValueError, KeyError) as error:
        raise HandoffError(f"Lark did not answer ({type(error).__name__}). Check the network or proxy.") from None
    user = result.get("user_info") or {}
    brand = user.get("tenant_brand")
    found = brand if is_brand and brand in settings.BRANDS else domain
    return Registered(result["client_id"], result["client_secret"], found, user.get("open_id", ""))
