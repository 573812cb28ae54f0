"""The state of a run as its events arrive, and how often to show it. Nothing here knows about cards."""

from collections import deque
from dataclasses import dataclass, field

from handoff.agents.events import Text, ToolCall

KEPT_STEPS = 60


@dataclass
class Words:
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        self.pieces[:] = ["".join(self.pieces)]
        return self.pieces[0]


class Progress:
    """The latest of what the agent said and did, in order."""

    def __init__(self) -> None:
        self.steps: deque[Words | ToolCall] = deque(maxlen=KEPT_STEPS)

    def add(self, event: Text | ToolCall) -> None:
        if isinstance(event, Text):
            if self.steps and isinstance(last := self.steps[-1], Words):
                last.pieces.append(event.delta)
            else:
                self.steps.append(Words([event.delta]))
            return
        for index, step in enumerate(self.steps):
            if isinstance(step, ToolCall) and step.id == event.id:
                self.steps[index] = event
                return
        self.steps.append(event)

    def before(self, answer: str) -> list[Words | ToolCall]:
        """The steps that led to the answer, without the answer."""
        steps = list(self.steps)
        for index in reversed(range(len(steps))):
            if isinstance(step := steps[index], Words):
                steps[index] = Words([step.text.rstrip().removesuffix(answer.strip())])
                break
        return [step for step in steps if isinstance(step, ToolCall) or step.text.strip()]


class Pace:
    """Quick while a run is young or has been quiet, and slower the more it has cost.

    Each update adds one to `heat`, which cools by one in each slowest gap. At `BURST` updates are that far apart, so
    ten minutes hold at most `BURST` + 600 / 6 of them.
    """

    BURST = 30
    QUICKEST = 0.25

    def __init__(self, started: float) -> None:
        self._started = started
        self._last: float | None = None
        self._heat = 0.0

    def delay(self, now: float) -> float:
        """Seconds until the next update may go."""
        if self._last is None:
            return 0
        gap = self.QUICKEST + self._slowest(now) * (self._heat / self.BURST) ** 2
        return max(0, self._last + gap - now)

    def spend(self, now: float) -> None:
        cooled = 0 if self._last is None else (now - self._last) / self._slowest(now)
        self._heat, self._last = max(0, self._heat - cooled) + 1, now

    def _slowest(self, now: float) -> float:
        return 6 if now - self._started <= 600 else 20
