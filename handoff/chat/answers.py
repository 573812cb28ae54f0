"""The answers to an agent's questions, from a typed line or from a form."""

import re

from handoff.agents.events import Question
from handoff.chat import syntax
from handoff.chat.texts import Refusal

Choices = tuple[tuple[str, ...], ...]


def typed(questions: tuple[Question, ...], text: str) -> Choices:
    """`2`, `1,3`, an option's label or free text. Several questions are answered one a line, or with `|` between."""
    parts = [text] if len(questions) == 1 else re.split(r"\s*[|｜\n]\s*", text.strip())
    if len(parts) != len(questions):
        raise Refusal("answer_count", count=len(questions))
    return tuple(_one(question, part.strip()) for question, part in zip(questions, parts, strict=True))


def from_form(questions: tuple[Question, ...], form: dict[str, str | list[str]]) -> Choices:
    choices = []
    for index, question in enumerate(questions):
        picked = form.get(f"choice{index}") or []
        labels = _labels(question, [picked] if isinstance(picked, str) else picked)
        if question.free_text and (own := str(form.get(f"text{index}") or "").strip()):
            labels = (*labels, own) if question.multiple else (own,)
        choices.append(_checked(question, labels))
    return tuple(choices)


def _one(question: Question, text: str) -> tuple[str, ...]:
    if (literal := syntax.unquoted(text)) != text and question.free_text:
        return (literal,)
    words = re.split(r"[\s,，、]+", text)
    if question.options and all(syntax.number(word) is not None for word in words):
        return _checked(question, _labels(question, words))
    for option in question.options:
        if syntax.fold(option.label) == syntax.fold(text):
            return (option.label,)
    if text and not question.free_text:
        raise Refusal("answer_range", count=len(question.options))
    return _checked(question, (text,) if text else ())


def _labels(question: Question, words: list[str]) -> tuple[str, ...]:
    numbers = dict.fromkeys(syntax.number(word) or 0 for word in words)
    if not all(1 <= number <= len(question.options) for number in numbers):
        raise Refusal("answer_range", count=len(question.options))
    return tuple(question.options[number - 1].label for number in numbers)


def _checked(question: Question, labels: tuple[str, ...]) -> tuple[str, ...]:
    if not labels:
        raise Refusal("answer_missing", question=question.text)
    if len(labels) > 1 and not question.multiple:
        raise Refusal("answer_single", question=question.text)
    return labels
