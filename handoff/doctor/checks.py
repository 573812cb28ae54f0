"""Every check, in the order shown."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from handoff.doctor import repository, user
from handoff.doctor.result import Result
from handoff.errors import HandoffError


def run(root: str, sections: Mapping[str, type] | None = None) -> list[Result]:
    """`sections` are the settings of the layers above this one, which it cannot import."""
    checks: dict[str, Callable[[], Iterator[Result]]] = {
        "Notes": partial(repository.notes, root),
        "Hooks": partial(repository.installed_hooks, root),
        "Commit cards": partial(repository.commit_cards, root),
        "Settings": partial(user.settings, sections or {}),
        "Secrets": user.secrets,
        "Lark app": user.lark_app,
        "Outbox": user.outbox,
        "Daemon": user.daemon,
        "Agents": user.agents,
    }
    results = []
    for name, check in checks.items():
        try:
            results += list(check())
        except (HandoffError, OSError) as error:
            results.append(Result("fail", name, str(error)))
    return results
