"""Tokens, the bot's identity and the registration of an app by QR code."""

import secrets
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

from aiohttp import web

from tests.support.lark import APP_ID, APP_SECRET, BOT, OWNER
from tests.support.lark.messages import route
from tests.support.lark.state import need

TOKEN = "/open-apis/auth/v3/tenant_access_token/internal"


@dataclass
class Registration:
    """How the next QR flow goes: the errors that polls get first, then who scanned the code."""

    polls: list = field(default_factory=lambda: ["authorization_pending"])
    owner: str = OWNER
    brand: str = "feishu"


def check_token(tenant, header):
    need(header.startswith("Bearer "), 99991661, "Missing access token for authorization")
    _, expires = tenant.tokens.get(header.removeprefix("Bearer "), ("", 0))
    need(tenant.now() < expires, 99991663, "Invalid access token for authorization")


@route("POST", TOKEN)
def token(tenant, call):
    app_id, now = call.body.get("app_id"), tenant.now()
    need(app_id in tenant.apps, 10003, "invalid param", 200)
    need(tenant.apps[app_id] == call.body.get("app_secret"), 10015, "wrong app secret", 200)
    fresh = (token for token, (app, expires) in list(tenant.tokens.items()) if app == app_id and expires > now + 1800)
    token = next(fresh, f"t-{secrets.token_hex(20)}")
    _, expires = tenant.tokens.setdefault(token, (app_id, now + 7200))
    return web.json_response({"code": 0, "msg": "ok", "tenant_access_token": token, "expire": int(expires - now)})


@route("GET", "/open-apis/bot/v3/info")
def bot_info(tenant, call):
    return web.json_response({"code": 0, "msg": "ok", "bot": {"open_id": BOT, "app_name": "Bot", "activate_status": 2}})


@route("POST", "/oauth/v1/app/registration")
def register(tenant, call):
    form, flow = dict(parse_qsl(call.raw.decode())), tenant.registration
    if form["action"] == "init":
        return web.json_response({"supported_auth_methods": ["client_secret"]})
    if form["action"] == "begin":
        page = f"{tenant.url}/page/launcher?user_code=ABCD-1234"
        return web.json_response(
            {"device_code": "device", "verification_uri_complete": page, "interval": 0.05, "expires_in": 600}
        )
    if form.get("device_code") != "device" or flow.polls:
        return web.json_response({"error": flow.polls.pop(0) if flow.polls else "invalid_grant"}, status=400)
    user = {"open_id": flow.owner, "tenant_brand": flow.brand}
    return web.json_response({"client_id": APP_ID, "client_secret": APP_SECRET, "user_info": user})
