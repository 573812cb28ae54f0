"""One task for each run owns its card and its final answer, so the answer has one sender and one key.

The agent's events only change `progress`. Nothing that Lark does, or fails to do, holds up the agent or its queue.
"""

import asyncio
import contextlib
import logging
import time

import msgspec

from handoff.agents.events import Text, ToolCall
from handoff.chat import actions, inbox, run_cards, settings
from handoff.chat.context import Chat
from handoff.chat.database import db
from handoff.chat.progress import Pace, Progress
from handoff.chat.request import Address
from handoff.chat.texts import hidden, t
from handoff.chat.views import View
from handoff.lark import cards
from handoff.lark.errors import BadCredentials, LarkError, Permanent, QuotaExhausted
from handoff.sessions.records import Reason, Run
from handoff.waiting import at_most

log = logging.getLogger(__name__)
# A changed card makes no sound. After this long people have looked away, so the answer is a new message.
WATCHED_SECONDS = 45
COMMENT_CHARACTERS = 3000


class Delivery(msgspec.Struct):
    """How far the answer has got. It is stored before each step that a restart has to finish."""

    address: Address
    opened: float = 0  # When the live card was first tried. Zero if it never was.
    card: str | None = None  # Empty if Lark took it only as text.
    apart: bool | None = None  # The ending is a new message. Decided once, so that it cannot go both ways.
    parts_sent: int = 0


def unfinished() -> dict[str, Delivery]:
    rows = db().execute("SELECT run, delivery FROM chat_replies")
    return {row[0]: msgspec.json.decode(row[1], type=Delivery) for row in rows}


def forget(run_id: str) -> None:
    db().execute("DELETE FROM chat_replies WHERE run = ?", (run_id,))


class RunReply:
    def __init__(self, chat: Chat, run: Run, delivery: Delivery) -> None:
        self._chat, self._run, self._delivery = chat, run, delivery
        self._progress = Progress()
        self._reason: Reason | None = None
        self._prompts = 0
        self._buried = delivery.opened > 0  # Other messages have come after its card.
        self._changed, self._ended = asyncio.Event(), asyncio.Event()
        self._key = f"run {run.id} {run.created}"
        self.update(run)

    @property
    def address(self) -> Address:
        return self._delivery.address

    def update(self, run: Run, reason: Reason | None = None) -> None:
        self._run, self._reason = run, reason
        self._buried |= reason is not None and reason != "busy"
        self._changed.set()
        if not run.active:
            self._ended.set()

    def add(self, event: Text | ToolCall) -> None:
        self._progress.add(event)
        self._changed.set()

    def count_prompt(self, change: int) -> None:
        self._prompts, self._buried = max(0, self._prompts + change), True
        self._changed.set()

    async def deliver(self) -> None:
        if not self.address.comment:
            with contextlib.suppress(Permanent):
                await self._stream()
        await self._ended.wait()
        try:
            await self._finish()
        except (QuotaExhausted, BadCredentials):
            raise  # It stays unreported, and goes out when Lark takes calls again.
        except Permanent as error:
            with contextlib.suppress(LarkError):
                await self._chat.post.send(self.address, t("undeliverable", cause=error), f"{self._key} lost")
        self._chat.sessions.mark_reported(self._run.id)
        forget(self._run.id)
        log.info("answer delivered", extra={"run": self._run.id, "scope": self.address.scope})

    async def _stream(self) -> None:
        pace, shown = Pace(time.monotonic()), None
        while True:
            await self._changed.wait()
            if delay := pace.delay(time.monotonic()):
                await at_most(delay, self._ended.wait())
            await self._chat.turnstile.wait()
            self._changed.clear()
            if not self._run.active:
                return
            view = self._live()
            if self._delivery.card is None:
                await self._open(view)
            elif self._delivery.card and view.elements[:-1] != shown:
                if self._progress.steps:  # The agent's first words never wait.
                    pace.spend(time.monotonic())
                try:
                    await self._chat.post.attempt(self._chat.post.patch(self._delivery.card, view))
                except QuotaExhausted:
                    raise
                except LarkError:
                    continue  # The next change tries again, and the ending does not depend on it.
            shown = view.elements[:-1]

    def _live(self) -> View:
        waiting = f"waiting_{self._reason or 'busy'}"
        status = waiting if self._run.state == "queued" else "waiting_answer" if self._prompts else "working"
        progress = self._progress if settings.current().stream else Progress()
        return run_cards.live(self._run, self.address.scope, progress, t(status))

    async def _open(self, view: View) -> None:
        self._delivery.opened = self._delivery.opened or time.time()
        self._save()
        self._delivery.card = await self._chat.post.send(self.address, view, f"{self._key} card")
        self._save()

    async def _finish(self) -> None:
        run, delivery, post = self._run, self._delivery, self._chat.post
        if delivery.opened:
            inbox.spend(actions.key_of(run_cards.stop_nonce(run)))
        elif run.state == "dropped":
            return
        if delivery.opened and delivery.card is None:
            # The card may exist. Under the same key, Lark gives its id and posts no second one.
            await self._open(View([cards.note(t("working"))]))
        if delivery.apart is None:
            unwatched = self._buried or time.time() - delivery.opened > WATCHED_SECONDS
            delivery.apart = not delivery.card or (unwatched and run.state not in ("stopped", "dropped"))
            self._save()
        parts = self._parts()
        for index in range(delivery.parts_sent, len(parts)):
            part = parts[index]
            if index == 0 and delivery.card:
                if delivery.apart or isinstance(part, str) or not await post.update(delivery.card, part):
                    await self._step_aside(delivery.card)
                    await post.send(self.address, part, f"{self._key} part 0")
            else:
                await post.send(self.address, part, f"{self._key} part {index}")
            if index + 1 < len(parts):
                delivery.parts_sent = index + 1
                self._save()

    async def _step_aside(self, card: str) -> None:
        post = self._chat.post
        if not await post.update(card, run_cards.superseded(self._run, self._progress)):
            await post.update(card, run_cards.superseded(self._run, Progress()))

    def _parts(self) -> list[View] | list[str]:
        run = self._run
        if not self.address.comment:
            session = self._chat.sessions.find(run.session) if run.quota and not run.once else None
            successors = self._chat.courier.targets(session) if session else []
            return run_cards.ending(run, self.address.scope, self._progress, session.id if session else "", successors)
        text = hidden(run.text if run.state == "finished" else f"{t(f'state_{run.state}')} {run.cause}")
        text = text.strip() or t("no_answer")
        return [text[at : at + COMMENT_CHARACTERS] for at in range(0, len(text), COMMENT_CHARACTERS)]

    def _save(self) -> None:
        row = (self._run.id, msgspec.json.encode(self._delivery))
        db().execute("INSERT OR REPLACE INTO chat_replies VALUES (?, ?)", row)
