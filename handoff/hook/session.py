"""`handoff hook session [FOLDER]`: how an agent in a managed terminal tells the daemon what it does.

Events are left as files in the session's folder, so none is lost while the daemon is away.
"""

from __future__ import annotations

import contextlib
import json
import os
import sys
import time

from handoff import control, files
from handoff.errors import HandoffError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDER_VARIABLE = "HANDOFF_TERMINAL"
EVENT_SUFFIX = ".event"
CONFIG_FILE = "agent-config"
RECONNECT_SECONDS = 0.5


def main(arguments: list[str]) -> int:
    folder = arguments[0] if arguments else os.environ.get(FOLDER_VARIABLE, "")
    payload = json.loads(sys.stdin.buffer.read())
    if not os.path.isdir(folder):
        return 0
    os.environ["HANDOFF_HOME"] = os.path.dirname(os.path.dirname(folder))
    name = payload["hook_event_name"]
    if name == "PermissionRequest":
        if decision := _ask(folder, payload):
            _say(name, decision=decision)
        return 0
    _record(folder, name, payload)
    if name == "SessionStart":
        config = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
        files.write_atomic(os.path.join(folder, CONFIG_FILE), os.fsencode(config))
    with contextlib.suppress(HandoffError):
        control.call("poke", timeout=2, id=os.path.basename(folder))
    if name == "SessionStart" and payload.get("source") in ("startup", "clear") and os.environ.get("HANDOFF_BRIEFED"):
        from handoff.notes import tree

        if tree.Notes(root := tree.find_root(payload["cwd"])).layout:
            from handoff.notes.brief import brief

            _say(name, additionalContext=brief(root))
    return 0


def _record(folder: str, name: str, payload: dict[str, Any]) -> None:
    event = {
        "name": name,
        "at": time.time(),
        "conversation": payload.get("session_id") or "",
        "text": payload.get("last_assistant_message") or payload.get("error") or "",
        "call": _call(payload),
    }
    path = os.path.join(folder, f"{time.time_ns():020}-{os.getpid()}{EVENT_SUFFIX}")
    files.write_atomic(path, json.dumps(event, ensure_ascii=False).encode(errors="replace"), mode=0o600)


def _ask(folder: str, payload: dict[str, Any]) -> Any:
    """The decision from afar, or None once the keyboard has answered. It waits for a daemon as long as it must."""
    request = {"id": os.urandom(8).hex(), "at": time.time(), "call": _call(payload)}
    request |= {"tool": payload["tool_name"], "arguments": payload["tool_input"]}
    agent = os.getppid()
    while os.path.isdir(folder) and os.getppid() == agent:
        with contextlib.suppress(control.NotRunning, control.NoAnswer):
            return control.call("permission", timeout=None, id=os.path.basename(folder), request=request)
        time.sleep(RECONNECT_SECONDS)
    return None


def _call(payload: dict[str, Any]) -> str:
    """What tells one tool call from another, since a permission request carries no id."""
    if not isinstance(arguments := payload.get("tool_input"), dict):
        return ""
    import zlib

    asked = {name: value for name, value in arguments.items() if name not in ("answers", "annotations")}
    return f"{payload.get('tool_name')} {zlib.crc32(json.dumps(asked, sort_keys=True).encode())}"


def _say(name: str, **output: object) -> None:
    print(json.dumps({"hookSpecificOutput": {"hookEventName": name, **output}}))
