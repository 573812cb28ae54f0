"""A task is delivered at most once, whoever races and whatever dies."""

import json
import signal
import subprocess
import sys

import pytest

from handoff import control
from handoff.transfer import ledger
from tests.support.shell import HANDOFF, handoff
from tests.support.transfers import PACKET, PROCEED, answers, deliveries, prepare
from tests.support.wait import until

# The daemon, killed just before or just after a named function.
DYING = """
import asyncio, importlib, os, sys
from handoff.daemon.__main__ import main
when, module, name, state = sys.argv[1:]
module = importlib.import_module(f"handoff.transfer.{module}")
real = getattr(module, name)

def die_at(moment, values):
    if moment == when and state in ("", values.get("state"), values.get("proceed")):
        os.kill(os.getpid(), 9)

def plain(*arguments, **values):
    die_at("before", values)
    result = real(*arguments, **values)
    die_at("after", values)
    return result

setattr(module, name, plain)
main([])
"""


def test_ten_processes_send_one_task_once(project, agents, model, on_demand_daemon):
    model.on(PACKET, answers("ACCEPT"))
    command = [HANDOFF, "transfer", "to", "codex", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    senders = [subprocess.Popen(command, cwd=project, **pipes) for _ in range(10)]
    receipts = [json.loads(each.communicate()[0]) for each in senders]
    assert {(each["id"], each["state"]) for each in receipts} == {(receipts[0]["id"], "accepted")}
    until(lambda: deliveries(model, PROCEED))
    assert len(deliveries(model)) == 1


@pytest.mark.parametrize(
    ("step", "arrives"),
    [
        ("before ledger add ", False),
        ("after ledger add ", False),
        ("after ledger change sending", False),
        ("before ledger change pending", True),
        ("after ledger change pending", True),
        ("before steps decide ", True),
        ("after steps decide ", True),
        ("after steps log_receipt ", True),
        ("before aftermath render ", True),
        ("before ledger change sent", True),
    ],
)
def test_a_kill_at_any_step_ends_in_a_true_state(step, arrives, project, agents, model, on_demand_daemon):
    model.on(PACKET, answers("ACCEPT", "On it."))
    task = prepare(project)
    dying = subprocess.Popen([sys.executable, "-c", DYING, *step.split(" ")], stderr=subprocess.DEVNULL)
    until(control.status)
    handoff(project, "transfer", "send", task, "codex", "--wait", "0", code=None)
    assert dying.wait(60) == -signal.SIGKILL

    handoff(project, "daemon", "start")
    if not arrives:
        checked = json.loads(handoff(project, "transfer", "check", task, "--json", code=None).stdout)
        assert checked["state"] in ("prepared", "failed") and not deliveries(model)
    again = handoff(project, "transfer", "send", task, "codex")
    assert ("Already sent" in again.stderr) == arrives and "accepted (verified)" in again.stdout
    until(lambda: ledger.get(task).proceed == "sent")
    assert len(deliveries(model)) == 1 and len(deliveries(model, PROCEED)) <= 1
    assert (project / ".agent-handoff/work-log.md").read_text().count("Receipt ho-") == 1
