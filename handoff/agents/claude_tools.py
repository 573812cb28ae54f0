"""Claude Code's tool calls as prompts, and answers as its decisions. Its hooks use the same shapes."""

import json
from typing import Any

from handoff.agents.content import diff
from handoff.agents.events import Answer, Option, Prompt, Question

QUESTIONS = "AskUserQuestion"
_SUBJECTS = ("command", "file_path", "notebook_path", "pattern", "url", "query", "skill", "description", "path")


def subject(arguments: dict[str, Any]) -> str:
    """The command, path or query of a call."""
    return next((arguments[key] for key in _SUBJECTS if isinstance(arguments.get(key), str)), "")


def result_text(content: Any) -> str:
    """The text of a message or tool result, which is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    return "\n".join(str(block.get("text", "")) for block in blocks if block.get("type") == "text")


def prompt(prompt_id: str, tool: str, arguments: dict[str, Any]) -> Prompt:
    match tool, arguments:
        case "AskUserQuestion", {"questions": list(questions)}:
            return Prompt(prompt_id, "question", tool, questions=tuple(map(_question, questions)))
        case "Bash", {"command": str(command)}:
            outside = "Runs outside the sandbox. " if arguments.get("dangerouslyDisableSandbox") else ""
            return Prompt(prompt_id, "approval", tool, command, "bash", outside + arguments.get("description", ""))
        case "Write", {"file_path": str(path), "content": str(new)}:
            return Prompt(prompt_id, "approval", tool, diff(path, "", new), "diff", "Writes the whole file.")
        case "Edit", {"file_path": str(path), "old_string": str(old), "new_string": str(new)}:
            everywhere = "Replaces every occurrence." if arguments.get("replace_all") else ""
            return Prompt(prompt_id, "approval", tool, diff(path, old, new), "diff", everywhere)
        case "ExitPlanMode", {"plan": str(plan)}:
            return Prompt(prompt_id, "approval", tool, plan, "markdown")
    return Prompt(prompt_id, "approval", tool, json.dumps(arguments, ensure_ascii=False, indent=2), "json")


def decision(tool: str, arguments: dict[str, Any], answer: Answer) -> dict[str, Any]:
    if not answer.allow:
        return {"behavior": "deny", "message": answer.reason or "The user declined."}
    if tool == QUESTIONS:
        asked = (question["question"] for question in arguments["questions"])
        arguments = {**arguments, "answers": dict(zip(asked, map(", ".join, answer.choices), strict=False))}
    return {"behavior": "allow", "updatedInput": arguments}


def _question(asked: dict[str, Any]) -> Question:
    options = tuple(Option(each["label"], each.get("description", "")) for each in asked.get("options") or ())
    return Question(asked["question"], asked.get("header", ""), options, bool(asked.get("multiSelect")))
