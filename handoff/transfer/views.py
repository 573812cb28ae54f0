"""A transfer as the CLI, the MCP tools and the report show it, with what to do next."""

from datetime import datetime
from typing import Any

from handoff.transfer.records import Task, Transfer

View = dict[str, Any]

_NEXT = {
    "prepared": "Nothing has been sent yet. Check again.",
    "sending": "It is being sent. Check again.",
    "pending": "No answer yet. Check again, and do not send it again.",
    "accepted": "The recipient has the task, so stop working on it. Accepted is not completed.",
    "declined": "The task stays with you. Send it elsewhere, or close this transfer to ask the same recipient again.",
    "needs-info": "Answer the recipient's questions with a supplement.",
    "unconfirmed": "Nobody has taken the task. Ask again with a supplement, or close this transfer.",
    "failed": "It did not arrive. It is safe to send it again.",
    "unknown": "It may have arrived, so it is never sent again. Check later, or look at the conversation.",
    "closed": "Closing cancels nothing that the recipient is doing.",
}
_PROCEED = {
    "due": "It is told to begin once the source has stopped.",
    "sending": "It is being told to begin.",
    "sent": "It has been told to begin.",
    "failed": "Open its conversation and tell it to begin.",
    "unknown": "Open its conversation to see whether it has begun.",
}


def of(transfer: Transfer) -> View:
    return {
        "id": transfer.id,
        "task": transfer.task,
        "state": transfer.state,
        "time": datetime.fromtimestamp(transfer.created).astimezone().isoformat(timespec="seconds"),
        "goal": transfer.goal,
        "repository": transfer.root,
        "source": str(transfer.source),
        "recipient": str(transfer.recipient),
        "session": transfer.recipient.session,
        "conversation": transfer.recipient.conversation,
        "channel": transfer.channel,
        "account": transfer.account or "unverified",
        "receipt": transfer.receipt,
        "receipt_kind": transfer.receipt_kind,
        "detail": transfer.detail,
        "proceed": transfer.proceed,
        "next": _next(transfer),
    }


def of_task(task: Task) -> View:
    about = {"goal": task.context.goal, "repository": task.root, "source": str(task.source)}
    return {"task": task.id, "state": "prepared", **about, "next": "Nothing has been sent. Send it to a target."}


def _next(transfer: Transfer) -> str:
    if transfer.state == "pending" and transfer.channel == "inbox":
        return "It waits in the inbox. Ask the recipient to call handoff_inbox, or to run `handoff transfer inbox`."
    more = _PROCEED.get(transfer.proceed, "") if transfer.state == "accepted" else ""
    if transfer.state == "accepted" and transfer.acknowledge_only:
        more = "It was asked only to acknowledge, and waits to be told to begin."
    return f"{_NEXT[transfer.state]} {more}".strip()
