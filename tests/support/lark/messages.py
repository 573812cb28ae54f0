"""The messaging API: send, reply, patch, fetch, files, chats and the custom bot's webhook."""

import base64
import hashlib
import hmac
import json
import re

from aiohttp import web

from tests.support.lark import APP_ID, BOT
from tests.support.lark.card_rules import check_card, check_sent_card
from tests.support.lark.state import Chat, Refusal, need, shown_text

IM = "/open-apis/im/v1"
DAY = 24 * 3600
routes = []


def route(method, path):
    """A handler takes the tenant, the `Call`, and the path's ids. It returns the answer's `data`."""

    def register(handler):
        routes.append((method, path, handler))
        return handler

    return register


def parsed(text, code=230001):
    try:
        return json.loads(text)
    except (TypeError, ValueError):
        raise Refusal(code, "content is not a string in json format") from None


@route("POST", f"{IM}/messages")
def send(tenant, call):
    to, kind = call.body.get("receive_id", ""), call.query.get("receive_id_type")
    need((kind, to[:3]) in (("chat_id", "oc_"), ("open_id", "ou_")), 230001, "invalid receive_id")
    return _post(tenant, call, tenant.private_chat(to) if kind == "open_id" else tenant.chats.get(to))


@route("POST", f"{IM}/messages/{{message_id}}/reply")
def reply(tenant, call, message_id):
    parent = _message(tenant, message_id)
    return _post(tenant, call, tenant.chats[parent.chat_id], parent)


@route("PATCH", f"{IM}/messages/{{message_id}}")
def patch(tenant, call, message_id):
    message = _message(tenant, message_id)
    need(message.sender == BOT and message.kind == "interactive", 230001, "this message is not the bot's card")
    need(tenant.now() - message.created < 14 * DAY, 230031, "message can only be modified within 14 days")
    need(len(call.raw) <= 30_000, 230025, "the length of the message content reaches its limit")
    card = parsed(call.body.get("content"))
    check_sent_card(card, tenant.files)
    _audit(card)
    tenant.limit(message_id, 5, 1, 230020)
    # While it handles a click, Lark puts the card back as it was, and reports no error.
    if call.at - message.clicked_at > 0.5:
        message.change(card)
    return {}


@route("GET", f"{IM}/messages/{{message_id}}")
def fetch(tenant, call, message_id):
    need(message_id in tenant.messages, 230001, "invalid message_id")
    return {"items": [_as_item(tenant.messages[message_id])]}


@route("POST", f"{IM}/files")
def upload_file(tenant, call, form):
    need(form.get("file_type") and form.get("file_name"), 234001, "invalid request param")
    return {"file_key": _keep(tenant, "file", form["file_name"], form["file"], 30)}


@route("POST", f"{IM}/images")
def upload_image(tenant, call, form):
    return {"image_key": _keep(tenant, "img", "", form["image"], 10)}


@route("GET", f"{IM}/messages/{{message_id}}/resources/{{key}}")
def download(tenant, call, message_id, key):
    need(f'"{key}"' in json.dumps(_message(tenant, message_id).content), 234003, "file not in message")
    is_image = key.startswith("img")
    need(call.query.get("type") == ("image" if is_image else "file"), 234001, "invalid request param")
    data = tenant.files[key][1]
    need(len(data) <= 100 << 20, 234037, "downloaded file size exceeds limit")
    headers = {"Content-Disposition": f'attachment; filename="{key}"'}
    return web.Response(
        body=data, content_type="image/png" if is_image else "application/octet-stream", headers=headers
    )


@route("POST", f"{IM}/chats")
def create_chat(tenant, call):
    key, body = ("chat", call.query.get("uuid")), call.body
    used, chat = tenant.keys.get(key, (0, None))
    if not key[1] or tenant.now() - used > 10 * 3600:
        topics, owner = body.get("group_message_type") == "thread", body.get("owner_id", BOT)
        chat = Chat(tenant.new_id("oc"), False, body.get("name", ""), body.get("user_id_list", []), owner, topics)
        tenant.chats[chat.id] = chat
        tenant.keys[key] = tenant.now(), chat
    return {"chat_id": chat.id, "name": chat.name}


@route("GET", f"{IM}/chats/{{chat_id}}")
def get_chat(tenant, call, chat_id):
    chat = _reachable(tenant.chats.get(chat_id))
    return {"name": chat.name, "chat_mode": "p2p" if chat.private else "topic" if chat.topics else "group"}


@route("PUT", f"{IM}/chats/{{chat_id}}")
def rename_chat(tenant, call, chat_id):
    _reachable(tenant.chats.get(chat_id)).name = call.body["name"]
    return {}


@route("DELETE", f"{IM}/chats/{{chat_id}}")
def delete_chat(tenant, call, chat_id):
    chat = _reachable(tenant.chats.get(chat_id))
    need(chat.owner == BOT, 232017, "no permission to disband the chat")
    chat.disbanded = True
    return {}


