"""The bridge and the sessions on a thread of the test's process, with agents that the test plays itself.

It starts in milliseconds. The socket, the HTTP calls, the database and the queue are the real ones.
"""

import asyncio
import inspect
import itertools
import threading

from handoff.agents.events import Conversation, Exited, Finished, Text
from handoff.chat.bridge import Bridge
from handoff.lark.listener import Timing
from handoff.sessions.manager import Sessions
from handoff.transfer.courier import Courier
from tests.support.wait import until

_numbers = itertools.count(1)


class Puppet:
    """An agent that echoes, unless the message holds HOLD. Then the test goes on with `emit`."""

    def __init__(self, host, profile, folder, emit):
        self._host, self._emit = host, emit
        self.agent, self.folder = profile.name, folder
        self.pid = None
        self.answers = []

    async def start(self, conversation=None):
        self.pid, self.conversation = 1, conversation or f"conversation-{next(_numbers)}"

    async def send(self, message):
        self._host.turns.append((self, message))
        self._emit(Conversation(self.conversation))
        if "HOLD" not in message.text:
            words = f"echo: {message.text.splitlines()[-1] if message.text else ''}"
            self._emit(Text(words))
            self._emit(Finished(words))

    async def answer(self, prompt_id, answer):
        self.answers.append((prompt_id, answer))
        return True

    async def interrupt(self):
        self._emit(Finished(interrupted=True))

    async def close(self):
        self.pid = None
        self._emit(Exited(0))

    def emit(self, *events):
        self._host.call(lambda: [self._emit(event) for event in events])


class InlineBridge:
    def __init__(self):
        self.turns = []  # Each puppet and what it was given.
        self.stop_requests = 0
        self._thread = None

    @property
    def prompts(self):
        return [message.text for _, message in self.turns]

    def turn(self, words):
        """The puppet and the message of the latest turn that holds the words, once there is one."""
        return until(lambda: [turn for turn in self.turns if words in turn[1].text], what=words)[-1]

    def agent(self, words="HOLD"):
        return self.turn(words)[0]

    def start(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(ready)), daemon=True)
        self._thread.start()
        ready.wait()
        until(lambda: self.status()["connection"] == "connected", what="the bridge to connect")
        return self

    def stop(self):
        if self._thread:
            self._loop.call_soon_threadsafe(self._ending.set)
            self._thread.join()
            self._thread = None

    def restart(self):
        self.stop()
        self.start()

    def status(self):
        return self.call(self.bridge.status)

    def call(self, function, *arguments):
        """Run it on the bridge's loop."""

        async def there():
            result = function(*arguments)
            return await result if inspect.isawaitable(result) else result

        return asyncio.run_coroutine_threadsafe(there(), self._loop).result()

    def settle(self):
        """Until all that was acknowledged has been handled and answered, apart from turns that are held."""
        until(lambda: self.call(self._quiet), what="the bridge to settle")

    def _quiet(self):
        if any(run.state != "running" for run in self.sessions.active()) or self.sessions.unreported():
            return False
        lasting = ("Listener.run", "_Link._sweep", "Notices._deliver")
        return all(task.get_coro().__qualname__ in lasting for task in self.bridge._link.chat.tasks)

    async def _serve(self, ready):
        self._loop, self._ending = asyncio.get_running_loop(), asyncio.Event()
        self.sessions = Sessions(drivers=lambda *arguments: Puppet(self, *arguments))
        self.courier = Courier(self.sessions)
        self.bridge = Bridge(self.sessions, self.courier, stop=self._asked_to_stop, timing=Timing(first_retry=0.02))
        await self.sessions.start()
        running = [asyncio.create_task(part.run()) for part in (self.bridge, self.courier)]
        ready.set()
        await self._ending.wait()
        # The bridge goes first, so that the next one finds what a crash would have left.
        for task in running:
            task.cancel()
        await asyncio.wait(running)
        await self.sessions.shutdown()

    def _asked_to_stop(self):
        self.stop_requests += 1
