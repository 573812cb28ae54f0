"""What happens in sessions, told to the chats that should hear of it."""

import asyncio

import msgspec

from handoff.agents.events import Failed, Finished, Prompt, Text, ToolCall
from handoff.chat import asks, prompts, remote, replies, run_cards, scopes
from handoff.chat.context import Chat, can_be_told, owners_chat
from handoff.chat.replies import Delivery, RunReply
from handoff.chat.request import Address, kind_of
from handoff.chat.texts import one_line, t
from handoff.lark import cards
from handoff.sessions import records
from handoff.sessions.records import Notice, PromptClosed, Run, Session


class Notices:
    def __init__(self, chat: Chat) -> None:
        self._chat, self._sessions = chat, chat.sessions
        self._replies: dict[str, RunReply] = {}

    def hear(self, notice: Notice) -> None:
        chat, session, run, event = self._chat, notice.session, notice.run, notice.event
        # A run that is only waiting out its burst gets no card yet.
        unseen = run and run.state == "queued" and isinstance(event, records.RunChanged)
        reply = run and (self._replies.get(run.id) if unseen else self._reply(run))
        match event:
            case Text() | ToolCall() if reply:
                reply.add(event)
            case records.RunChanged() if reply and run:
                reply.update(run)
            case records.Waiting() if reply and run:
                reply.update(run, event.reason)
            case records.ConversationLost() if reply and not reply.address.comment:
                chat.tell(reply.address, t("conversation_lost"))
            case Prompt():
                remote.retire(chat, session, "manual_over")
                prompts.announce(chat, session, event, reply.address if reply else None)
                if reply:
                    reply.count_prompt(1)
            case PromptClosed():
                prompts.retire(chat, session, event)
                if reply:
                    reply.count_prompt(-1)
            case Finished() | Failed():
                for address in chat.audience(session):
                    chat.spawn(self._report_keyboard_turn(address, session, event))
            case records.Manual():
                if to := next(iter(chat.audience(session)), None) or owners_chat():
                    chat.spawn(remote.show(chat, to, session, event.screen, notice=t("manual_needed")))
            case records.ManualOver():
                remote.retire(chat, session, "manual_over")
            case records.Opened():
                # A subscriber must not change sessions while it is being called.
                asyncio.get_running_loop().call_soon(self._adopt, True)
            case records.Closed():
                self._report_closing(session, event)

    def recover(self) -> None:
        """Take up what the last daemon left, or what Lark would not take earlier."""
        chat, deliveries = self._chat, replies.unfinished()
        begun = [run for run_id in deliveries if (run := self._sessions.run(run_id))]
        for run_id in deliveries.keys() - {run.id for run in begun}:
            replies.forget(run_id)
        under_way = [run for run in self._sessions.active() if run.state != "queued"]
        for run in [*begun, *self._sessions.unreported(), *under_way]:
            self._reply(run, deliveries.get(run.id))
        waiting = self._sessions.prompts()
        for each in waiting:
            reply = each.run and self._replies.get(each.run.id)
            prompts.announce(chat, each.session, each.prompt, reply.address if reply else None)
        subjects = {prompts.subject(each.session, each.prompt.id) for each in waiting}
        for ask in asks.every():
            if ask.prompt and ask.subject not in subjects:
                asks.close(chat, ask.number, t("withdrawn"))
            chat.spawn(asks.show(chat, ask.number))
        self._adopt(False)

    def _reply(self, run: Run, delivery: Delivery | None = None) -> RunReply | None:
        if run.id not in self._replies:
            if delivery is None and (address := self._address(run)):
                delivery = Delivery(address)
            if delivery is None:
                return None
            self._replies[run.id] = RunReply(self._chat, run, delivery)
            self._chat.spawn(self._deliver(run.id))
        return self._replies[run.id]

    async def _deliver(self, run_id: str) -> None:
        try:
            await self._replies[run_id].deliver()
        finally:
            del self._replies[run_id]

    def _address(self, run: Run) -> Address | None:
        if run.scope:
            return msgspec.json.decode(run.origin, type=Address) if run.origin else Address(run.scope)
        # Asked for on this machine, or by a transfer. A chat that points at the session follows along.
        session = self._sessions.find(run.session)
        return next(iter(self._chat.audience(session)), None) if session and run.active else None

    async def _report_keyboard_turn(self, to: Address, session: Session, event: Finished | Failed) -> None:
        if isinstance(event, Failed):
            await self._chat.post.send(to, t("turn_failed", name=session.name, cause=one_line(event.cause, 1000)))
        elif event.interrupted:
            await self._chat.post.send(to, t("turn_interrupted", name=session.name))
        else:
            parts = run_cards.answer(event.text)
            parts[-1].elements.append(cards.note(t("turn_finished", name=session.name)))
            for part in parts:
                await self._chat.post.send(to, part)

    def _report_closing(self, session: Session, event: records.Closed) -> None:
        remote.retire(self._chat, session, "manual_over")
        if not event.exited:
            return
        for scope in event.scopes:
            if kind_of(scope) != "doc" and can_be_told(scope):
                words = t("session_exited", name=session.name, agent=session.agent)
                self._chat.tell(Address(scope), f"{words}\n{one_line(event.detail, 500)}".strip())
        if (owner := owners_chat()) and owner.scope in event.scopes:
            asyncio.get_running_loop().call_soon(self._adopt, True)

    def _adopt(self, even_if_chosen: bool) -> None:
        """The owner's private chat picks up the first terminal session by itself, and says so."""
        terminals = [session for session in self._sessions.all() if session.mode == "terminal"]
        if not terminals or (owner := owners_chat()) is None:
            return
        current = self._sessions.current(owner.scope)
        if current and (len(terminals) > 1 or current.mode == "terminal" or self._sessions.busy(current.name)):
            return
        if even_if_chosen or not (current or scopes.stored(owner.scope)):
            session = self._sessions.use(owner.scope, min(terminals, key=lambda each: each.created).name)
            self._chat.tell(owner, t("session_adopted", name=session.name, agent=session.agent, folder=session.folder))
