"""The three vendors' wire formats, for the scripted model."""

import json
import uuid

# Text that an agent adds in the user's name.
_HARNESS = (
    "<system-reminder>",
    "<environment_context>",
    "<session_context>",
    "<turn_aborted>",
    "<image",
    "</image",
    "[Image",
    "[Request interrupted",
    "# AGENTS.md",
)
_COMPACTION = ("create a detailed summary of", "CONTEXT CHECKPOINT COMPACTION")


def for_path(path):
    path = path.partition("?")[0]
    return next((wire for wire in (Anthropic, OpenAI, Gemini) if path.endswith(wire.path)), None)


def read(wire, body):
    """The latest prompt, the tool results since, and what the request is for."""
    prompt, results = "", []
    for kind, text in wire.entries(body):
        if kind == "result":
            results.append(text)
        elif not text.lstrip().startswith(_HARNESS):
            prompt, results = text, []
    if any(mark in prompt for mark in _COMPACTION):
        return prompt, results, "compaction"
    wants_json = body.get("text", {}).get("format") or body.get("output_config", {}).get("format")
    return prompt, results, "turn" if body.get("tools") and not wants_json else "side"


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def _text(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:16]}"


class Anthropic:
    agent, path = "claude", "/v1/messages"

    @staticmethod
    def entries(body):
        for message in body["messages"]:
            content = message["content"] if message["role"] == "user" else []
            for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
                if block["type"] == "tool_result":
                    yield "result", _text(block.get("content", ""))
                elif block["type"] == "text":
                    yield "user", block["text"]

    @staticmethod
    def call(tool):
        match tool:
            case "run", command, _:
                return "Bash", {"command": command, "description": "Run a scripted command"}
            case "write", path, text:
                return "Write", {"file_path": path, "content": text}
            case "ask", questions:
                return "AskUserQuestion", {"questions": questions}
            case "mcp", server, name, arguments:
                return f"mcp__{server}__{name}", arguments
        return tool[1:]

    @classmethod
    def events(cls, step, body):
        usage = {"input_tokens": step.tokens, "output_tokens": 5}
        message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": body["model"], "content": []}
        yield {"type": "message_start", "message": {**message, "usage": usage}}
        blocks = []
        if step.chunks:
            deltas = ({"type": "text_delta", "text": chunk} for chunk in step.stream())
            blocks.append(({"type": "text", "text": ""}, deltas))
        if step.tool:
            name, arguments = cls.call(step.tool)
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
            blocks.append(({"type": "tool_use", "id": _id("toolu"), "name": name, "input": {}}, [delta]))
        for index, (block, deltas) in enumerate(blocks):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        yield {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if step.tool else "end_turn"},
            "usage": usage,
        }
        yield {"type": "message_stop"}

    @staticmethod
    def error(step):
        kind = "rate_limit_error" if step.status == 429 else "invalid_request_error"
        return {"type": "error", "error": {"type": kind, "message": step.error}}


class OpenAI:
    agent, path = "codex", "/v1/responses"

    @staticmethod
    def entries(body):
        for item in body["input"]:
            if item.get("type", "").endswith("call_output"):
                yield "result", _text(item["output"])
            elif item.get("role") == "user":
                yield from (("user", part["text"]) for part in item["content"] if "text" in part)

    @staticmethod
    def call(tool):
        def function(name, arguments, **more):
            return {"type": "function_call", "name": name, "arguments": json.dumps(arguments), **more}

        match tool:
            case "run", command, escalate:
                more = {"sandbox_permissions": "require_escalated", "justification": "Run a scripted command"}
                return function("exec_command", {"cmd": command, **(more if escalate else {})})
            case "write", path, text:
                lines = "".join(f"+{line}\n" for line in text.splitlines())
                patch = f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n"
                return {"type": "custom_tool_call", "name": "apply_patch", "input": patch}
            case "ask", questions:
                keys = ("question", "header", "options")
                asked = [{"id": f"q{at}", **{key: each[key] for key in keys}} for at, each in enumerate(questions)]
                return function("request_user_input", {"questions": asked})
            case "mcp", server, name, arguments:
                return function(name, arguments, namespace=f"mcp__{server}")
        return function(*tool[1:])

    @classmethod
    def events(cls, step, body):
        response = {"id": _id("resp")}
        yield {"type": "response.created", "response": response}
        if step.chunks:
            item = {"type": "message", "id": _id("msg"), "role": "assistant", "content": []}
            yield {"type": "response.output_item.added", "item": item}
            yield from ({"type": "response.output_text.delta", "delta": chunk} for chunk in step.stream())
            content = [{"type": "output_text", "text": "".join(step.chunks)}]
            yield {"type": "response.output_item.done", "item": {**item, "content": content}}
        if step.tool:
            yield {"type": "response.output_item.done", "item": {**cls.call(step.tool), "call_id": _id("call")}}
        usage = {"input_tokens": step.tokens, "output_tokens": 5, "total_tokens": step.tokens + 5}
        yield {"type": "response.completed", "response": {**response, "usage": usage}}

    @staticmethod
    def error(step):
        kind = "usage_limit_reached" if step.status == 429 else "invalid_request_error"
        return {"error": {"type": kind, "message": step.error}}


class Gemini:
    agent, path = "gemini", ":streamGenerateContent"

    @staticmethod
    def entries(body):
        for content in body["contents"]:
            for part in content["parts"] if content["role"] == "user" else []:
                if "functionResponse" in part:
                    yield "result", "\n".join(strings(part["functionResponse"]["response"]))
                elif "text" in part:
                    yield "user", part["text"]

    @staticmethod
    def call(tool):
        match tool:
            case "run", command, _:
                return "run_shell_command", {"command": command, "description": "Run a scripted command"}
            case "write", path, text:
                return "write_file", {"file_path": path, "content": text}
            case "mcp", server, name, arguments:
                return f"mcp_{server}_{name}", arguments
            case "native", name, arguments:
                return name, arguments
        raise NotImplementedError(f"Gemini has no {tool[0]} tool")

    @classmethod
    def events(cls, step, body):
        def candidate(part, **more):
            return {"candidates": [{"content": {"role": "model", "parts": [part]}, **more}]}

        yield from (candidate({"text": chunk}) for chunk in step.stream())
        last = {"text": ""}
        if step.tool:
            name, arguments = cls.call(step.tool)
            last = {"functionCall": {"name": name, "args": arguments}}
        usage = {"promptTokenCount": step.tokens, "candidatesTokenCount": 5, "totalTokenCount": step.tokens + 5}
        yield {**candidate(last, finishReason="STOP"), "usageMetadata": usage}

    @staticmethod
    def error(step):
        daily = {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": "RequestsPerDay"}]}
        quota = {"status": "RESOURCE_EXHAUSTED", "details": [daily]} if step.status == 429 else {}
        return {"error": {"code": step.status, "message": step.error, "status": "INVALID_ARGUMENT", **quota}}
