"""The part of a headless driver that is the same for every agent: a child process, its start and its end."""

import asyncio
import os
from abc import ABC, abstractmethod

from handoff.agents.driver import AgentError, Emit
from handoff.agents.events import Answer, Event, Exited, Message, failure
from handoff.agents.process import AgentProcess, Json
from handoff.agents.profiles import Profile
from handoff.agents.turns import Turns
from handoff.errors import HandoffError

START_SECONDS = 120


class PipedDriver(ABC):
    def __init__(self, profile: Profile, cwd: str, emit: Emit) -> None:
        self._profile, self._cwd, self._emit = profile, cwd, emit
        self._held: list[Event] | None = []  # Events wait here until the start has succeeded.
        self._turns = Turns(self._event)
        self._process = AgentProcess(self._receive, self._exited)

    @abstractmethod
    def _arguments(self, conversation: str | None) -> list[str]: ...

    @abstractmethod
    async def _handshake(self, conversation: str | None) -> None: ...

    @abstractmethod
    def _begin(self, message: Message) -> None: ...

    @abstractmethod
    def _receive(self, message: Json) -> None: ...

    @abstractmethod
    def _lose(self, cause: str) -> None:
        """The process is gone: fail whatever waits for it."""

    @property
    def pid(self) -> int | None:
        return self._process.pid

    async def start(self, conversation: str | None = None) -> None:
        await self._launch(conversation)
        try:
            async with asyncio.timeout(START_SECONDS):
                await self._handshake(conversation)
        except BaseException as error:
            await self.close()
            if isinstance(error, TimeoutError):
                raise AgentError(f"{self._profile.name} did not start in {START_SECONDS} s. {self._advice}") from None
            raise
        held, self._held = self._held or [], None
        for event in held:
            self._emit(event)

    async def send(self, message: Message) -> None:
        if not self._process.running:
            raise AgentError(f"{self._profile.name} is not running. Send the message again.")
        try:
            self._begin(message)
        except OSError as error:
            raise AgentError(f"{error.filename}: {error.strerror}. Attach it again.") from None
        self._turns.active = True

    async def answer(self, prompt_id: str, answer: Answer) -> bool:
        return self._process.running and self._turns.answer(prompt_id, answer)

    async def close(self) -> None:
        await self._process.close()

    @property
    def _advice(self) -> str:
        return f"Run `{self._profile.command}` in a terminal, and check that it is signed in."

    async def _launch(self, conversation: str | None) -> None:
        if not os.path.isdir(self._cwd):
            raise AgentError(f"the folder {self._cwd} does not exist. Choose another.")
        try:
            argv = self._profile.argv(*self._arguments(conversation))
            await self._process.start(argv, self._cwd, self._profile.environment())
        except AgentError:
            raise
        except HandoffError as error:
            raise AgentError(str(error)) from None
        except OSError as error:
            raise AgentError(f"{self._profile.command} could not be run: {error.strerror}. {self._advice}") from None

    def _event(self, event: Event) -> None:
        if self._held is None:
            self._emit(event)
        else:
            self._held.append(event)

    def _exited(self, code: int | None, stderr: str) -> None:
        how = f"was killed by signal {-code}" if code and code < 0 else f"exited with code {code}"
        last_words = " ".join(" ".join(stderr.splitlines()[-3:]).split())[-400:]
        cause = f"{self._profile.name} {how}{f': {last_words}' if last_words else '.'}"
        self._turns.end(failure(cause))
        self._lose(cause)
        self._event(Exited(code, stderr))
