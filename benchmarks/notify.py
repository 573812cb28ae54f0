"""What a commit pays for its card, and how soon the card is there."""

import statistics
import time

from benchmarks.measure import PYTHON_JSON, Command, Row, medians
from tests.support.bridge import set_settings
from tests.support.lark.server import Lark
from tests.support.notifying import drained, kill_senders, posting, senders
from tests.support.shell import git, handoff, init_repo
from tests.support.wait import until

COMMIT = ["git", "commit", "-q", "--allow-empty", "--no-verify", "-m", "work"]


def idle():
    drained()
    until(lambda: not senders())


def hook_cost(name, root, before):
    hooked, bare = Command(COMMIT, root, before=before), Command(["git", "-c", "core.hooksPath=", *COMMIT[1:]], root)
    bare.before = before
    with_hook, without, floor = medians(hooked, bare, Command(PYTHON_JSON), runs=15)
    return Row(f"Added to a commit, {name}", with_hook - without, floor=floor, floor_name="`import json`", goal=2)


def delay(lark, root):
    idle()
    count, started = len(lark.sent()), time.monotonic()
    git(root, *COMMIT[1:])
    return (until(lambda: lark.sent()[count:])[0].versions[0][0] - started) * 1000


def run(scratch):
    with Lark() as lark:
        lark.configure()
        set_settings("notify", gap_seconds=0)  # A sender stays this long after a card, and each run needs a new one.
        root = posting(init_repo(scratch / "project"))
        yield Row("Commit to card, by app", statistics.median(delay(lark, root) for _ in range(9)), goal=2000)
        handoff(root, "lark", "webhook", "--url", lark.add_webhook(), "--no-test")
        yield Row("Commit to card, by webhook", statistics.median(delay(lark, root) for _ in range(9)), goal=700)
        yield hook_cost("Lark up", root, idle)
        lark.fail("hang", times=None)
        yield hook_cost("Lark hanging", root, lambda: until(lambda: len(senders()) <= 1))
        kill_senders()
