"""`handoff lark …`."""

import os
import pty
import subprocess
import termios

import pytest

from handoff.chat import pairing
from handoff.lark import settings
from tests.support.lark import APP_ID, APP_SECRET, OWNER
from tests.support.shell import HANDOFF, handoff
from tests.support.wait import until


def init(lark, home, *options, secret=APP_SECRET, **more):
    arguments = ["--app-id", APP_ID, "--app-secret-stdin", "--domain", lark.url, *options]
    return handoff(home, "lark", "init", *arguments, stdin=f"{secret}\r\n", **more)


def test_a_webhook_is_tested_signed_and_stored_privately(lark, home):
    url = lark.add_webhook("signing-secret")
    refused = handoff(home, "lark", "webhook", "--url", url, "--secret-stdin", stdin="wrong-secret", code=1).stderr
    assert "signing secret is wrong" in refused and url not in refused and settings.webhook("default") is None
    handoff(home, "lark", "webhook", "--url", f" “{url}” ", "--secret-stdin", stdin="signing-secret\n")
    assert "handoff will post" in lark.sent()[0].text
    assert settings.webhook("default") == settings.Webhook(url, "signing-secret")
    assert [path.stat().st_mode & 0o777 for path in (home / ".handoff", home / ".handoff/secrets.yaml")] == [
        0o700,
        0o600,
    ]


def test_what_is_not_given_is_asked_for(lark, home):
    keyboard, terminal = pty.openpty()
    command = [HANDOFF, "lark", "webhook", "--name", "Team", "--no-test"]
    asking = subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal, start_new_session=True)
    try:
        os.write(keyboard, f"{(url := lark.add_webhook())}\n".encode())
        until(lambda: not termios.tcgetattr(terminal)[3] & termios.ECHO, 20)
        os.write(keyboard, b"unseen\n")
        assert asking.wait(20) == 0
    finally:
        asking.kill()
    shown = os.read(keyboard, 10_000)
    assert b"Webhook address" in shown and b"Signing secret" in shown and b"unseen" not in shown
    assert settings.webhook("team") == settings.Webhook(url, "unseen") and not lark.calls


@pytest.mark.parametrize(
    ("url", "cause"), [("http://example.com/open-apis/bot/v2/hook/abc", "loopback only"), ("feishu", "looks like")]
)
def test_an_unsafe_or_wrong_address_is_refused(home, url, cause):
    assert cause in handoff(home, "lark", "webhook", "--url", url, "--no-test", code=1).stderr


def test_the_qr_flow_stores_the_app_and_whoever_scanned(lark, home):
    said = handoff(home, "lark", "init", "--domain", lark.url).stdout
    assert "█" in said and "addons=" in said and "card.action.trigger" in said and APP_SECRET not in said
    assert settings.app() == lark.app


def test_a_declined_qr_code_stores_nothing(lark, home):
    lark.registration.polls = ["access_denied"]
    assert "declined in Lark" in handoff(home, "lark", "init", "--domain", lark.url, code=1).stderr
    assert settings.app() is None


def test_credentials_are_checked_first_and_may_be_named_by_a_variable(lark, home):
    assert "secret is wrong" in init(lark, home, secret="mistyped", code=1).stderr and settings.app() is None
    init(lark, home, "--owner", OWNER, secret="${MY_SECRET}", env={"MY_SECRET": APP_SECRET})
    assert not any(APP_SECRET.encode() in path.read_bytes() for path in (home / ".handoff").glob("*.*"))
    os.environ["MY_SECRET"] = APP_SECRET
    assert settings.app() == lark.app


def test_a_different_owner_drops_the_pairings(lark, home):
    init(lark, home, "--owner", OWNER)
    pairing.set_paired("chat:oc_team", OWNER, True)
    init(lark, home)
    assert pairing.paired("chat:oc_team", OWNER) and settings.load().owner == OWNER
    init(lark, home, "--owner", "ou_other")
    assert pairing.paired("chat:oc_team", OWNER) is None
    handoff(home, "lark", "reset-owner")
    assert settings.load().owner == ""
