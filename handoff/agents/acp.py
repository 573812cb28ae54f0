"""Any agent that speaks the Agent Client Protocol, version 1."""

import json
from typing import Any

from handoff import __version__
from handoff.agents.content import diff, images
from handoff.agents.driver import AgentError, ConversationGone, Emit
from handoff.agents.events import Answer, Failed, Finished, Message, Prompt, failure
from handoff.agents.piped import PipedDriver
from handoff.agents.profiles import Profile
from handoff.agents.rpc import Json, Refused, Rpc

_SIGN_IN_NEEDED = -32000
_NAMES = {"execute": "Bash", "edit": "Edit", "read": "Read", "search": "Search", "fetch": "Fetch", "delete": "Delete"}


class AcpDriver(PipedDriver):
    def __init__(self, profile: Profile, cwd: str, emit: Emit) -> None:
        super().__init__(profile, cwd, emit)
        self._rpc = Rpc(self._process.write, self._on_call)
        self._session = ""
        self._abilities: Json = {}
        self._calls: dict[str, Json] = {}  # An update carries only what changed.
        self._interrupted = False

    async def interrupt(self) -> None:
        if self._turns.active:
            self._interrupted = True
            self._rpc.notify("session/cancel", {"sessionId": self._session})
            for request_id in self._turns.requests():
                self._choose(request_id, None)
                self._turns.withdraw(request_id)

    def _arguments(self, conversation: str | None) -> list[str]:
        return list(self._profile.acp_args)

    async def _handshake(self, conversation: str | None) -> None:
        hello = {"clientCapabilities": {}, "clientInfo": {"name": "handoff", "version": __version__}}
        agent = await self._rpc.request("initialize", {"protocolVersion": 1, **hello})
        self._abilities = agent.get("agentCapabilities") or {}
        try:
            session = await self._open(conversation)
        except Refused as error:
            if error.code != _SIGN_IN_NEEDED or not self._profile.auth_method:
                raise AgentError(f"{self._profile.name} did not start: {error}. {self._advice}") from None
            await self._rpc.request("authenticate", {"methodId": self._profile.auth_method})
            session = await self._open(conversation)
        self._session = conversation or session["sessionId"]
        if self._profile.model:
            await self._set_model(session)
        if conversation:
            self._turns.conversation(conversation)

    async def _open(self, conversation: str | None) -> Json:
        place = {"cwd": self._cwd, "mcpServers": []}
        if not conversation:
            return await self._rpc.request("session/new", place)
        if not self._abilities.get("loadSession"):
            raise ConversationGone(f"{self._profile.name} cannot resume conversations. Start a new one.")
        try:
            return await self._rpc.request("session/load", {"sessionId": conversation, **place})
        except Refused as error:
            if error.code == _SIGN_IN_NEEDED:
                raise
            raise ConversationGone(f"{self._profile.name} cannot resume {conversation}. Start a new one.") from None

    async def _set_model(self, session: Json) -> None:
        model = self._profile.model
        option = next((each for each in session.get("configOptions") or () if each.get("category") == "model"), None)
        method, params = (
            ("session/set_config_option", {"configId": option["id"], "value": model})
            if option
            else ("session/set_model", {"modelId": model})
        )
        try:
            await self._rpc.request(method, {"sessionId": self._session, **params})
        except Refused as error:
            setting = f"agents.profiles.{self._profile.name}.model"
            raise AgentError(f"{self._profile.name} refused the model {model}: {error}. Change {setting}.") from None

    def _begin(self, message: Message) -> None:
        sees = (self._abilities.get("promptCapabilities") or {}).get("image")
        content = [{"type": "image", "mimeType": kind, "data": data} for _, kind, data in images(message) if sees]
        content.append({"type": "text", "text": message.with_paths()})
        self._rpc.call("session/prompt", {"sessionId": self._session, "prompt": content}, self._ended)
        self._interrupted = False
        self._turns.conversation(self._session)

    def _ended(self, result: Json | AgentError) -> None:
        self._calls.clear()
        reason = None if isinstance(result, AgentError) else result.get("stopReason")
        if self._interrupted or reason == "cancelled":
            self._turns.end(Finished(self._turns.last_message, interrupted=True))
        elif isinstance(result, AgentError):
            limited = isinstance(result, Refused) and result.code == 429
            self._turns.end(Failed(str(result), quota=True) if limited else failure(str(result)))
        elif reason == "end_turn":
            self._turns.end(Finished(self._turns.last_message))
        else:
            self._turns.end(Failed(f"{self._profile.name} stopped early: {str(reason).replace('_', ' ')}."))

    def _receive(self, message: Json) -> None:
        self._rpc.receive(message)

    def _lose(self, cause: str) -> None:
        self._rpc.lose(f"{cause} {self._advice}")

    def _on_call(self, method: str, params: Json, request_id: Any) -> None:
        if method == "session/request_permission":
            self._asked(params, request_id)
        elif request_id is not None:
            self._rpc.refuse(request_id)
        elif method == "session/update" and self._turns.active:  # Loading a session replays its history.
            self._update(params["update"])

    def _update(self, update: Json) -> None:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}:
                self._turns.text(text)
            case {"sessionUpdate": "tool_call" | "tool_call_update"}:
                call = self._merged(update)
                if call.get("status") in ("completed", "failed"):
                    self._turns.tool_ended(call["toolCallId"], call["status"] == "completed", _words(call))

    def _merged(self, update: Json) -> Json:
        known = update["toolCallId"] in self._calls
        call = self._calls.setdefault(update["toolCallId"], {})
        call.update({key: value for key, value in update.items() if value is not None})
        if not known:
            self._turns.tool_started(call["toolCallId"], _name(call), call.get("title", ""))
        return call

    def _asked(self, params: Json, request_id: Any) -> None:
        call = self._merged(params["toolCall"])
        options = {option["kind"]: option["optionId"] for option in reversed(params["options"])}

        def reply(answer: Answer) -> None:
            # Never an "always" option: the person agreed to this one call.
            self._choose(request_id, options.get("allow_once" if answer.allow else "reject_once"))

        if self._interrupted:
            self._choose(request_id, None)
        elif self._profile.bypass_permissions:
            reply(Answer())
        else:
            self._turns.ask(request_id, _prompt(call), reply)

    def _choose(self, request_id: Any, option: str | None) -> None:
        outcome = {"outcome": "selected", "optionId": option} if option else {"outcome": "cancelled"}
        self._rpc.respond(request_id, {"outcome": outcome})


def _name(call: Json) -> str:
    return _NAMES.get(call.get("kind", ""), "Tool")


def _words(call: Json) -> str:
    return "\n".join(part["content"].get("text", "") for part in call.get("content", ()) if part["type"] == "content")


def _prompt(call: Json) -> Prompt:
    title, given = call.get("title", ""), call.get("rawInput")
    if changes := [part for part in call.get("content", ()) if part["type"] == "diff"]:
        patch = "\n".join(diff(part["path"], part.get("oldText") or "", part["newText"]) for part in changes)
        return Prompt("", "approval", _name(call), patch, "diff", title)
    command = given.get("command") if given and isinstance(given, dict) else given or title
    if call.get("kind") == "execute" and isinstance(command, str):
        return Prompt("", "approval", _name(call), command, "bash", _words(call))
    if given:
        return Prompt("", "approval", _name(call), json.dumps(given, ensure_ascii=False, indent=2), "json", title)
    return Prompt("", "approval", _name(call), f"{title}\n{_words(call)}".strip())
