"""What Lark refuses in a card of schema 2.0. Where its documents are silent or disagree, the stricter reading."""

import re

import mistune

from tests.support.lark.state import Refusal, need, nodes

_FIELDS = {"input", "select_static", "multi_select_static", "checker"}
_TAGS = _FIELDS | {"div", "markdown", "plain_text", "lark_md", "hr", "img", "button", "form", "table"}
_TAGS |= {"column_set", "column", "collapsible_panel", "standard_icon", "interactive_container"}
_COLOURS = "blue wathet turquoise green yellow orange red carmine violet purple indigo grey default"
_parse = mistune.create_markdown(renderer=None, plugins=["table"])


def check_card(card, uploads):
    """Raises a `Refusal` with the card's own code. Sending a message wraps it in 230099."""
    need(isinstance(card, dict), 200621, "parse card json err")
    need(card.get("schema") == "2.0", 300303, "only schema 2.0 is supported")
    need(set(card) <= {"schema", "config", "header", "body", "card_link"}, 200621, "unknown property")
    need(isinstance(card.get("body", {}).get("elements"), list), 200621, "body.elements is missing")
    need(card.get("config", {}).get("update_multi", True), 300302, "update_multi must be true")
    need(card.get("header", {}).get("template", "blue") in _COLOURS.split(), 200621, "unknown header template")
    elements = [node for node in nodes(_without_values(card)) if "tag" in node]
    need(len(elements) <= 200, 300305, "element exceeds the limit")
    ids = [node["element_id"] for node in elements if "element_id" in node]
    need(len(ids) == len(set(ids)), 300301, "duplicate element_id")
    need(all(re.fullmatch(r"[A-Za-z]\w{0,19}", each, re.ASCII) for each in ids), 300301, "invalid element_id")
    tables = 0
    for node in elements:
        tag = node["tag"]
        need(tag in _TAGS, 200861, f"cards of schema V2 no longer support this capability; unsupported tag {tag}")
        if tag in ("markdown", "lark_md", "plain_text"):
            need(isinstance(node.get("content"), str), 200621, "content must be a string")
        if tag in ("markdown", "lark_md"):
            tables += _check_markdown(node["content"], uploads)
        if tag == "button" or tag in _FIELDS:
            label = node.get("text") or node.get("placeholder") or {}
            need(len(label.get("content", "")) <= 100, 200621, "a label is over 100 characters")
        if tag == "img":
            need(node.get("img_key") in uploads, 200570, "card contains invalid image keys")
        if tag == "button":
            _check_button(node)
        if tag == "form":
            _check_form(node, card)
        tables += tag == "table"
    need(tables <= 5, 11310, "card table number over limit")
    names = [node["name"] for node in elements if "name" in node]
    need(len(names) == len(set(names)), 200530, "duplicate name")


def check_sent_card(card, uploads):
    try:
        check_card(card, uploads)
    except Refusal as refusal:
        code = 11310 if refusal.code == 300305 else refusal.code
        raise Refusal(
            230099, f"Failed to create card content, ext=ErrCode: {code}; ErrMsg: {refusal.message}"
        ) from None


def _without_values(value):
    """A button's value is the sender's own data, whatever keys it has."""
    if isinstance(value, dict):
        return {
            key: {} if key == "value" and isinstance(item, dict) else _without_values(item)
            for key, item in value.items()
        }
    return list(map(_without_values, value)) if isinstance(value, list) else value


def _check_markdown(text, uploads):
    """The number of tables. Mention-all is off in every group here, and code is given no benefit of the doubt."""
    need(not re.search(r"<at\s+ids?=[\"']?all", text, re.I), 100290, "there is an invalid user resource (at/person)")
    for key in re.findall(r"!\[[^\[\]]*\]\(([^)\s]*)", text):
        need(key in uploads, 200570, "card contains invalid image keys")
    tokens = list(nodes(_parse(text))) if "|" in text or "![" in text else []
    for token in tokens:
        need(token.get("type") != "image" or token["attrs"]["url"] in uploads, 200570, "invalid image keys")
    tables = sum(token.get("type") == "table" for token in tokens)
    need(tables <= 4, 11310, "card table number over limit")
    return tables


def _check_button(button):
    need(button.get("behaviors") or "form_action_type" in button, 200621, "a button needs behaviors")
    for behavior in button.get("behaviors", ()):
        is_link = behavior.get("type") == "open_url" and re.match("https?://", behavior.get("default_url", ""))
        is_callback = behavior.get("type") == "callback" and isinstance(behavior.get("value"), dict)
        need(is_link or is_callback, 200621, "invalid behavior")


def _check_form(form, card):
    need(form in _without_values(card)["body"]["elements"], 11310, "a form must be at the root")
    inside = [node for node in nodes(form["elements"]) if "tag" in node]
    need(not any(node["tag"] in ("form", "table") for node in inside), 11310, "a form cannot hold a form or table")
    need(any(node.get("form_action_type") == "submit" for node in inside), 11310, "a form needs a submit button")
    named = [form, *(node for node in inside if node["tag"] in _FIELDS | {"button"})]
    need(all(node.get("name") for node in named), 200530, "a form's components need names")
