"""A person with a phone, and the real daemon behind the emulator.

def test_it(phone, daemon, agents, model, repo):
    daemon.start()                      # After `agents`, whose environment the daemon inherits.
    phone.enter(repo)                   # /cd, with the repository confirmed beforehand.
    phone.say("hello")
    phone.press(phone.see("asks for approval"), "Approve")
    phone.see("ok", "Done")
"""

import contextlib
import html
import subprocess
import sys

import pytest

from handoff import config, control
from handoff.chat import trust
from tests.support.lark import OWNER
from tests.support.wait import until


def set_settings(section, **values):
    config.edit(lambda settings: settings.update({section: {**(settings.get(section) or {}), **values}}))


class Phone:
    def __init__(self, lark):
        self.lark = lark

    def say(self, content, **options):
        """`lark.say`, once the daemon has acknowledged it."""
        return self.delivered(self.lark.say(content, **options))

    def delivered(self, delivery):
        until(lambda: delivery.acked, what="the acknowledgement")
        return delivery

    def ask(self, content, **options):
        """The first reply to it."""
        return self.reply_to(self.say(content, **options))

    def replies_to(self, delivery):
        return [each for each in self.lark.sent() if each.parent_id == delivery.message_id]

    def reply_to(self, delivery, *words):
        return self._wait(lambda: self.replies_to(delivery), words, 0)

    def see(self, *words, chat=None):
        """The latest message from the bot that shows all these words, once there is one."""
        return self._wait(lambda: self.lark.sent(chat), words, -1)

    def showing(self, *words, chat=None):
        return _showing(self.lark.sent(chat), words)

    def wait_on(self, message, *words):
        """Until this very card shows the words."""
        return self._wait(lambda: [message], words, 0)

    def press(self, message, button, *, user=OWNER, form=None):
        """The toast, or None for silence."""
        answer = self.delivered(self.lark.click(message, button, user=user, form=form)).answer
        return answer["toast"]["content"] if answer else None

    def enter(self, folder, **options):
        trust.grant(str(folder))
        self.reply_to(self.say(f"/cd {folder}", **options), "now go to")

    def _wait(self, messages, words, index):
        try:
            return until(lambda: _showing(messages(), words))[index]
        except AssertionError:
            shown = "\n---\n".join(each.text[:1500] for each in self.lark.sent()[-8:])
            raise AssertionError(f"never saw {words}. The latest messages:\n{shown}") from None


def _showing(messages, words):
    return [each for each in messages if all(word in html.unescape(each.text) for word in words)]


class Daemon:
    """The daemon as a process of its own."""

    def __init__(self):
        self.process = None

    def start(self):
        self.process = subprocess.Popen([sys.executable, "-m", "handoff.daemon"], stderr=subprocess.DEVNULL)
        until(lambda: self.process.poll() is not None or self._connected(), what="the daemon to connect")
        assert self.process.poll() is None, "\n".join(control.recent_logs(20))
        return self

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.stop()
        self.start()

    def _connected(self):
        with contextlib.suppress(control.NoAnswer):
            return (control.status() or {}).get("chat", {}).get("connection") == "connected"
        return False


@pytest.fixture
def phone(lark):
    """The app is set up, and a message does not wait for more of its burst."""
    lark.configure()
    set_settings("sessions", burst_seconds=0)
    return Phone(lark)


@pytest.fixture
def daemon(phone):
    """Not started yet."""
    process = Daemon()
    yield process
    process.stop()
