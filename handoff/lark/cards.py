"""Building blocks of a card in schema 2.0. Every text is shown as it is, except in `markdown`."""

from collections.abc import Mapping
from typing import Any, Literal

from handoff.lark import limits
from handoff.lark.markdown import clean, defuse
from handoff.redact import mask

Card = dict[str, Any]
Element = dict[str, Any]
Colour = Literal["blue", "green", "orange", "red", "grey", "indigo"]
Style = Literal["default", "primary", "danger"]


def card(
    elements: list[Element],
    title: str = "",
    *,
    subtitle: str = "",
    colour: Colour = "blue",
    summary: str = "",
) -> Card:
    """`summary` is the preview in the chat list and in a phone's notification."""
    config: dict[str, Any] = {"update_multi": True}
    if summary:
        config["summary"] = {"content": _label(summary)["content"]}
    built: Card = {"schema": "2.0", "config": config, "body": {"elements": elements}}
    if title:
        built["header"] = {"title": _label(title), "template": colour} | (
            {"subtitle": _label(subtitle)} if subtitle else {}
        )
    return built


def text(content: str) -> Element:
    return {"tag": "div", "text": _plain(content)}


def note(content: str) -> Element:
    """Small and grey."""
    return {"tag": "div", "text": {**_plain(content), "text_size": "notation", "text_color": "grey"}}


def markdown(content: str) -> Element:
    """`content` is our own, or went through `markdown.safe`, `split`, `escape` or `code_block`."""
    return {"tag": "markdown", "content": content}


def rule() -> Element:
    return {"tag": "hr"}


def panel(title: str, elements: list[Element], *, expanded: bool = False) -> Element:
    # Without an icon, nothing shows that it opens.
    arrow = {"icon": {"tag": "standard_icon", "token": "down-small-ccm_outlined"}, "icon_expanded_angle": -180}
    header = {"title": _label(title), **arrow}
    return {"tag": "collapsible_panel", "expanded": expanded, "header": header, "elements": elements}


def button(label: str, value: Mapping[str, Any], style: Style = "default") -> Element:
    """`value` comes back in the `Click`."""
    behaviors = [{"type": "callback", "value": dict(value)}]
    return {"tag": "button", "text": _label(label), "type": style, "behaviors": behaviors}


def link_button(label: str, url: str) -> Element:
    return {"tag": "button", "text": _label(label), "behaviors": [{"type": "open_url", "default_url": url}]}


def row(*elements: Element) -> Element:
    """Side by side, wrapping on a narrow screen."""
    columns = [{"tag": "column", "width": "auto", "elements": [element]} for element in elements]
    return {"tag": "column_set", "flex_mode": "flow", "columns": columns}


def form(elements: list[Element], label: str, value: Mapping[str, Any], name: str = "form") -> Element:
    """Fields with a submit button, for a card's top level. Their values come back in `Click.form`, by name."""
    submit = {**button(label, value, "primary"), "name": f"{name}_submit", "form_action_type": "submit"}
    return {"tag": "form", "name": name, "elements": [*elements, submit]}


def text_input(name: str, placeholder: str = "", default: str = "") -> Element:
    return {"tag": "input", "name": name, "placeholder": _label(placeholder), "default_value": default, "width": "fill"}


def select(
    name: str, options: Mapping[str, str], placeholder: str = "", *, multiple: bool = False, chosen: str = ""
) -> Element:
    """`options` maps each value to its label."""
    return {
        "tag": "multi_select_static" if multiple else "select_static",
        "name": name,
        "placeholder": _label(placeholder),
        "options": [{"text": _label(label), "value": value} for value, label in options.items()],
        "width": "fill",
    } | ({} if not chosen else {"selected_values": [chosen]} if multiple else {"initial_option": chosen})


def click_answer(
    toast: str = "", card: Card | None = None, kind: Literal["info", "success", "warning", "error"] = "info"
) -> dict[str, Any]:
    """What a click's handler returns: a toast for whoever clicked, and a card to replace the clicked one."""
    answer: dict[str, Any] = {"toast": {"type": kind, "content": _label(toast)["content"]}} if toast else {}
    return answer | ({"card": {"type": "raw", "data": card}} if card else {})


def payload(card: Card) -> dict[str, object]:
    """What a webhook takes."""
    return {"msg_type": "interactive", "card": card}


def masked(value: Any, secrets: tuple[str, ...]) -> Any:
    """A copy with secrets hidden in everything that is shown. What a button sends back stays as it is."""
    if isinstance(value, list):
        return [masked(item, secrets) for item in value]
    if not isinstance(value, dict):
        return value
    copy = {key: item if key == "value" else masked(item, secrets) for key, item in value.items()}
    shown = (key for key in ("content", "default_value") if isinstance(copy.get(key), str))
    return copy | {key: mask(copy[key], secrets) for key in shown}


def _plain(content: str) -> Element:
    return {"tag": "plain_text", "content": defuse(clean(content))}


def _label(content: str) -> Element:
    return {"tag": "plain_text", "content": limits.shorten(defuse(clean(content)), limits.LABEL_CHARACTERS)}
