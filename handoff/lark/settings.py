"""The `lark` section of the settings, and the credentials that go with it."""

import ipaddress
import re
import unicodedata
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlsplit

from handoff import config
from handoff.errors import HandoffError

APP_SECRET = "lark.app_secret"
BRANDS = {"feishu": "feishu.cn", "lark": "larksuite.com"}
Language = Literal["en", "zh"]


@dataclass(frozen=True)
class LarkSettings:
    app_id: str = ""
    domain: str = "feishu"
    owner: str = ""
    language: Literal["auto", "en", "zh"] = "auto"


@dataclass(frozen=True)
class App:
    app_id: str
    secret: str = field(repr=False)
    base_url: str
    owner: str = ""


@dataclass(frozen=True)
class Webhook:
    url: str = field(repr=False)
    secret: str = field(default="", repr=False)


def load() -> LarkSettings:
    return config.section("lark", LarkSettings)


def app() -> App | None:
    """The stored app, or None before `handoff lark init`."""
    settings = load()
    if not settings.app_id:
        return None
    secret = config.secret(APP_SECRET)
    if not secret:
        raise HandoffError(f"the secret of the app {settings.app_id} is missing. Run `handoff lark init`.")
    return App(settings.app_id, secret, base_url(settings.domain), settings.owner)


def store_app(app_id: str, secret: str, domain: str, owner: str) -> None:
    config.store_secret(APP_SECRET, secret)
    _update(app_id=app_id, domain=domain, owner=owner)


def set_owner(open_id: str) -> None:
    """An empty id leaves the app without an owner."""
    _update(owner=open_id)


def _update(**values: str) -> None:
    def change(settings: dict[str, Any]) -> None:
        settings["lark"] = settings.get("lark") or {}
        settings["lark"].update(values)

    config.edit(change)


def webhook_names() -> list[str]:
    return [match[1] for key in config.load(config.SECRETS) if (match := re.fullmatch(r"webhook\.(.+)\.url", str(key)))]


def webhook(name: str) -> Webhook | None:
    url = config.secret(f"webhook.{name}.url")
    return Webhook(webhook_url(url), config.secret(f"webhook.{name}.secret") or "") if url else None


def store_webhook(name: str, url: str, secret: str) -> None:
    """Whoever has the address can post, so it is a secret too. Both change in one write."""
    values = {f"webhook.{name}.url": url, f"webhook.{name}.secret": secret}
    config.edit(lambda secrets: secrets.update(values), config.SECRETS)


def language(url: str | None = None) -> Language:
    """The setting, else Chinese for Feishu and English otherwise. `url` is a webhook's, in place of the app's."""
    settings = load()
    if settings.language != "auto":
        return settings.language
    url = url or (base_url(settings.domain) if settings.app_id else "")
    return "zh" if (urlsplit(url).hostname or "").endswith(BRANDS["feishu"]) else "en"


def base_url(domain: str, service: str = "open") -> str:
    brand = as_typed(domain).lower()
    if brand in BRANDS:
        return f"https://{service}.{BRANDS[brand]}"
    return _checked(domain, "the domain must be feishu, lark or an https address").rstrip("/")


def webhook_url(url: str) -> str:
    expected = "a webhook address looks like https://open.feishu.cn/open-apis/bot/v2/hook/ID"
    url = _checked(url, expected)
    if not re.search(r"/hook/[\w-]+/?$", urlsplit(url).path):
        raise HandoffError(f"{expected}. Copy it from the bot's settings in the group.")
    return url.rstrip("/")


def as_typed(value: str) -> str:
    """A pasted id or address, without the quotes, spaces and full-width forms that come along."""
    return unicodedata.normalize("NFKC", value).strip(" \t\r\n\ufeff\u200b\"'“”<>")


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _checked(url: str, expected: str) -> str:
    # The address may be a secret, so no message repeats it.
    url = as_typed(url)
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not re.fullmatch(r"[!-~]{1,2000}", url) or "@" in parts.netloc or "\\" in url:
        raise HandoffError(f"{expected}. Check it and try again.")
    if parts.scheme == "http" and not is_loopback(url):
        raise HandoffError("plain http would expose the secret, and is accepted for loopback only. Use https.")
    return url
