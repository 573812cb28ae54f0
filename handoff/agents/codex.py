"""Codex, headless, as an app-server of our own on pipes."""

from handoff.agents.codex_thread import CodexThread
from handoff.agents.driver import Emit
from handoff.agents.events import Message
from handoff.agents.piped import PipedDriver
from handoff.agents.profiles import Profile
from handoff.agents.rpc import Json


class CodexDriver(PipedDriver):
    def __init__(self, profile: Profile, cwd: str, emit: Emit) -> None:
        super().__init__(profile, cwd, emit)
        self._thread = CodexThread(self._process.write, self._turns)
        self._permissions: Json = {}

    async def interrupt(self) -> None:
        self._thread.interrupt()

    def _arguments(self, conversation: str | None) -> list[str]:
        return ["app-server"]

    async def _handshake(self, conversation: str | None) -> None:
        await self._thread.initialize()
        settings: Json = {"cwd": self._cwd, "config": {"features.default_mode_request_user_input": True}}
        if self._profile.model:
            settings["model"] = self._profile.model
        if self._profile.bypass_permissions:
            settings |= {"approvalPolicy": "never", "sandbox": "danger-full-access"}
        if not conversation:
            await self._thread.start(**settings)
            return
        resumed = await self._thread.resume(conversation, **settings)
        unchecked = resumed["approvalPolicy"] == "never" or resumed["sandbox"]["type"] == "dangerFullAccess"
        if unchecked and not self._profile.bypass_permissions:
            # A thread remembers a bypass. It gets what a new thread would get under today's settings.
            fresh = await self._thread.rpc.request("thread/start", {"cwd": self._cwd, "ephemeral": True})
            await self._thread.rpc.request("thread/unsubscribe", {"threadId": fresh["thread"]["id"]})
            self._permissions = {"approvalPolicy": fresh["approvalPolicy"], "sandboxPolicy": fresh["sandbox"]}

    def _begin(self, message: Message) -> None:
        self._thread.begin(message, **self._permissions)

    def _receive(self, message: Json) -> None:
        self._thread.rpc.receive(message)

    def _lose(self, cause: str) -> None:
        self._thread.rpc.lose(f"{cause} {self._advice}")
