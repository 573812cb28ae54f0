"""Reading a TARGET as people write it."""

import unicodedata

from handoff.agents import profiles
from handoff.agents.profiles import Profile
from handoff.errors import HandoffError
from handoff.transfer.records import Party

# Hosts that we cannot drive. They fetch their tasks.
_PULLING = ("claude-desktop", "workbuddy", "person")


def normal(target: str) -> str:
    target = "-".join(unicodedata.normalize("NFKC", target).lower().replace(":", " : ").split()).replace("-:-", ":")
    return profiles.ALIASES.get(target, target)


def inbox_party(target: str) -> Party | None:
    """Who `inbox`, `inbox:NAME` or the name of a pulling host stands for. None for any other target."""
    kind, _, name = normal(target).partition(":")
    if kind == "inbox":
        return Party(name[:60] or "anyone")
    return Party(kind) if kind in _PULLING and not name else None


def backend(target: str) -> Profile | None:
    return next((profile for name, profile in profiles.load().items() if normal(name) == normal(target)), None)


def installed() -> list[Profile]:
    return [profile for profile in profiles.load().values() if _is_installed(profile)]


def _is_installed(profile: Profile) -> bool:
    try:
        return bool(profile.executable())
    except HandoffError:
        return False