@route("POST", "/open-apis/bot/v2/hook/{hook_id}")
def webhook(tenant, call, hook_id):
    """Its refusals come as HTTP 200."""
    need(hook_id in tenant.webhooks, 19001, "param invalid: incoming webhook access token invalid", 200)
    need(len(call.raw) <= 20_000, 9499, "Bad Request", 200)
    body = call.body
    if secret := tenant.webhooks[hook_id]:
        timestamp = str(body.get("timestamp", "0"))
        sign = base64.b64encode(hmac.new(f"{timestamp}\n{secret}".encode(), digestmod=hashlib.sha256).digest())
        in_time = timestamp.isdigit() and abs(tenant.now() - int(timestamp)) < 3600
        message = "sign match fail or timestamp is not within one hour from current time"
        need(in_time and body.get("sign") == sign.decode(), 19021, message, 200)
    kind = body.get("msg_type")
    content = body.get("card" if kind == "interactive" else "content")
    need(kind in ("interactive", "text") and isinstance(content, dict), 9499, "Bad Request", 200)
    if kind == "interactive":
        try:
            check_card(content, ())
        except Refusal as refusal:
            raise Refusal(11246, f"ErrCode: {refusal.code}; ErrMsg: {refusal.message}", 200) from None
    tenant.limit(hook_id, 5, 1, 11232, 200)
    tenant.limit(hook_id, 100, 60, 11232, 200)
    tenant.add_message(Chat(hook_id), "webhook", kind, content)
    return {}


def _post(tenant, call, chat, parent=None):
    body = call.body
    kind, uuid = body.get("msg_type"), body.get("uuid") or ""
    _reachable(chat)
    need(kind in ("text", "post", "interactive", "file", "image") and len(uuid) <= 50, 230001, "invalid param")
    most = 150_000 if kind == "text" else 30_000
    need(len(call.raw) <= most, 230025, "the length of the message content reaches its limit")
    used, earlier = tenant.keys.get(uuid, (0, None))
    if uuid and tenant.now() - used < 3600:
        return _as_item(earlier)
    content, entity, card_id = parsed(body.get("content")), None, ""
    if kind == "interactive" and content.get("type") == "card":
        card_id = content["data"]["card_id"]
        entity = tenant.entities.get(card_id)
        need(entity and not entity.message, 230099, "ErrCode: 11310; ErrMsg: card id is invalid or was sent")
        content = entity.card
    elif kind == "interactive":
        check_sent_card(content, tenant.files)
    elif kind == "text":
        need(content.get("text"), 230001, "text is empty")
        need(not re.search(r'<at\s+user_id="?all', content["text"]), 230001, "mention-all is off in this chat")
    elif kind != "post":
        need(content.get(f"{kind}_key") in tenant.files, 230001, "invalid key")
    _audit(content)
    tenant.limit(chat.id, 5, 1, 230020)
    message = tenant.add_message(
        chat, BOT, kind, content, parent, body.get("reply_in_thread"), uuid=uuid, card_id=card_id
    )
    if entity:
        entity.message = message
    tenant.keys[uuid] = tenant.now(), message
    return _as_item(message)


def _audit(content):
    if "@" in (text := shown_text(content)):
        found = re.search(r"\w@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}", text)
        need(not found, 230028, "The messages do NOT pass the audit, ext=contain sensitive data: EMAIL_ADDRESS")


def _reachable(chat):
    need(chat, 230002, "the bot can not be outside the group")
    need(not chat.disbanded, 232009, "the chat has been dissolved")
    return chat


def _message(tenant, message_id):
    need(message_id in tenant.messages, 230001, "invalid message_id")
    need(not tenant.messages[message_id].recalled, 230011, "the message is recalled")
    return tenant.messages[message_id]


def _keep(tenant, prefix, name, data, megabytes):
    need(data, 234010, "the size of a file can not be 0")
    need(len(data) <= megabytes << 20, 234006, "the file size exceed the max value")
    key = tenant.new_id(prefix)
    tenant.files[key] = name, data
    return key


def _as_item(message):
    is_bot = message.sender == BOT
    return {
        "message_id": message.id,
        "chat_id": message.chat_id,
        "msg_type": message.kind,
        "create_time": str(int(message.created * 1000)),
        "deleted": message.recalled,
        "sender": {"id": APP_ID if is_bot else message.sender, "sender_type": "app" if is_bot else "user"},
        "body": {"content": "This message was recalled" if message.recalled else json.dumps(message.content)},
        "mentions": [{**each, "id": each["id"]["open_id"], "id_type": "open_id"} for each in message.mentions],
        **{name: value for name in ("parent_id", "root_id", "thread_id") if (value := getattr(message, name))},
    }
