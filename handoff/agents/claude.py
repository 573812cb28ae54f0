"""Claude Code, headless, over its stream-json protocol."""

import asyncio
import re
import uuid

from handoff.agents import claude_tools
from handoff.agents.content import images
from handoff.agents.driver import AgentError, ConversationGone, Emit
from handoff.agents.events import Answer, Failed, Finished, Message, failure
from handoff.agents.piped import PipedDriver
from handoff.agents.process import Json
from handoff.agents.profiles import Profile

_PROTOCOL = ["--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"]
_MENTION = re.compile(r"(?<![A-Za-z0-9])@\S")


class ClaudeDriver(PipedDriver):
    def __init__(self, profile: Profile, cwd: str, emit: Emit) -> None:
        super().__init__(profile, cwd, emit)
        self._ready = asyncio.Event()
        self._start_failure = ""
        self._streamed = ""  # The id of the message whose text came as deltas.
        self._not_begun = ""  # The id of our message, until Claude Code takes it up.
        self._interrupted = False

    async def interrupt(self) -> None:
        if self._turns.active:
            self._interrupted = True
            self._control("interrupt")

    def _arguments(self, conversation: str | None) -> list[str]:
        return [
            *_PROTOCOL,
            "--include-partial-messages",
            *("--permission-prompt-tool", "stdio"),
            *([f"--model={self._profile.model}"] if self._profile.model else []),
            *(["--dangerously-skip-permissions"] if self._profile.bypass_permissions else []),
            *([f"--resume={conversation}"] if conversation else []),
        ]

    async def _handshake(self, conversation: str | None) -> None:
        self._control("initialize")
        await self._ready.wait()
        if "No conversation found" in self._start_failure or "requires a valid session" in self._start_failure:
            raise ConversationGone(f"{self._profile.name} has no conversation {conversation}. Start a new one.")
        if self._start_failure:
            raise AgentError(f"{self._start_failure} {self._advice}")

    def _begin(self, message: Message) -> None:
        content: list[Json] = [
            {"type": "image", "source": {"type": "base64", "media_type": kind, "data": data}}
            for _, kind, data in images(message)
        ]
        content.append({"type": "text", "text": message.with_paths()})
        self._not_begun, self._interrupted = str(uuid.uuid4()), False
        line: Json = {"type": "user", "uuid": self._not_begun, "message": {"role": "user", "content": content}}
        if _MENTION.search(message.text) and not message.text.startswith("/"):
            line["client_composed"] = True  # Or `@path` would hand the model any file, with no approval.
        self._process.write(line)

    def _control(self, subtype: str) -> None:
        request = {"type": "control_request", "request_id": str(uuid.uuid4()), "request": {"subtype": subtype}}
        self._process.write(request)

    def _lose(self, cause: str) -> None:
        self._start_failure = self._start_failure or cause
        self._ready.set()

    def _receive(self, message: Json) -> None:
        match message:
            case {"type": "control_response"}:
                self._ready.set()
            case {"type": "control_request", "request_id": request_id, "request": request}:
                self._asked(request_id, request)
            case {"type": "control_cancel_request", "request_id": request_id}:
                self._turns.withdraw(request_id)
            case {"type": "system", "subtype": "init", "session_id": conversation}:
                self._turns.active = True  # It also begins turns of its own, when a background task ends.
                self._turns.conversation(conversation)
            case {"type": "stream_event", "event": event} if not message.get("parent_tool_use_id"):
                self._stream(event)
            case {"type": "assistant" | "user", "message": {"content": list(blocks)}}:
                for block in blocks:
                    self._block(block, message)
            case {"type": "result"} if not self._ready.is_set():
                self._start_failure = " ".join(message.get("errors") or ())
            case {"type": "command_lifecycle", "state": "started"} if message["command_uuid"] == self._not_begun:
                self._not_begun = ""
                if self._interrupted:  # An interrupt passes over a message that is still queued.
                    self._control("interrupt")
            case {"type": "result", "origin": {"kind": kind}} if self._not_begun and kind != "human":
                pass  # The end of a turn of its own, behind which our message waited.
            case {"type": "result"}:
                self._not_begun = ""
                self._turns.end(self._outcome(message))

    def _asked(self, request_id: str, request: Json) -> None:
        def respond(**response: object) -> None:
            self._process.write({"type": "control_response", "response": {"request_id": request_id, **response}})

        if request.get("subtype") != "can_use_tool":
            respond(subtype="error", error="handoff does not support this request")
            return
        tool, arguments = request["tool_name"], request["input"]

        def reply(answer: Answer) -> None:
            respond(subtype="success", response=claude_tools.decision(tool, arguments, answer))

        self._turns.ask(request_id, claude_tools.prompt("", tool, arguments), reply)

    def _stream(self, event: Json) -> None:
        match event:
            case {"type": "message_start", "message": {"id": message_id}}:
                self._streamed = message_id
                self._turns.end_message()
            case {"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}}:
                self._turns.text(text)

    def _block(self, block: Json, message: Json) -> None:
        match block:
            case {"type": "tool_use", "id": call_id, "name": name, "input": arguments}:
                self._turns.tool_started(call_id, name, claude_tools.subject(arguments))
            case {"type": "tool_result", "tool_use_id": call_id}:
                output = claude_tools.result_text(block.get("content"))
                self._turns.tool_ended(call_id, not block.get("is_error"), output)
            case {"type": "text", "text": text} if message["type"] == "assistant":
                # A slash command's output comes whole. An API error does too, and the result repeats it.
                whole = message["message"].get("id") != self._streamed
                if whole and not message.get("parent_tool_use_id") and not message.get("error"):
                    self._turns.end_message()
                    self._turns.text(text)

    def _outcome(self, result: Json) -> Finished | Failed:
        if str(result.get("terminal_reason")).startswith("aborted"):
            return Finished(self._turns.last_message, interrupted=True)
        if not result.get("is_error"):
            return Finished(result.get("result") or self._turns.last_message)
        cause = result.get("result") or " ".join(result.get("errors") or ()) or result["subtype"]
        return Failed(cause, quota=True) if result.get("api_error_status") == 429 else failure(cause)
