"""One Codex thread over the app-server protocol, whatever carries it: a child's pipes, or a WebSocket beside a TUI."""

import hashlib
from collections.abc import Callable
from typing import Any

from handoff import __version__
from handoff.agents import codex_prompts
from handoff.agents.content import images
from handoff.agents.driver import AgentError, ConversationGone
from handoff.agents.events import Failed, Finished, Message, failure
from handoff.agents.rpc import Json, Refused, Rpc
from handoff.agents.turns import Turns


class CodexThread:
    """Feed `rpc.receive` each message. Turns that another client begins are reported like our own.

    With `shared`, other clients are connected, so requests about other threads, or of unknown kinds, are left to them.
    """

    def __init__(self, write: Callable[[Json], None], turns: Turns, *, shared: bool = False) -> None:
        self.rpc = Rpc(write, self._on_call)
        self.id = ""
        self._turns, self._shared = turns, shared
        self._turn = ""
        self._interrupt_wanted = False
        self._items: dict[str, Json] = {}
        self._streamed: set[str] = set()
        self._subagents: set[str] = set()

    async def initialize(self) -> None:
        await self.rpc.request("initialize", {"clientInfo": {"name": "handoff", "version": __version__}})
        self.rpc.notify("initialized", {})

    async def start(self, **settings: Any) -> None:
        self.id = (await self.rpc.request("thread/start", settings))["thread"]["id"]

    async def resume(self, thread_id: str, **settings: Any) -> Json:
        """Also how a second client joins a loaded thread. Requests that are already open then arrive again."""
        self.id = thread_id
        try:
            result = await self.rpc.request("thread/resume", {"threadId": thread_id, "excludeTurns": True, **settings})
        except Refused as error:
            if "no rollout found" in str(error) or ("invalid" in str(error) and " id" in str(error)):
                raise ConversationGone(f"Codex has no conversation {thread_id}. Start a new one.") from None
            if "active writer" in str(error):
                raise AgentError(f"conversation {thread_id} is open in another Codex. Close it there.") from None
            raise
        self._turns.conversation(thread_id)
        self._turns.active |= result["thread"].get("status", {}).get("type") == "active"
        return result

    def begin(self, message: Message, **settings: Any) -> None:
        def started(result: Json | AgentError) -> None:
            if isinstance(result, AgentError):
                self._turns.end(failure(str(result)))

        pictures = [{"type": "localImage", "path": path} for path, _, _ in images(message)]
        content = [*pictures, {"type": "text", "text": message.with_paths()}]
        self.rpc.call("turn/start", {"threadId": self.id, "input": content, **settings}, started)
        self._turns.active, self._interrupt_wanted = True, False

    def interrupt(self) -> None:
        # The turn can be named only once it has started.
        self._interrupt_wanted = self._turns.active and not self._turn
        if self._turns.active and self._turn:
            self.rpc.call("turn/interrupt", {"threadId": self.id, "turnId": self._turn}, lambda _: None)

    def _on_call(self, method: str, params: Json, request_id: Any) -> None:
        thread = params.get("threadId")
        if method == "item/started" and params["item"]["type"] in ("fileChange", "commandExecution"):
            self._items[params["item"]["id"]] = params["item"]
        elif method == "item/completed":
            self._items.pop(params["item"]["id"], None)
        if request_id is not None:
            if not self._shared or thread == self.id or thread in self._subagents:
                self._asked(method, params, request_id)
        elif method == "serverRequest/resolved":
            self._turns.withdraw(params["requestId"])
        elif thread == self.id:
            self._notified(method, params)

    def _asked(self, method: str, params: Json, request_id: Any) -> None:
        # The same after a reconnect, so a card that was sent before it still answers.
        identity = f"{params.get('threadId')} {params.get('turnId')} {params.get('itemId')} {request_id}"
        prompt_id = hashlib.sha256(identity.encode()).hexdigest()[:16]
        if params.get("threadId") == self.id and params.get("turnId"):
            self._turn, self._turns.active = params["turnId"], True
        if asked := codex_prompts.translate(prompt_id, method, params, self._items.get(params.get("itemId", ""), {})):
            prompt, response = asked
            self._turns.ask(request_id, prompt, lambda answer: self.rpc.respond(request_id, response(answer)))
        elif not self._shared:
            self.rpc.refuse(request_id)

    def _notified(self, method: str, params: Json) -> None:
        match method:
            case "turn/started":
                self._turn, self._turns.active = params["turn"]["id"], True
                if self._interrupt_wanted:
                    self.interrupt()
            case "item/agentMessage/delta":
                self._streamed.add(params["itemId"])
                self._turns.text(params["delta"])
            case "item/started" | "item/completed":
                self._item(params["item"], done=method == "item/completed")
            case "turn/completed":
                self._turn, self._turns.active = "", True
                self._turns.end(self._outcome(params["turn"]))

    def _item(self, item: Json, done: bool) -> None:
        self._subagents.update(item.get("receiverThreadIds") or filter(None, [item.get("agentThreadId")]))
        if item["type"] == "userMessage" and done:
            self._turns.conversation(self.id)  # Codex saves a thread with its first message.
        elif item["type"] in ("agentMessage", "plan"):
            if done and item["id"] not in self._streamed:
                self._turns.text(item["text"])
            self._streamed.discard(item["id"])
            self._turns.end_message()
        elif call := _tool_call(item):
            self._turns.tool_started(item["id"], *call)
            if done:
                self._turns.tool_ended(item["id"], item.get("status", "completed") == "completed", _output(item))

    def _outcome(self, turn: Json) -> Finished | Failed:
        if turn["status"] != "failed":
            said = [item["text"] for item in turn.get("items") or () if item["type"] == "agentMessage"]
            return Finished(said[-1] if said else self._turns.last_message, turn["status"] == "interrupted")
        error = turn.get("error") or {}
        cause, kind = error.get("message") or "the turn failed", str(error.get("codexErrorInfo"))
        return Failed(cause, quota=True) if "LimitExceeded" in kind or "429" in kind else failure(cause)


def _tool_call(item: Json) -> tuple[str, str] | None:
    match item["type"]:
        case "commandExecution":
            return "Bash", codex_prompts.script(item["command"])
        case "fileChange":
            return "Edit", ", ".join(change["path"] for change in item["changes"])
        case "mcpToolCall":
            return f"mcp__{item['server']}__{item['tool']}", ""
        case "dynamicToolCall" | "collabAgentToolCall":
            return item["tool"], item.get("prompt") or ""
        case "webSearch":
            return "WebSearch", item["query"]
        case "imageView":
            return "Read", item["path"]
    return None


def _output(item: Json) -> str:
    blocks = (item.get("result") or {}).get("content", ()) if item["type"] == "mcpToolCall" else ()
    result = "\n".join(block.get("text", "") for block in blocks)
    return item.get("aggregatedOutput") or result or (item.get("error") or {}).get("message") or ""
