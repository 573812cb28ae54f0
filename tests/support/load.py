"""Many messages through the real daemon, while Lark repeats itself, sockets drop and the daemon is killed."""

import random
import re
import sys
import time
from collections import Counter
from pathlib import Path

from handoff.chat import trust
from handoff.sessions import tables
from handoff.sessions.queue import Queue
from tests.support.bridge import set_settings
from tests.support.shell import processes
from tests.support.wait import until

TAG = r"m\d+x"


def use_echo_agent(folder, scopes=1):
    """Returns the people who may write, and the file in which the agents note what they hear."""
    users, heard = [f"ou_user{number}" for number in range(scopes)], folder / "heard.txt"
    arguments = ["-I", str(Path(__file__).with_name("echo_agent.py")), str(heard)]
    set_settings(
        "agents", default="echo", profiles={"echo": {"kind": "acp", "command": sys.executable, "args": arguments}}
    )
    set_settings("chat", users=users, folder=str(folder))
    trust.grant(str(folder))
    return users, heard


def agents_alive(heard):
    return processes(lambda each: str(heard) in each.cmdline())


def settled(lark, deliveries):
    """Until each is acknowledged, and each run has ended and been answered."""
    queue = Queue(tables.connect(), time.time)

    def acknowledged():
        if lark.connected and any(not each.acked and time.monotonic() - each.sent_at > 1 for each in deliveries):
            lark.redeliver()
        return all(each.acked for each in deliveries)

    until(acknowledged, 300)
    until(lambda: all(queue.by_key(each.message_id) for each in deliveries), 300)
    until(lambda: not queue.where("ended IS NULL OR NOT reported"), 300)
    return queue


def _until_an_agent_is_at_work():
    """Its turn lasts a millisecond, so this does not pause between looks."""
    queue = Queue(tables.connect(), time.time)
    deadline = time.monotonic() + 2
    while not queue.where("ended IS NULL AND state = 'running'") and time.monotonic() < deadline:
        pass


def storm(lark, daemon, users, messages, kills, first=0):
    """One message for each scope at a time. Returns the deliveries."""
    dice, deliveries = random.Random(first), []
    faults = dict.fromkeys(dice.sample(range(messages), 2 * kills), "drop")
    faults |= dict.fromkeys(list(faults)[:kills], "kill")
    for number in range(messages):
        deliveries.append(lark.say(f"m{first + number}x", user=users[number % len(users)]))
        if dice.random() < 0.1:
            lark.redeliver(dice.choice(deliveries))
        if faults.get(number) == "drop":
            lark.drop_sockets()
        elif faults.get(number) == "kill":
            _until_an_agent_is_at_work()
            daemon.kill()
            daemon.start()
        if (number + 1) % len(users) == 0:
            settled(lark, deliveries[-len(users) :])
    settled(lark, deliveries)
    return deliveries


def faults_of(lark, deliveries, heard):
    """How many messages were lost, ran twice or were answered twice, and how many a kill interrupted."""
    queue = settled(lark, deliveries)
    ran = Counter(re.findall(TAG, heard.read_text()))
    answered = Counter(tag for each in lark.sent() if "Done" in each.text for tag in re.findall(TAG, each.text))
    offered = {each.buttons["Retry"]["action"].split()[1][:6] for each in lark.sent() if "Retry" in each.buttons}
    counts = Counter(lost=0, ran_twice=0, answered_twice=0, interrupted=0)
    for delivery in deliveries:
        tag, run = lark.messages[delivery.message_id].text, queue.by_key(delivery.message_id)
        interrupted = run.state == "interrupted" and run.id in offered
        counts.update(
            lost=int(not answered[tag] and not interrupted),
            ran_twice=int(ran[tag] > 1),
            answered_twice=int(answered[tag] > 1),
            interrupted=int(interrupted),
        )
    return counts
