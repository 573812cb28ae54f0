"""The `notify` section of the settings, and where a destination's name leads."""

import re
from dataclasses import dataclass, field

from handoff import config
from handoff.errors import HandoffError
from handoff.lark import settings as lark

OWNER = "owner"
DEFAULT_WEBHOOK = "default"


@dataclass(frozen=True)
class Settings:
    default: str = ""
    chats: dict[str, str] = field(default_factory=dict)
    gap_seconds: float = 2
    retry_seconds: float = 1
    timeout_seconds: float = 10
    linger_minutes: float = 360
    debounce_seconds: float = 3


@dataclass(frozen=True)
class Chat:
    """A group or a user that the app writes to."""

    app: lark.App
    id: str


Destination = lark.Webhook | Chat


def load() -> Settings:
    return config.section("notify", Settings)


def folded(name: str) -> str:
    name = lark.as_typed(name)
    return name if is_id(name) else name.lower()


def is_id(name: str) -> bool:
    return re.fullmatch(r"o[cu]_\w+", name, re.ASCII) is not None


def name_of(chosen: str) -> str:
    """The destination that a repository's choice, which may be empty, stands for."""
    if name := folded(chosen or load().default):
        return name
    webhooks = lark.webhook_names()
    if DEFAULT_WEBHOOK in webhooks:
        return DEFAULT_WEBHOOK
    if lark.load().app_id:
        return OWNER
    if len(webhooks) == 1:
        return webhooks[0]
    if webhooks:
        raise HandoffError(f"choose one of the webhooks {', '.join(webhooks)}: `handoff hooks install --to NAME`.")
    raise HandoffError("Lark is not set up. Run `handoff lark webhook` or `handoff lark init`.")


def resolve(chosen: str) -> Destination:
    name = name_of(chosen)
    if webhook := lark.webhook(name):
        return webhook
    chats = {folded(key): lark.as_typed(value) for key, value in load().chats.items()}
    if name != OWNER and name not in chats and not is_id(name):
        known = ", ".join([*lark.webhook_names(), *chats, OWNER])
        raise HandoffError(f"the destination is unknown. Run `handoff hooks install --to NAME` with one of: {known}.")
    app = lark.app()
    if app is None:
        raise HandoffError(f"the destination {name} needs an app. Run `handoff lark init`.")
    to = chats.get(name, app.owner if name == OWNER else name)
    if not to:
        raise HandoffError("the app has no owner. Run `handoff lark bind-code`.")
    return Chat(app, to)


def language_of(destination: Destination) -> lark.Language:
    return lark.language(destination.url if isinstance(destination, lark.Webhook) else None)
