"""One message of ours: a card, the files that go with it, and the same as text for when Lark refuses the card."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from handoff.chat import actions
from handoff.chat.texts import hidden
from handoff.lark import cards, limits, markdown
from handoff.lark.cards import Element


class View(Struct):
    elements: list[Element]
    title: str = ""
    colour: cards.Colour = "blue"
    summary: str = ""  # What a phone's notification shows.
    files: dict[str, str] = {}  # Name to text.
    replaces: bool = False  # As the answer to a click, it takes the place of the clicked card.

    def card(self) -> cards.Card:
        return cards.card(self.elements, self.title, colour=self.colour, summary=self.summary)

    def text(self) -> str:
        return "\n".join(filter(None, [self.title, *_lines(self.elements)]))


def button(label: str, command: str, scope: str, style: cards.Style = "default", **bound: Any) -> Element:
    return cards.button(label, actions.sign(command, scope, **bound), style)


def submit_button(name: str, label: str, command: str, scope: str, **bound: Any) -> Element:
    """A second way to submit a form."""
    return {**button(label, command, scope, **bound), "name": name, "form_action_type": "submit"}


def code(text: str, language: str = "") -> Element:
    return cards.markdown(markdown.code_block(text, language))


def code_tail(text: str, most: int = 20_000) -> Element:
    return code(limits.clip(hidden(text), most, keep_end=True))


def by(words: str, user: str) -> Element:
    """Our words, followed by a person's name. Unlike a mention, it notifies nobody."""
    person = f" · <person id='{user}' show_name=true show_avatar=false></person>" if user.startswith("ou_") else ""
    return cards.markdown(markdown.escape(hidden(words)) + person)


def facts(*pairs: tuple[str, object]) -> Element:
    lines = (f"**{name}** {markdown.escape(limits.clip(hidden(str(value)), 1500))}" for name, value in pairs if value)
    return cards.markdown("\n".join(lines))


def _lines(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _lines(item)
    elif not isinstance(value, dict):
        return
    elif value.get("tag") == "button":
        yield f"{value['text']['content']}: {actions.command_of(value['behaviors'][0]['value'])}"
    elif "content" in value:
        yield _unescaped(value["content"]) if value["tag"] == "markdown" else value["content"]
    elif "options" not in value:
        yield from _lines(list(value.values()))


def _unescaped(content: str) -> str:
    return re.sub(r"&#(\d{2,3});", lambda match: chr(int(match[1])), content)
