"""Transfer for the CLI and the MCP server. The inbox needs only the database; whatever reaches an agent, the daemon."""

import contextlib
import time
import unicodedata

import msgspec

from handoff import control
from handoff.errors import HandoffError
from handoff.transfer import ledger, packet, steps, targets, views
from handoff.transfer.records import AWAITED, Channel, Context, Decision, Party, Transfer
from handoff.transfer.views import View

_POLL_SECONDS = 0.05
_HISTORY_LAG_SECONDS = 2
_DECISIONS: dict[Decision, tuple[str, ...]] = {
    "accepted": ("accept", "接受"),
    "declined": ("decline", "拒绝"),
    "needs-info": ("needs_info", "needs info", "需要信息"),
}


def prepare(folder: str, source: Party, context: Context) -> View:
    """Store the task. If it has been sent before, its latest transfer comes along."""
    task = packet.new_task(folder, source, context)
    size = len(packet.build(task, ledger.next_id(task.id), "session").encode())
    ledger.save_task(task)
    earlier = ledger.find(task.id)
    return views.of_task(task) | {"packet_bytes": size} | ({"latest_transfer": views.of(earlier)} if earlier else {})


def preview(name: str, target: str = "", acknowledge_only: bool = False) -> str:
    """What was sent, or else what sending now would send."""
    sent = ledger.find(name)
    if sent and (sent.id == name.strip().lower() or sent.state not in ("declined", "failed", "closed")):
        return "\n".join([sent.packet, *sent.supplements])
    task = ledger.task(name)
    channel: Channel = "inbox" if targets.inbox_party(target) else "session"
    return packet.build(task, ledger.next_id(task.id), channel, acknowledge_only)


def connect(target: str) -> View:
    """Start the daemon, and ask the backend who it is signed in as. No model is called."""
    if party := targets.inbox_party(target):
        return {"target": party.agent, "channel": "inbox", "account": "unverified"}
    return _ask("connect", target=target)


def route(task_id: str, target: str, new: bool = False) -> View:
    if party := targets.inbox_party(target):
        return {"task": ledger.task(task_id).id, "channel": "inbox", "recipient": str(party), "plan": "leave it there"}
    return _ask("route", task_id=task_id, target=target, new=new)


def send(task_id: str, target: str, new: bool = False, acknowledge_only: bool = False, trust: bool = False) -> View:
    """`repeat` is true if the task had been sent there before this call, which then sent nothing."""
    task = ledger.task(task_id)
    before = {earlier.id for earlier in ledger.of_task(task.id)}
    if party := targets.inbox_party(target):
        view = views.of(_announced(steps.post(task, target, party, acknowledge_only)))
    else:
        view = _ask("send", task_id=task.id, target=target, new=new, acknowledge_only=acknowledge_only, trust=trust)
    return view | {"repeat": view["id"] in before}


def check(name: str) -> View:
    if ledger.find(name) is None and name.strip().lower().startswith("task-"):
        return views.of_task(ledger.task(name))
    transfer = ledger.get(name)
    if transfer.channel == "inbox":
        return views.of(steps.log_receipt(transfer))
    if transfer.outstanding or control.status():
        return _ask("check", name=transfer.id)
    return views.of(transfer)


def wait(view: View, seconds: float) -> View:
    """Until there is an answer, the recipient waits for a person, or the time is up."""
    started = time.monotonic()
    while view["state"] in AWAITED and not view.get("prompts"):
        waited = time.monotonic() - started
        if view["state"] == "unknown":  # An agent writes its history a moment late.
            seconds = min(seconds, waited + _HISTORY_LAG_SECONDS)
        if waited >= seconds:
            break
        time.sleep(min(1, _POLL_SECONDS + waited / 20))
        with contextlib.suppress(control.NoAnswer, control.NotRunning, ledger.Overtaken):  # It may be restarting.
            view |= {"prompts": [], **check(view["id"])}
    return view


def supplement(name: str, text: str) -> View:
    transfer = ledger.get(name)
    if transfer.channel == "inbox":
        return views.of(_announced(steps.post_supplement(transfer, text)))
    return _ask("supplement", name=transfer.id, text=text)


def reply(name: str, caller: Party, said: str, words: str = "") -> View:
    said = unicodedata.normalize("NFKC", said).strip().lower()
    decision = next((each for each, spellings in _DECISIONS.items() if said in (each, *spellings)), None)
    if decision is None:
        raise HandoffError(f"{said!r} is no decision. Give accept, decline or needs-info.")
    if decision == "needs-info" and not words.strip():
        raise HandoffError("needs-info needs your questions. Give them as the message.")
    transfer = ledger.get(name)
    if transfer.id != name.strip().lower():
        raise HandoffError(f"{name} is a task. Answer with the id in the packet, {transfer.id}.")
    if transfer.channel == "inbox":
        view = views.of(_announced(steps.reply_from_inbox(transfer, caller, decision, words)))
    else:
        view = _ask("reply", name=transfer.id, caller=msgspec.to_builtins(caller), decision=decision, words=words)
    return view | {"next": _after_reply(transfer, decision)}


def close(name: str) -> View:
    transfer = ledger.get(name)
    if transfer.channel == "inbox" or not transfer.outstanding:
        return views.of(_announced(steps.close(transfer)))
    return _ask("close", name=transfer.id)


def opening(name: str, take: bool = False) -> View:
    """Where a transfer's or a named conversation is. `take` frees a headless one, for its `command` to open."""
    return _ask("open", name=name, take=take)


def _after_reply(transfer: Transfer, decision: Decision) -> str:
    if decision == "declined":
        return "Recorded. Do nothing more on it."
    if decision == "needs-info":
        where = "back to the inbox" if transfer.channel == "inbox" else "as a new message"
        return f"Recorded. Do not begin. The answer will come {where}."
    if transfer.acknowledge_only:
        return "Recorded. Do not begin until the user tells you to."
    if transfer.channel == "inbox":
        return f"Recorded. The task is yours: begin it, in {transfer.root}."
    return "Recorded. End this turn now. A second message will tell you to begin."


def _ask(method: str, **params: object) -> View:
    control.ensure_daemon()
    return dict(control.call(f"transfer_{method}", timeout=120, **params))


def _announced(transfer: Transfer) -> Transfer:
    """A daemon that is not running finds the change when it starts."""
    with contextlib.suppress(HandoffError):
        control.call("transfer_changed", name=transfer.id)
    return transfer
