"""The settings that chat may change, the Lark app, and pairing."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from handoff.chat import actions, pairing, settings, syntax, views
from handoff.chat.access import Role
from handoff.chat.context import Call, Reply, Usage
from handoff.chat.request import kind_of, place_of
from handoff.chat.texts import Refusal, one_line, t
from handoff.chat.views import View
from handoff.lark import cards
from handoff.lark import settings as lark
from handoff.lark.client import bot_of
from handoff.sessions import settings as session_settings

_SWITCH = {
    **dict.fromkeys(["on", "true", "yes", "1", "是", "开"], True),
    **dict.fromkeys(["off", "false", "no", "0", "否", "关"], False),
}
_EMPTY = ("", "none", "-", "无")


@dataclass(frozen=True)
class Option:
    section: str
    read: Callable[[str], Any]  # None if the word is no value for it.
    choices: tuple[str, ...] = ()


_ON_OFF = ("on", "off")
_LANGUAGES = ("auto", "en", "zh")
# `shell` and the agents' profiles are not here: only the local file changes those.
OPTIONS = {
    "language": Option("lark", lambda word: word if word in _LANGUAGES else None, _LANGUAGES),
    "require_mention": Option("chat", _SWITCH.get, _ON_OFF),
    "stream": Option("chat", _SWITCH.get, _ON_OFF),
    "show_tools": Option("chat", _SWITCH.get, _ON_OFF),
    "interrupt": Option("sessions", _SWITCH.get, _ON_OFF),
    "timeout_minutes": Option("sessions", lambda word: 0 if word == "off" else syntax.amount(word)),
    "late_minutes": Option("chat", lambda word: 0 if word == "off" else syntax.amount(word)),
}
LISTS = {"users": "ou_", "admins": "ou_", "chats": "oc_"}
# The form would undo whatever was changed since it was sent.
FORM_SECONDS = 3600


async def configure(call: Call) -> Reply:
    name, value = syntax.first_word(re.sub(r"^(\w+)[=＝:：]", r"\1 ", call.argument))
    if call.request.form:
        asked = {name: str(value) for name, value in call.request.form.items()}
    elif not name:
        return _form(call)
    elif not value and syntax.fold(name) in (*OPTIONS, *LISTS):
        raise Usage
    else:
        asked = {syntax.fold(name).replace("-", "_"): value}
    before = _values()
    wanted = {name: _read(call, name, value) for name, value in asked.items()}
    changes = {name: value for name, value in wanted.items() if _shown(value) != _shown(before[name])}
    if changes.keys() & LISTS.keys():
        call.require(Role.OWNER)
    settings.save({(OPTIONS[name].section if name in OPTIONS else "chat", name): changes[name] for name in changes})
    words = "; ".join(f"{name}: {_shown(value) or t('nobody')}" for name, value in changes.items())
    saved = t("config_saved", changes=one_line(words, 3000)) if changes else t("config_unchanged")
    return View([views.by(saved, call.request.sender)], replaces=True)


async def show_account(call: Call) -> Reply:
    app = call.chat.post.client.app
    facts = views.facts(
        (t("fact_app"), app.app_id),
        (t("fact_domain"), app.base_url),
        (t("role_owner"), settings.owner()),
        (t("fact_connection"), call.chat.connection()),
    )
    return View([facts, cards.note(t("account_hint"))], t("account_title"))


async def change_account(call: Call) -> Reply:
    if kind_of(call.scope) != "user":
        raise Refusal("account_private")
    form, old = call.request.form, lark.load()
    words = [lark.as_typed(str(word)) for word in call.argument.split() or map(form.get, ("app_id", "secret"))]
    if not (call.argument or form):
        secret = {**cards.text_input("secret", "App Secret"), "input_type": "password"}
        fields = [cards.text_input("app_id", "App ID", old.app_id), secret]
        value = actions.sign("/account change", call.scope, lifetime=FORM_SECONDS)
        return View([cards.text(t("account_text")), cards.form(fields, t("submit"), value)], t("account_title"))
    app_id, secret_text, *brand = [*words, ""][: max(2, len(words))]
    valid = re.fullmatch(r"cli_\w+", app_id, re.ASCII) and re.fullmatch(r"[\w-]+", secret_text, re.ASCII)
    if not valid or brand not in ([], ["feishu"], ["lark"]):
        raise Usage
    domain = brand[0] if brand else old.domain
    bot = await bot_of(lark.App(app_id, secret_text, lark.base_url(domain)))
    # A person has another id in each app, so the owner has to be found again.
    same_app = app_id == old.app_id
    if not same_app:
        pairing.drop_pairings()
    done = t("account_same") if same_app else t("account_new", name=bot.name, code=pairing.new_bind_code())
    # Sent first: once the settings change, this connection is gone.
    await call.chat.post.send(call.request.address, f"{done} {t('account_recall')}" if call.argument else done)
    lark.store_app(app_id, secret_text, domain, old.owner if same_app else "")
    return None


async def attach(call: Call) -> Reply:
    """The code was checked at the door, as nothing else is heard from a chat that is not paired."""
    if "code" not in call.request.confirmed:
        raise Refusal("attach_wrong")
    return t("attached")


async def detach(call: Call) -> Reply:
    pairing.set_paired(place_of(call.scope), settings.owner(), False)
    call.sessions.unpoint(call.scope)
    return t("detached")


def _values() -> dict[str, Any]:
    sections = {"chat": settings.current(), "lark": lark.load(), "sessions": session_settings.load()}
    return {
        name: getattr(sections[OPTIONS[name].section if name in OPTIONS else "chat"], name)
        for name in (*OPTIONS, *LISTS)
    }


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return ", ".join(value) if isinstance(value, list | tuple) else value if isinstance(value, str) else f"{value:g}"


def _read(call: Call, name: str, text: str) -> Any:
    if name in LISTS:
        return _read_list(call, name, text)
    if name not in OPTIONS:
        raise Refusal("config_unknown", name=one_line(name, 40), names=", ".join([*OPTIONS, *LISTS]))
    if (value := OPTIONS[name].read(syntax.fold(text.strip()))) is None:
        raise Refusal("config_bad_value", name=name, expected=", ".join(OPTIONS[name].choices) or t("some_minutes"))
    return value


def _read_list(call: Call, name: str, text: str) -> list[str]:
    """Ids replace the list, and after `+` or `-` they change it. A mention is that person, and `here` this chat."""
    for person, open_id in sorted(call.request.mentions.items(), key=lambda pair: -len(pair[0])):
        text = text.replace(f"@{person}", f" {open_id} ")
    if (text := lark.as_typed(text)).lower() in _EMPTY:
        return []
    ids, sign = list(getattr(settings.current(), name)) if text[0] in "+-" else [], "+"
    for word in re.findall(r"[+-]|[^\s,;、+-]+", text):
        word = call.request.chat if word.lower() == "here" else word
        if word in ("+", "-"):
            sign = word
        elif not re.fullmatch(LISTS[name] + r"\w+", word, re.ASCII):
            raise Refusal("config_bad_id", word=one_line(word, 40), prefix=LISTS[name])
        else:
            ids = [each for each in ids if each != word] + ([word] if sign == "+" else [])
    return ids


def _form(call: Call) -> View:
    fields = []
    for name, value in _values().items():
        choices, shown = OPTIONS[name].choices if name in OPTIONS else (), _shown(value)
        # Lark's text box holds 1,000 characters. A longer list is changed with + and -.
        if name in LISTS and (call.role < Role.OWNER or len(shown) > 900):
            continue
        fields.append(cards.note(f"{t(f'option_{name}')} ({name})"))
        select = cards.select(name, {each: each for each in choices}, chosen=shown)
        fields.append(select if choices else cards.text_input(name, name, shown))
    form = cards.form(fields, t("save"), actions.sign("/config", call.scope, lifetime=FORM_SECONDS))
    hint = cards.note(t("or_type", commands="/config show_tools off · /config users +@… · /config chats +here"))
    return View([form, hint], t("config_title"))
