"""Sessions in the test's own process, with their socket for the hooks, and a keyboard for their private tmux."""

import contextlib
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from handoff import config
from handoff.agents.events import Message
from handoff.daemon import session_methods
from handoff.daemon.server import Server
from handoff.sessions.manager import Sessions
from handoff.sessions.terminal import launch, tmux
from tests.support.bridge import set_settings
from tests.support.tools import require
from tests.support.wait import eventually

STAND_IN = Path(__file__).with_name("stand_in.py")


def use_stand_in():
    profile = {"command": sys.executable, "args": ["-P", str(STAND_IN)]}
    config.edit(lambda settings: settings.setdefault("agents", {}).setdefault("profiles", {}).update(trae=profile))


class Desk:
    """What somebody at the keyboard does and sees."""

    def __init__(self, name="default"):
        self._target = f"={name}:"

    def screen(self):
        return run_tmux("capture-pane", "-p", "-t", self._target)

    def keys(self, *keys):
        run_tmux("send-keys", "-t", self._target, *keys)

    async def sees(self, text):
        try:
            await eventually(lambda: text in self.screen())
        except AssertionError:
            raise AssertionError(f"{text!r} is not on the screen:\n{self.screen()}") from None

    async def type(self, text):
        run_tmux("set-buffer", text, ";", "paste-buffer", "-p", "-d", "-t", self._target)
        await self.sees(text)

    async def submit(self, text):
        await self.type(text)
        self.keys("Enter")

    async def choose(self, key, dialog):
        """A dialog ignores keys in its first instant, so the key is pressed until the dialog goes."""
        await self.sees(dialog)
        for _ in range(30):
            self.keys(key)
            with contextlib.suppress(AssertionError):
                return await eventually(lambda: dialog not in self.screen(), timeout=2)
        raise AssertionError(self.screen())


def run_tmux(*arguments):
    return subprocess.run([*tmux.command(), *arguments], capture_output=True, encoding="utf-8").stdout


def end_tmux():
    """The test's own server, and all that runs in it."""
    if pid := run_tmux("display-message", "-p", "#{pid}").strip():
        with contextlib.suppress(psutil.Error):
            server = psutil.Process(int(pid))
            for process in [*server.children(recursive=True), server]:
                with contextlib.suppress(psutil.Error):
                    process.kill()


class Host:
    """The daemon's sessions and socket. `notices` has all that was published, over any restarts."""

    def __init__(self, **options):
        self._options = options
        self.notices = []

    async def start(self):
        self.sessions = Sessions(**self._options)
        self.sessions.subscribe(self.notices.append)
        self._server = Server(session_methods.methods(self.sessions))
        await self.sessions.start()
        await self._server.start()
        return self

    async def stop(self):
        await self._server.close()
        await self.sessions.shutdown()

    async def start_terminal(self, name, agent, folder, resume=None):
        """What `handoff session start` does."""
        launched = await launch.launch(self.sessions._registry, name, agent, folder, resume)
        return await self.sessions.adopt(launched.name)

    def heard(self, kind):
        return [notice.event for notice in self.notices if isinstance(notice.event, kind)]

    async def hears(self, kind, count=1):
        await eventually(lambda: len(self.heard(kind)) >= count, what=f"{kind.__name__} number {count}")
        return self.heard(kind)[count - 1]

    def send(self, text, name="default", **options):
        return self.sessions.submit(name, Message(text), **{"scope": "chat", "sender": "me", **options}).run

    async def ended(self, run):
        await eventually(lambda: not self.sessions.run(run.id).active, what=f"the end of {run.message.text!r}")
        return self.sessions.run(run.id)

    async def ask(self, text, name="default", **options):
        return await self.ended(self.send(text, name, **options))

    async def prompt(self, name="default"):
        return (await eventually(lambda: self.sessions.prompts(name), what="a prompt"))[0].prompt

    async def waits(self, run, reason):
        def told():
            mine = [notice.event for notice in self.notices if notice.run and notice.run.id == run.id]
            return reason in [getattr(event, "reason", None) for event in mine]

        await eventually(told, what=f"the run to wait for {reason}")


@pytest.fixture
def private_tmux():
    require("tmux")
    yield
    end_tmux()


@pytest.fixture
async def host(private_tmux):
    set_settings("sessions", burst_seconds=0)
    running = await Host().start()
    yield running
    await running.stop()


@pytest.fixture
def trae(private_tmux, repo):
    """The `trae` backend is the stand-in. Calling this gives what it has heard in `repo`."""
    use_stand_in()
    return lambda: (repo / "heard.txt").read_text().splitlines() if (repo / "heard.txt").exists() else []
