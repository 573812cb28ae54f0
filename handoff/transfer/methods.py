"""The courier, as the CLI and the MCP server reach it over the daemon's socket."""

from collections.abc import Callable
from typing import Any

from handoff.agents import profiles
from handoff.errors import HandoffError, NeedsAttention
from handoff.transfer import aftermath, dispatch, ledger, routes, steps, targets, views
from handoff.transfer.courier import Courier
from handoff.transfer.records import Decision, Party, Transfer
from handoff.transfer.views import View


class Methods:
    def __init__(self, courier: Courier) -> None:
        self._courier, self._sessions = courier, courier.sessions

    def table(self) -> dict[str, Callable[..., Any]]:
        names = ("connect", "route", "send", "check", "supplement", "reply", "close", "open")
        return {f"transfer_{name}": getattr(self, name) for name in names} | {"transfer_changed": self._courier.changed}

    async def connect(self, target: str) -> View:
        profile = targets.backend(target) or profiles.get((await routes.named(self._sessions, target)).agent)
        command = profile.executable()
        shown = (await dispatch.identity(profile.name))["account"]
        return {"target": profile.name, "protocol": profile.kind, "command": command, "account": shown or "unverified"}

    async def route(self, task_id: str, target: str, new: bool) -> View:
        task = ledger.task(task_id)
        if earlier := steps.standing(task, target):
            return views.of(earlier) | {"plan": "send nothing: it has been sent there"}
        route = await routes.resolve(self._sessions, task, target, new)
        if route.party.conversation or route.party.session:
            plan = "reuse the conversation bound to this task" if route.bound_by else "use the conversation named"
        else:
            plan = "start a new conversation"
        where = {"channel": route.channel, "recipient": str(route.party), "folder": route.folder}
        return {"task": task.id, "plan": plan, **where, "busy": route.busy}

    async def send(self, task_id: str, target: str, new: bool, acknowledge_only: bool, trust: bool) -> View:
        return self._view(await self._courier.send(task_id, target, new, acknowledge_only, trust))

    async def check(self, name: str) -> View:
        return self._view(await self._courier.check(name))

    async def supplement(self, name: str, text: str) -> View:
        return self._view(await self._courier.supplement(name, text))

    async def reply(self, name: str, caller: dict[str, str], decision: Decision, words: str) -> View:
        return views.of(await self._courier.reply(name, Party(**caller), decision, words))

    async def close(self, name: str) -> View:
        return views.of(await self._courier.close(name))

    async def open(self, name: str, take: bool) -> View:
        transfer = ledger.find(name)
        if transfer and transfer.channel == "inbox":
            raise HandoffError(f"{transfer.id} went to the inbox, so it has no conversation that we can open.")
        if transfer:
            await dispatch.verify(transfer)
        party = transfer.recipient if transfer else await routes.named(self._sessions, name)
        route = await routes.locate(self._sessions, party, transfer.root if transfer else "")
        party, session = route.party, self._sessions.find(route.party.session)
        if route.live:
            process = f" (process {route.live.pid})" if route.live.pid else ""
            return {"where": f"{party} is open in its own window{process}, in {route.folder}. Switch to it."}
        if session and session.mode == "terminal":
            return _command(party, "attach", session.name)
        if not party.conversation or profiles.get(party.agent).kind == "acp":
            raise HandoffError(f"{party} has no conversation that a terminal can resume. Use `handoff transfer check`.")
        if session and take:
            if self._sessions.busy(session.name):
                raise NeedsAttention(f"{party} is at work. Follow it with `handoff transfer check`, and open it later.")
            await self._sessions.reset(session.name, party.conversation)  # Its process ends; the conversation stays.
        terminal = f"open-{party.conversation[-8:]}"
        options = ("--name", terminal, "--agent", party.agent, "--cwd", route.folder, "--resume", party.conversation)
        return _command(party, "start", *options)

    def _view(self, transfer: Transfer) -> View:
        """With what only the daemon knows: what the recipient waits for, and how its second turn stands."""
        view, session = views.of(transfer), transfer.recipient.session
        if session and (waiting := self._sessions.prompts(session)):
            view["prompts"] = [
                {"id": each.prompt.id, "title": each.prompt.title, "detail": steps.shown(each.prompt.detail)}
                for each in waiting
            ]
            view["next"] = (
                "The recipient waits for the user, who answers in Lark or with `handoff session prompts` and "
                f"`handoff session answer`. An agent must not answer for them. {view['next']}"
            )
        if work := self._sessions.run_for(aftermath.key(transfer)):
            view["work"] = {"state": work.state, "said": steps.shown(work.text or work.cause)}
        return view


def _command(party: Party, *arguments: str) -> View:
    return {
        "where": str(party),
        "name": party.conversation or party.session,
        "command": ["handoff", "session", *arguments],
    }
