"""Sessions as a command sees them: from outside the daemon."""

import asyncio
import re
import time
import unicodedata
from typing import Any

import msgspec

from handoff import control, store
from handoff.agents import profiles
from handoff.agents.events import Answer, Prompt, Question
from handoff.errors import HandoffError
from handoff.sessions import tables
from handoff.sessions.records import Session
from handoff.sessions.registry import Registry, real_folder
from handoff.sessions.terminal import dialects, launch, tmux
from handoff.sessions.terminal.arguments import Resume

_VERDICTS = {"allow": True, "yes": True, "deny": False, "no": False}
_UNSEEN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def start(name: str, agent: str | None, cwd: str, resume: Resume | None) -> Session:
    # What is missing is named before anything starts.
    profile = profiles.get(agent)
    dialects.of(profile)
    tmux.command()
    profile.executable()
    control.ensure_daemon()
    control.call("make_way", name=name, folder=real_folder(cwd) if resume else None)
    session = asyncio.run(launch.launch(_registry(), name, agent, cwd, resume))
    control.call("adopt", name=session.name)
    return session


def sessions() -> list[dict[str, Any]]:
    return _ask("sessions")


def prompts() -> list[tuple[str, Prompt]]:
    return [(each["session"], msgspec.convert(each["prompt"], Prompt)) for each in _ask("prompts")]


def plain(prompt: Prompt) -> dict[str, Any]:
    return {name: value for name, value in msgspec.to_builtins(prompt).items() if name != "type"}


def describe(session: str, prompt: Prompt) -> str:
    lines = [f"{prompt.id}  {prompt.kind} in {session}: {prompt.title}", prompt.reason, prompt.detail]
    for question in prompt.questions:
        lines.append(question.text + (" (choose any)" if question.multiple else ""))
        lines += (f"  {number}. {option.label}" for number, option in enumerate(question.options, 1))
    how = " ".join("ANSWER" for _ in prompt.questions) or "allow|deny"
    text = "\n".join(filter(None, [*lines, f"Answer with: handoff session answer {prompt.id} {how}"]))
    # A command must not be able to redraw itself as another.
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text)


def answer(prompt_id: str, words: list[str]) -> None:
    name, prompt = next((each for each in prompts() if each[1].id == prompt_id), ("", None))
    if not prompt or not control.call("answer", name=name, prompt=prompt_id, answer=_answer(prompt, words)):
        raise HandoffError(f"{prompt_id} does not wait for an answer. See `handoff session prompts`.")


def _answer(prompt: Prompt, words: list[str]) -> object:
    first = words[0].lower()
    if first == "deny" or (first in _VERDICTS and prompt.kind == "approval"):
        return msgspec.to_builtins(Answer(_VERDICTS[first], reason=" ".join(words[1:])))
    if len(words) != len(prompt.questions):
        wanted = (
            f"one answer for each of its {len(prompt.questions)} questions" if prompt.questions else "allow or deny"
        )
        raise HandoffError(f"that does not answer {prompt.id}. Give {wanted}.")
    return msgspec.to_builtins(Answer(choices=tuple(map(_choice, prompt.questions, words))))


def _choice(question: Question, word: str) -> tuple[str, ...]:
    labels = {str(number): option.label for number, option in enumerate(question.options, 1)}
    numbers = [part.strip() for part in unicodedata.normalize("NFKC", word).split(",")]
    if all(number in labels for number in numbers) and (question.multiple or len(numbers) == 1):
        return tuple(labels[number] for number in numbers)
    if question.free_text or word in labels.values():
        return (word,)
    raise HandoffError(f"{word} is not a choice for: {question.text} Give its number.")


def _registry() -> Registry:
    return Registry(tables.connect(), time.time)


def _ask(method: str) -> list[dict[str, Any]]:
    """No daemon is started only to hear that there are no sessions."""
    if not store.exists() or not _registry().where():
        return []
    control.ensure_daemon()
    return list(control.call(method))
