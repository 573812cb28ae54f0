"""The `chat` section of the settings, and what the bridge needs of the others. A saved change counts at once."""

import os
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from msgspec import Meta

from handoff import config
from handoff.errors import HandoffError
from handoff.lark import settings as lark


@dataclass(frozen=True)
class Settings:
    users: tuple[str, ...] = ()
    admins: tuple[str, ...] = ()
    chats: tuple[str, ...] = ()
    require_mention: bool = True
    stream: bool = True
    show_tools: bool = True
    late_minutes: Annotated[float, Meta(ge=0, le=1_000_000)] = 10
    folder: str = "~"
    worktree_prefix: str = "feat"
    max_download_mb: Annotated[int, Meta(ge=1, le=100)] = 30
    shell: bool = False


@dataclass(frozen=True)
class Snapshot:
    version: tuple[object, ...] = ()
    chat: Settings = field(default_factory=Settings)
    app: lark.App | None = None
    language: str = "en"
    secrets: tuple[str, ...] = ()
    problem: str = ""  # Why the files cannot be read. Until they can, only the last known owner is heard.


_latest: dict[str, Snapshot] = {}


def snapshot() -> Snapshot:
    """Read again only when a file has changed, as every word that we say asks for the language."""
    home = config.home()
    version = tuple(_version(os.path.join(home, name)) for name in (config.SETTINGS, config.SECRETS))
    known = _latest.get(home, Snapshot())
    if known.version != version:
        known = replace(known, version=version, chat=Settings(), problem="")
        try:
            known = replace(known, app=lark.app(), language=lark.language(), secrets=config.secret_values())
            known = replace(known, chat=config.section("chat", Settings))
        except HandoffError as error:
            known = replace(known, problem=str(error))
        _latest[home] = known
    return known


def current() -> Settings:
    return snapshot().chat


def owner() -> str:
    app = snapshot().app
    return app.owner if app else ""


def save(changes: dict[tuple[str, str], Any]) -> None:
    """The keys are a section and a name in it."""

    def change(values: dict[str, Any]) -> None:
        for (section, name), value in changes.items():
            values[section] = values.get(section) or {}
            values[section][name] = value

    config.edit(change)


def _version(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return ()
    return status.st_ino, status.st_mtime_ns, status.st_size
