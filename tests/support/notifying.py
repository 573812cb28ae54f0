"""A repository that posts its commits, and the detached senders that its hooks start."""

import contextlib
import os

import psutil
import pytest

from handoff.hook import spool
from handoff.notify import failures
from tests.support.bridge import set_settings
from tests.support.shell import commit, handoff, processes
from tests.support.wait import until


def senders():
    """Those of this HOME."""
    home = os.environ["HOME"]
    return processes(lambda each: "handoff.notify" in each.cmdline() and each.environ().get("HOME") == home)


def kill_senders():
    for process in senders():
        with contextlib.suppress(psutil.Error):
            process.kill()


def drained():
    until(lambda: not spool.names() and all(each.state == "failed" for each in failures.unsent()), what="the outbox")


def posting(root, *options):
    """With an objective and a first commit, which is not posted."""
    handoff(root, "bootstrap", *options)
    handoff(root, "update", "--objective", "Ship the importer", "--next", "Write the parser")
    commit(root, "start")
    handoff(root, "hooks", "install", "--platform", "dsh", "--notify")
    return root


@pytest.fixture
def quick(lark):
    """The app is set up, and the sender does not pause."""
    lark.configure()
    set_settings("notify", gap_seconds=0, retry_seconds=0.05, debounce_seconds=0.1)
    yield lark
    kill_senders()
