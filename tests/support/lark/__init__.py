"""A strict Lark on loopback, which the real SDKs can talk to. `server.Lark` is what a test holds."""

import pytest

APP_ID = "cli_a1b2c3d4e5f60001"
APP_SECRET = "emulatedAppSecret0123456789abcde"
BOT = "ou_bot"
OWNER = "ou_owner"
GROUP = "oc_team"


@pytest.fixture
def lark():
    # Imported here, so that tests without Lark do not pay for aiohttp and the SDK.
    from tests.support.lark.server import Lark

    with Lark() as server:
        yield server
