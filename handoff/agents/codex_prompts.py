"""What Codex's app-server asks of its client, as a prompt and a function from the answer to the response."""

import json
import shlex
from collections.abc import Callable

from handoff.agents.content import diff
from handoff.agents.events import Answer, Option, Prompt, Question
from handoff.agents.rpc import Json

Asked = tuple[Prompt, Callable[[Answer], Json]]


def translate(prompt_id: str, method: str, params: Json, item: Json) -> Asked | None:
    """`item` is the one that the request is about, as it was announced. None for a request that we cannot show."""
    reason = params.get("reason") or ""
    match method:
        case "item/commandExecution/requestApproval":
            command = script(params.get("command") or item.get("command") or "")
            if network := params.get("networkApprovalContext"):
                reason = f"{reason} Connects to {network['host']}.".strip()
            return Prompt(prompt_id, "approval", "Bash", command, "bash", reason), _decision
        case "item/fileChange/requestApproval":
            if root := params.get("grantRoot"):
                reason = f"{reason} Allows writing under {root}.".strip()
            patch = "\n".join(map(_patch, item.get("changes", ())))
            return Prompt(prompt_id, "approval", "Edit", patch, "diff", reason), _decision
        case "item/permissions/requestApproval":
            wanted = params["permissions"]
            prompt = Prompt(prompt_id, "approval", "Permissions", _json(wanted), "json", reason)
            return prompt, lambda answer: {"permissions": wanted if answer.allow else {}, "scope": "turn"}
        case "item/tool/requestUserInput":
            ids = [question["id"] for question in params["questions"]]
            prompt = Prompt(prompt_id, "question", "Question", questions=tuple(map(_question, params["questions"])))
            return prompt, lambda answer: _answers(ids, answer)
        # An MCP tool call is approved through a form that has no fields.
        case "mcpServer/elicitation/request" if not (params.get("requestedSchema") or {}).get("properties"):
            shown = (params.get("_meta") or {}).get("tool_params", params.get("url", {}))
            prompt = Prompt(prompt_id, "approval", params["serverName"], _json(shown), "json", params["message"])
            return prompt, lambda answer: {"action": "accept", "content": {}} if answer.allow else {"action": "decline"}
    return None


def script(command: str | list[str]) -> str:
    """The command without the `bash -lc` that Codex puts around it."""
    try:
        words = shlex.split(command) if isinstance(command, str) else command
    except ValueError:
        return str(command)
    # Only the system's shells are dropped: `./bash -c ls` runs a program that the approver must see.
    folder, _, shell = words[0].rpartition("/") if len(words) == 3 else ("", "", "")
    system = folder in ("/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin")
    if system and shell in ("sh", "bash", "zsh") and words[1] in ("-c", "-lc"):
        return words[2]
    return command if isinstance(command, str) else shlex.join(command)


def _decision(answer: Answer) -> Json:
    return {"decision": "accept" if answer.allow else "decline"}


def _answers(ids: list[str], answer: Answer) -> Json:
    choices = answer.choices if answer.allow else ()
    return {"answers": {key: {"answers": list(chosen)} for key, chosen in zip(ids, choices, strict=False)}}


def _question(asked: Json) -> Question:
    options = tuple(Option(each["label"], each.get("description", "")) for each in asked.get("options") or ())
    return Question(asked["question"], asked.get("header", ""), options)


def _patch(change: Json) -> str:
    path, kind, text = change["path"], change["kind"], change["diff"]
    if kind["type"] == "update":
        return f"--- {path}\n+++ {kind.get('move_path') or path}\n{text.rstrip()}"
    return diff(path, "", text) if kind["type"] == "add" else diff(path, text, "")


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)
