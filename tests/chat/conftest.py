import logging

import pytest

from handoff.chat import trust
from handoff.lark import limits
from tests.support.bridge import daemon, phone, set_settings  # noqa: F401  (fixtures)
from tests.support.inline_bridge import InlineBridge
from tests.support.terminal import private_tmux, trae  # noqa: F401  (fixtures)


@pytest.fixture
def bridge(phone, repo, caplog, monkeypatch):  # noqa: F811
    """Running, with `repo` as the default folder, confirmed. Lark's rate limits are off: the load test has them."""
    phone.lark.enforce_rates = False
    for name in ("PER_CHAT", "PER_MESSAGE", "PER_API"):
        monkeypatch.setattr(limits, name, ((10_000, 1),))
    set_settings("chat", folder=str(repo), users=["ou_user"], admins=["ou_admin"], chats=["oc_team"])
    # Choosing a backend checks that its program exists.
    set_settings("agents", profiles={name: {"command": "true"} for name in ("claude", "codex")})
    trust.grant(str(repo))
    running = InlineBridge().start()
    yield running
    running.stop()
    errors = [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
    assert not errors, [logging.Formatter().format(record) for record in errors]
