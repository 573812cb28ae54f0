"""The changes to a transfer that need no agent, so any process can make them."""

import contextlib
import os
from pathlib import Path

from msgspec.structs import replace

from handoff import config, files, redact
from handoff.errors import HandoffError, NeedsAttention
from handoff.notes import facts, record, tree
from handoff.render import render
from handoff.transfer import ledger, packet, targets
from handoff.transfer.records import AWAITED, Channel, Decision, Party, Task, Transfer, marker

RECEIPT_LENGTH = 4000


def standing(task: Task, target: str) -> Transfer | None:
    """The transfer that makes sending to this target a repeat. One that is with somebody else is a refusal."""
    for earlier in ledger.of_task(task.id):
        to = earlier.recipient
        same = targets.normal(target) in map(targets.normal, (earlier.target, to.agent, to.session, to.conversation))
        if earlier.state in ("failed", "closed") or (earlier.state == "declined" and not same):
            continue
        if same:
            return earlier
        raise NeedsAttention(
            f"this task is with {to} already ({earlier.state}), so nothing was sent. "
            f"To send it elsewhere, run `handoff transfer close {earlier.id}` first."
        )
    return None


def draft(task: Task, target: str, recipient: Party, channel: Channel, acknowledge_only: bool) -> Transfer:
    transfer_id = ledger.next_id(task.id)
    text = packet.build(task, transfer_id, channel, acknowledge_only)
    about = (task.id, task.root, task.context.goal, task.source)
    return Transfer(transfer_id, *about, target, recipient, channel, text, acknowledge_only=acknowledge_only)


def post(task: Task, target: str, recipient: Party, acknowledge_only: bool = False) -> Transfer:
    """Leave the task in the inbox. Writing the row is the delivery, so no step comes between."""
    try:
        posted = standing(task, target) or ledger.add(
            replace(draft(task, target, recipient, "inbox", acknowledge_only), state="pending")
        )
    except ledger.Overtaken:
        posted = standing(task, target) or ledger.get(task.id)
    return announce(posted)


def supplement_text(transfer: Transfer, text: str) -> str:
    """The next message to the recipient, or a refusal."""
    if transfer.state not in ("needs-info", "unconfirmed"):
        raise HandoffError(f"{transfer.id} is {transfer.state}, and waits for no supplement. Nothing was sent.")
    packet.check_text(text)
    if not packet.clean(text):
        raise HandoffError("the supplement is empty. Say what the recipient asked for.")
    return render(
        "transfer/supplement.md.j2",
        marker=marker(transfer.id, transfer.attempt + 1),
        id=transfer.id,
        goal=transfer.goal,
        text=packet.clean(text),
        inbox=transfer.channel == "inbox",
        acknowledge_only=transfer.acknowledge_only,
    )


def post_supplement(transfer: Transfer, text: str) -> Transfer:
    supplements = (*transfer.supplements, supplement_text(transfer, text))
    return announce(ledger.change(transfer, state="pending", supplements=supplements, attempt=transfer.attempt + 1))


def decide(transfer: Transfer, decision: Decision, words: str, verified: bool, **values: object) -> Transfer:
    if transfer.state not in (*AWAITED, "unconfirmed"):
        raise NeedsAttention(f"{transfer.id} is {transfer.state}, and takes no answer now. Do not start on it.")
    if decision == "accepted":
        told_by_reply = transfer.acknowledge_only or transfer.channel == "inbox"
        hold = "due" if transfer.source.session or transfer.source.conversation else ""
        values |= {"hold": hold, "log_due": True, "proceed": "" if told_by_reply else "due"}
    kind = "verified" if verified else "self-reported"
    return announce(
        ledger.change(transfer, state=decision, receipt=shown(words), receipt_kind=kind, detail="", **values)
    )


def reply_from_inbox(transfer: Transfer, caller: Party, decision: Decision, words: str) -> Transfer:
    if caller.same_as(transfer.source):
        raise HandoffError(f"this conversation sent {transfer.id}, so it cannot answer it. Wait for the recipient.")
    who = caller if caller.agent or transfer.recipient.agent == "anyone" else transfer.recipient
    return log_receipt(decide(transfer, decision, words, verified=False, recipient=who))


def close(transfer: Transfer) -> Transfer:
    return transfer if transfer.state == "closed" else announce(ledger.change(transfer, state="closed"))


def shown(words: str) -> str:
    """An agent's words as they may be stored and shown."""
    return redact.mask(packet.clean(words[: 4 * RECEIPT_LENGTH]), config.secret_values())[:RECEIPT_LENGTH]


def log_receipt(transfer: Transfer) -> Transfer:
    """Put an acceptance in the work log, once, so that any clone sees who has the task."""
    if not transfer.log_due:
        return transfer
    detail = transfer.detail
    try:
        if tree.Notes(transfer.root).layout:
            said = " ".join(transfer.receipt.split())[:300]
            lines = [
                f"{transfer.recipient} accepted from {transfer.source}: {' '.join(transfer.goal.split())[:300]}",
                f"Receipt {transfer.id} ({transfer.receipt_kind}){f': {said}' if said else ''}",
            ]
            title = f"Task transferred to {transfer.recipient.agent or 'a person'}"
            record.add_log(transfer.root, "\n".join(lines), title=title, unless_present=f"Receipt {transfer.id}")
    except (HandoffError, OSError) as error:
        detail = f"The receipt is not in the work log: {error}"
    with contextlib.suppress(ledger.Overtaken):  # Whoever changed it will find the entry there.
        return ledger.change(transfer, log_due=False, detail=detail)
    return ledger.get(transfer.id)


def announce(transfer: Transfer) -> Transfer:
    """Keep the file from which the brief learns, without the database, that a task waits."""
    waits = transfer.state == "pending"
    if transfer.channel == "inbox" and os.path.isdir(transfer.root):
        with contextlib.suppress(OSError, HandoffError):  # The inbox itself still has it.
            path = files.cache_path(transfer.root, f"{facts.INBOX}/{transfer.id}", create=waits)
            line = f"for {transfer.recipient}, from {transfer.source}: {' '.join(transfer.goal.split())[:200]}\n"
            files.write_atomic(path, line.encode()) if waits else Path(path).unlink(missing_ok=True)
    return transfer
