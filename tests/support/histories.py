"""Saved conversations in the agents' own formats, for sizes and shapes that a real run cannot give quickly."""

import json
import re
import uuid
from pathlib import Path


class Saved:
    def __init__(self, path, conversation):
        self.path, self.id = path, conversation
        path.parent.mkdir(parents=True, exist_ok=True)

    def append(self, row):
        with self.path.open("a") as file:
            file.write(json.dumps(row, separators=(",", ":")) + "\n")
        return self

    def turn(self, request, answer="ok"):
        return self.request(request).answer(answer)


class SavedClaude(Saved):
    def __init__(self, home, folder):
        conversation = str(uuid.uuid4())
        project = re.sub("[^A-Za-z0-9]", "-", str(folder))
        super().__init__(Path(home, ".claude/projects", project, f"{conversation}.jsonl"), conversation)
        self.folder, self.leaf = str(folder), None
        self.append({"type": "api-request-route", "sessionId": conversation})

    def row(self, kind, **fields):
        parent, self.leaf = self.leaf, str(uuid.uuid4())
        return self.append({"parentUuid": parent, "type": kind, "uuid": self.leaf, "cwd": self.folder, **fields})

    def request(self, text):
        return self.row("user", message={"role": "user", "content": text}, promptSource="typed")

    def blocks(self, *blocks, stop="end_turn"):
        message = {"id": uuid.uuid4().hex, "role": "assistant", "stop_reason": stop}
        for block in blocks:
            self.row("assistant", message={**message, "content": [block]})
        return self

    def answer(self, text):
        return self.blocks({"type": "text", "text": text})

    def tool(self, name, output="", failed=False, **arguments):
        call = uuid.uuid4().hex
        self.blocks({"type": "tool_use", "id": call, "name": name, "input": arguments}, stop="tool_use")
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        return self.row("user", message={"role": "user", "content": [result]})

    def bulk(self, size):
        return self.row("attachment", attachment={"type": "prompt_snapshot", "text": "x" * size})


class SavedCodex(Saved):
    def __init__(self, home, folder, source="cli"):
        conversation = str(uuid.uuid4())
        name = f"rollout-2027-01-02T10-00-00-{conversation}.jsonl"
        super().__init__(Path(home, ".codex/sessions/2027/01/02", name), conversation)
        meta = {"id": conversation, "cwd": str(folder), "source": source, "base_instructions": {"text": "x" * 22_000}}
        self.append({"type": "session_meta", "payload": meta})

    def event(self, kind, **fields):
        return self.append({"type": "event_msg", "payload": {"type": kind, **fields}})

    def request(self, text):
        return self.event("item_completed", item={"type": "UserMessage", "content": [{"type": "text", "text": text}]})

    def answer(self, text):
        self.event("item_completed", item={"type": "AgentMessage", "content": [{"type": "Text", "text": text}]})
        return self.event("task_complete")

    def bulk(self, size):
        return self.append({"type": "response_item", "payload": {"type": "message", "content": "x" * size}})


SAVED = {"claude": SavedClaude, "codex": SavedCodex}
