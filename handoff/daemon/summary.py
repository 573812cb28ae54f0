"""The daemon's status, for a person to read."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any


def lines(status: dict[str, Any]) -> Iterator[str]:
    yield f"Daemon    running since {_moment(status['started'])}, pid {status['pid']}, version {status['version']}"
    if status["upgrade_pending"]:
        yield "          a newer version takes over once the turns under way have ended"
    chat = status.get("chat")
    if chat is None:
        yield "Lark      no app is set up: run `handoff lark init`"
    else:
        yield f"Lark      {': '.join(filter(None, [chat['connection'], chat.get('detail')]))}"
    yield f"Sessions  {status['sessions']}, with {status['agents']} headless agents alive"
    yield f"Runs      {status['running']} running, {status['queued']} queued, {status['prompts']} waiting for an answer"
    for name, cause in status["failures"].items():
        yield f"Failed    {name}, to be tried again: {cause}"
    for refused in (chat or {}).get("refused", ()):
        yield f"Refused   user {refused['user']} in chat {refused['chat'] or '-'} at {_moment(refused['at'])}"


def _moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M}"
