"""Comments in cloud documents."""

from tests.support.lark import BOT
from tests.support.lark.messages import route
from tests.support.lark.state import need

COMMENTS = "/open-apis/drive/v1/files/{token}/comments"
PAGE = 20


def add_reply(tenant, token, comment_id, user, content, quote=""):
    """The thread and the new reply's id. Without a `quote`, a new thread is on the whole document."""
    comment_id = comment_id or tenant.new_id("comment")
    new = {"comment_id": comment_id, "user_id": user, "is_whole": not quote, "quote": quote, "replies": []}
    thread = tenant.comments.setdefault((token, comment_id), new)
    thread["replies"].append({"reply_id": tenant.new_id("reply"), "user_id": user, "content": content})
    return comment_id, thread["replies"][-1]["reply_id"]


@route("POST", f"{COMMENTS}/batch_query")
def batch_query(tenant, call, token):
    need(call.query.get("file_type"), 99992402, "file_type is required")
    tenant.limit("batch_query", 100, 60, 99991400, 429)
    threads = filter(None, (tenant.comments.get((token, each)) for each in call.body["comment_ids"]))
    items = []
    for thread in threads:
        page = _page(thread, 0)
        details = {key: value for key, value in thread.items() if key != "replies"}
        items.append({**details, "reply_list": {"replies": page.pop("items")}, **page})
    return {"items": items}


@route("GET", f"{COMMENTS}/{{comment_id}}/replies")
def replies(tenant, call, token, comment_id):
    return _page(_thread(tenant, call, token, comment_id), int(call.query.get("page_token", 0)))


@route("POST", f"{COMMENTS}/{{comment_id}}/replies")
def reply(tenant, call, token, comment_id):
    need(not _thread(tenant, call, token, comment_id)["is_whole"], 1069302, "the comment does not allow replies")
    return {"reply_id": add_reply(tenant, token, comment_id, BOT, call.body["content"])[1]}


@route("POST", COMMENTS)
def create(tenant, call, token):
    need(call.query.get("file_type"), 99992402, "file_type is required")
    return {"comment_id": add_reply(tenant, token, "", BOT, call.body["reply_list"]["replies"][0]["content"])[0]}


def _thread(tenant, call, token, comment_id):
    need(call.query.get("file_type"), 99992402, "file_type is required")
    need((token, comment_id) in tenant.comments, 1069307, "not exist")
    return tenant.comments[token, comment_id]


def _page(thread, start):
    end = start + PAGE
    return {"items": thread["replies"][start:end], "has_more": end < len(thread["replies"]), "page_token": str(end)}
