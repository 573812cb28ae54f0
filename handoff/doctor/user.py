"""Checks of the user's settings, credentials and background work."""

import asyncio
import os
import shutil
from collections.abc import Iterator, Mapping

from handoff import __version__, config, control, files
from handoff.agents import profiles
from handoff.doctor.result import Result
from handoff.errors import HandoffError
from handoff.hook import spool
from handoff.lark import events
from handoff.lark import settings as lark
from handoff.notify import failures
from handoff.notify import settings as notify
from handoff.sessions import settings as sessions
from handoff.transfer import targets

_SECTIONS = {
    "lark": lark.LarkSettings,
    "notify": notify.Settings,
    "agents": profiles.Settings,
    "sessions": sessions.Settings,
}


def settings(more: Mapping[str, type]) -> Iterator[Result]:
    path = os.path.join(config.home(), config.SETTINGS)
    for name, shape in {**_SECTIONS, **more}.items():
        config.section(name, shape)
    if unknown := [str(name) for name in config.load() if name not in config.SECTIONS]:
        known = ", ".join(config.SECTIONS)
        yield Result("fail", "Settings", f"{path} has a section `{unknown[0]}`.", f"The sections are {known}.")
    else:
        yield Result("ok", "Settings", path if os.path.exists(path) else "all defaults")


def secrets() -> Iterator[Result]:
    path = os.path.join(config.home(), config.SECRETS)
    names = lark.webhook_names()
    for name in names:
        lark.webhook(name)
    if os.name != "nt" and (files.mode_of(path) or 0) & 0o077:
        yield Result("fail", "Secrets", f"other users can read {path}.", f"Run `chmod 600 {path}`.")
    if names:
        yield Result("ok", "Webhooks", f"{', '.join(names)} (only a post can test one: `handoff notify --to NAME`)")


def lark_app() -> Iterator[Result]:
    app = lark.app()
    if app is None:
        yield Result("skip", "Lark app", "none.", "`handoff lark init` sets one up, to drive agents from chat.")
        return
    from handoff.lark.client import bot_of

    bot = asyncio.run(bot_of(app))
    if app.owner:
        yield Result("ok", "Lark app", f"{bot.name} ({app.app_id}), owned by {app.owner}")
    else:
        yield Result("fail", "Lark app", f"nobody owns {bot.name}.", "Run `handoff lark bind-code`.")


def outbox() -> Iterator[Result]:
    unsent, untaken = failures.unsent(), spool.names()
    for root in dict.fromkeys(event.root for event in unsent):
        own = [event for event in unsent if event.root == root]
        stuck = any(event.state != "waiting" for event in own)
        yield from (Result("fail" if stuck else "warn", "Outbox", f"{root}: {line}") for line in failures.describe(own))
    if untaken:
        yield Result("warn", "Outbox", f"{len(untaken)} events are not cards yet.", "Run `handoff notify --flush`.")
    elif not unsent:
        yield Result("ok", "Outbox", "nothing waits")


def daemon() -> Iterator[Result]:
    status, has_app = control.status(), bool(lark.load().app_id)
    if status is None:
        detail = "not running, so the bot hears nobody." if has_app else "not running. It starts when it is needed."
        yield Result("warn" if has_app else "skip", "Daemon", detail, "Run `handoff daemon start`." * has_app)
        return
    if status["version"] == __version__:
        yield Result("ok", "Daemon", f"pid {status['pid']}")
    else:
        yield Result("warn", "Daemon", f"it runs version {status['version']}.", "Run `handoff daemon restart`.")
    for part, cause in status["failures"].items():
        yield Result("fail", "Daemon", f"its {part} failed: {cause}", "See `handoff daemon logs`.")
    if chat := status.get("chat"):
        sound = chat["connection"] == "connected" and not chat["detail"]
        yield Result("ok" if sound else "fail", "Connection", f"{chat['connection']} {chat['detail']}".strip())
        if chat["clicks"]:
            yield Result("ok", "Card buttons", "clicks arrive")
        else:
            fix = f"If a button shows 200340, add the callback {events.CLICK} by long connection, and publish the app."
            yield Result("skip", "Card buttons", "no click has arrived since the daemon connected.", fix)


def agents() -> Iterator[Result]:
    installed = ", ".join(profile.name for profile in targets.installed())
    try:
        profiles.get().executable()
        yield Result("ok", "Agents", f"{installed}; the default is {profiles.get().name}")
    except HandoffError as error:
        others = f"Installed: {installed}. `agents.default` chooses one." if installed else ""
        yield Result("warn" if lark.load().app_id else "skip", "Agents", str(error), others)
    if shutil.which("tmux"):
        yield Result("ok", "tmux", "terminal sessions can run")
    else:
        yield Result("skip", "tmux", "not installed.", "Only `handoff session start` needs it.")
