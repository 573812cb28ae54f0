"""What each agent event gets back. Only what that event accepts, and usually nothing."""

from __future__ import annotations

import json
import os
import re
import zlib

from handoff import git
from handoff.notes import checkpoint, marks, tree
from handoff.notes.marks import Mark

_REMINDER_BYTES = 2000
_POLITE = r"(?:(?:please|pls|ok|okay|now|yes|so|and|let'?s|can you|could you|go ahead and)[ ,.!]+){0,4}"
_ASKS_TO_CONTINUE = (
    rf"^\W{{0,5}}{_POLITE}(?:continue|resume|keep going|carry on|go on)"
    r"(?:\W*$|[,.!;:] | (?:please|now|from|where|with|on|work|working|it|the|this|that|my|our|your|what|last)\b)"
    r"|\bleft off\b|\bwhere were we\b|\bpick (?:it |this |things )?(?:back )?up (?:where|from|again)"
    r"|\b(?:continue|resume) (?:the |my |our |your )?(?:previous |last )?(?:work|task|session)\b"
    r"|\bhand (?:\w+ ){0,4}(?:off|over)\b|\bhand (?:it|this|the rest)\b|(?<![\w/.`-])hand-?(?:off|over)(?![\w/`-]|\.\w)"
    r"|(?:^|[，。,.！!请你们\s])(?:继续|接着)|恢复(?:一下)?(?:上下文|任务|工作|进度|上次|之前)|交接|接力|接手|移交|转交|做到哪"
)
_REMINDER = "Code changed in this conversation, and the handoff notes did not."
_RECORD = "`handoff update` and `handoff log`"


def respond(text: str) -> str:
    try:
        event = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return ""
    if not isinstance(event, dict):
        return ""
    name, cwd = event.get("hook_event_name"), event.get("cwd")
    if name == "UserPromptSubmit" and not asks_to_continue(str(event.get("prompt"))):
        return ""
    notes = tree.Notes(tree.find_root(cwd if isinstance(cwd, str) and os.path.isdir(cwd) else "."))
    conversation = str(event.get("session_id") or "")
    if name in ("SessionStart", "UserPromptSubmit"):
        context = _brief(notes, conversation, is_start=name == "SessionStart")
        # An agent that the daemon runs has had its first brief with its first message.
        if not context or (os.environ.get("HANDOFF_BRIEFED") and event.get("source") in ("startup", "clear")):
            return ""
        return _json({"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}})
    if notes.layout is None or name not in ("Stop", "PreCompact", "SessionEnd"):
        return ""
    checkpoint.save(notes.root)
    lapse = _lapse(notes, conversation)
    if name == "Stop":
        return _remind(notes.root, conversation, lapse) if lapse and not event.get("stop_hook_active") else ""
    if name == "SessionEnd" and not lapse:
        marks.remove(notes.root, conversation)
    # Claude Code gives this to its summariser. Codex, whose events have a turn id, takes no text here.
    if name == "PreCompact" and lapse and "turn_id" not in event:
        return f"{_REMINDER} Keep in the summary what changed and why, so that it can be recorded with {_RECORD}.\n"
    return ""


def asks_to_continue(prompt: str) -> bool:
    """A request is at the start or the end. The middle of a long prompt is pasted material."""
    prompt = prompt.strip().lower()
    return bool(re.search(_ASKS_TO_CONTINUE, prompt if len(prompt) < 600 else f"{prompt[:300]} {prompt[-300:]}"))


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) + "\n"


def _brief(notes: tree.Notes, conversation: str, is_start: bool) -> str:
    from handoff.notes.brief import render_brief, without_notes
    from handoff.notes.facts import Facts

    if notes.layout is None:
        return "\n".join(without_notes(notes.root))
    facts = Facts(notes, conversation)
    brief = render_brief(facts)
    checksum = zlib.crc32(brief.encode())
    known = marks.load(notes.root, conversation)
    if known and known.brief == checksum and not is_start:
        # The whole brief is in the context already.
        return render_brief(facts, _REMINDER_BYTES)
    mark = Mark(facts.drift.fingerprint, marks.notes_checksum(notes))
    mark = known if known and known.notes == mark.notes else mark
    mark.brief = checksum
    marks.save(notes.root, conversation, mark)
    return brief


def _lapse(notes: tree.Notes, conversation: str) -> Mark | None:
    """The conversation's mark, if the code has changed since it and the notes have not."""
    from handoff.notes.code import read_code

    code = read_code(notes.root)
    if code is None:
        return None
    now = Mark(code.fingerprint(), marks.notes_checksum(notes))
    mark = marks.load(notes.root, conversation)
    if mark is None and _last_saved(notes.root, list(code.uncommitted)) > _last_saved(notes.root, [*tree.LIVE_PATHS]):
        # The hooks were installed during this conversation, so only the files' times can tell.
        mark = Mark("", now.notes)
    if mark and mark.shows_lapse(now.code, now.notes):
        return mark
    marks.save(notes.root, conversation, now)
    return None


def _last_saved(root: str, paths: list[str]) -> float:
    full_paths = (os.path.join(root, path) for path in paths)
    return max((os.lstat(path).st_mtime for path in full_paths if os.path.lexists(path)), default=0)


def _remind(root: str, conversation: str, mark: Mark) -> str:
    if mark.reminded:
        return ""
    mark.reminded = True
    marks.save(root, conversation, mark)
    if (git.setting(root, "closeout") or "").lower() == "ask":
        return _json({"decision": "block", "reason": f"{_REMINDER} Record the work with {_RECORD}, then finish."})
    # Anything that reaches the model from Stop costs another model call, so this goes to the person.
    return _json({"systemMessage": f"handoff: {_REMINDER} Ask the agent to close out, or use {_RECORD}."})
