"""A headless driver with its events collected."""

import pytest

from handoff.agents import profiles
from handoff.agents.driver import headless
from handoff.agents.events import Answer, Conversation, Failed, Finished, Message, Prompt
from tests.support.wait import eventually


class Run:
    def __init__(self, profile, cwd):
        self.events = []
        self.driver = headless(profile, str(cwd), self.events.append)
        self._turn_start = 0

    def seen(self, *kinds):
        """The events of these kinds since the latest `send`."""
        return [event for event in self.events[self._turn_start :] if isinstance(event, kinds)]

    async def first(self, *kinds):
        return (await eventually(lambda: self.seen(*kinds), what=(kinds, self.events)))[0]

    @property
    def conversation(self):
        return [event.id for event in self.events if isinstance(event, Conversation)][-1]

    async def send(self, text, *attachments):
        self._turn_start = len(self.events)
        await self.driver.send(Message(text, tuple(map(str, attachments))))

    async def turn(self, text, *attachments, answer=None):
        """How the turn ended. With `answer`, it must ask something first."""
        await self.send(text, *attachments)
        if answer is not None:
            prompt = await self.first(Prompt, Finished, Failed)
            assert isinstance(prompt, Prompt), prompt
            assert await self.driver.answer(prompt.id, answer)
            assert not await self.driver.answer(prompt.id, Answer())
        return await self.first(Finished, Failed)


@pytest.fixture
async def start(repo):
    """`await start("claude")` gives a `Run` in the repository."""
    runs = []

    async def started(profile, conversation=None, cwd=repo):
        runs.append(Run(profiles.get(profile) if isinstance(profile, str) else profile, cwd))
        await runs[-1].driver.start(conversation)
        return runs[-1]

    yield started
    for run in runs:
        await run.driver.close()
