"""Editing an agent's JSON settings. Only the values that change are rewritten, so an edit can be undone exactly."""

import copy
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from handoff import files
from handoff.errors import HandoffError
from handoff.install.plan import Plan

_GAP = re.compile(r"[\s:]*")
_BLANK = "\ufeff \t\r\n"
_DECODER = json.JSONDecoder()


@dataclass
class _Member:
    """One element of an array or pair of an object: the space before it, its `"key": `, and its value's source."""

    key: str | None
    space: str
    label: str
    source: str
    value: Any


def read_json(plan: Plan, path: str) -> dict[str, Any]:
    """The settings as planned so far; empty for a missing or blank file."""
    text = (plan.read(path) or "").removeprefix("\ufeff")
    try:
        settings = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise HandoffError(f"{path}:{error.lineno}: not valid JSON ({error.msg}). Fix it and run this again.") from None
    except RecursionError:
        raise HandoffError(f"{path} is nested too deeply. Fix it and run this again.") from None
    if not isinstance(settings, dict):
        raise HandoffError(f"{path}:1: the settings must be a JSON object. Fix it and run this again.")
    return settings


def child(parent: dict[str, Any], key: str, kind: type, path: str) -> Any:
    """`parent[key]`, a `dict` or `list` that is created if missing. Any other type there is a refusal."""
    value = parent.setdefault(key, kind())
    if not isinstance(value, kind):
        expected = "an object" if kind is dict else "an array"
        raise HandoffError(f'{path}: "{key}" must be {expected}. Fix it and run this again.')
    return value


def edit_json(plan: Plan, path: str, change: Callable[[dict[str, Any]], None]) -> None:
    """Plan the file as it is after `change` has altered its settings in place. A file emptied by it is removed."""
    before = read_json(plan, path)
    after = copy.deepcopy(before)
    change(after)
    if after == before:
        return
    if not after:
        plan.write(path, None)
        return
    text = plan.read(path) or ""
    if not text.strip(_BLANK):
        text += "{}" + files.line_end(text)
    start, end = len(text) - len(text.lstrip(_BLANK)), len(text.rstrip(_BLANK))
    indent = re.search(r"\n([ \t]+)\S", text)
    body = _rewrite(text[start:end], before, after, files.line_end(text), indent[1] if indent else "  ")
    plan.write(path, text[:start] + body + text[end:])


def _rewrite(source: str, old: Any, new: Any, margin: str, indent: str) -> str:
    """`source`, which holds `old`, changed to hold `new`. `margin` is the line break and indent of its own line."""
    if old == new:
        return source
    if not (old and new and type(old) is type(new) and isinstance(old, dict | list)):
        return _dump(new, margin, indent)
    members, closing = _members(source)
    last_space = members[-1].space
    pieces = []
    for key, value in new.items() if isinstance(new, dict) else ((None, value) for value in new):
        # Of two pairs with one key, JSON readers take the last.
        candidates = members if key is None else reversed(members)
        kept = next((m for m in candidates if m.key == key and (key is not None or m.value == value)), None)
        if kept:
            members.remove(kept)
            pieces.append(kept.space + kept.label + _rewrite(kept.source, kept.value, value, kept.space, indent))
        else:
            label = "" if key is None else json.dumps(key, ensure_ascii=False) + ": "
            pieces.append(last_space + label + _dump(value, last_space, indent))
    return source[0] + ",".join(pieces) + closing


def _dump(value: Any, margin: str, indent: str) -> str:
    if "\n" not in margin:
        return json.dumps(value, ensure_ascii=False)
    line_start = ("\r\n" if "\r\n" in margin else "\n") + margin.rpartition("\n")[2]
    return json.dumps(value, ensure_ascii=False, indent=indent).replace("\n", line_start)


def _members(source: str) -> tuple[list[_Member], str]:
    """The members of a valid, non-empty array or object, and the text that closes it."""

    def skip(position: int) -> int:
        gap = _GAP.match(source, position)
        return gap.end() if gap else position

    members = []
    at = 1
    while True:
        label_start = value_start = skip(at)
        key = None
        if source[0] == "{":
            key, key_end = _DECODER.raw_decode(source, label_start)
            value_start = skip(key_end)
        value, end = _DECODER.raw_decode(source, value_start)
        members.append(
            _Member(key, source[at:label_start], source[label_start:value_start], source[value_start:end], value)
        )
        at = skip(end) + 1
        if source[at - 1] != ",":
            return members, source[end:]
