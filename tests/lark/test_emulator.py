"""The emulator is our only Lark, so it is held to Lark's SDKs and to Lark's documented rules."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from handoff.lark import cards, http
from handoff.lark.client import Client
from handoff.lark.errors import ContentRefused, Gone, RateLimited
from tests.support.lark import APP_ID, APP_SECRET, GROUP
from tests.support.wait import until

TABLE = "| a |\n| - |\n| b |\n\n"


@pytest.mark.parametrize("sdk", ["lark_oapi", "lark_channel"])
def test_larks_own_sdks_can_call_it_and_listen_to_it(lark, sdk):
    command = [sys.executable, "-P", Path(__file__).with_name("sdk_client.py"), sdk, lark.url, APP_ID, APP_SECRET]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        assert json.loads(client.stdout.readline()) == {
            "repeat is the same": True,
            "patch": 0,
            "too large": 230025,
            "mention": 230099,
            "stream": [0, 300317],
        }
        assert [message.text for message in lark.sent()] == ["patched", "streamed"]
        until(lambda: lark.connected)
        said = lark.say("hello", parts=3)
        until(lambda: said.codes == [500])
        lark.advance(16)
        until(lambda: said.acked)
        click = lark.click(lark.sent()[0], {"say": "hi"})
        assert until(lambda: click.acked and click.answer)["toast"]["content"] == "hi"


@pytest.mark.parametrize(
    "elements",
    [
        [cards.markdown(TABLE * 5)],
        [cards.markdown("![x](http://127.0.0.1/x.png)")],
        [{"tag": "action", "actions": []}],
        [cards.rule()] * 201,
        [{**cards.button("", {}), "text": {"tag": "plain_text", "content": "x" * 101}}],
        [cards.panel("nested", [cards.form([], "Go", {})])],
        [cards.markdown("write to me@example.com")],
    ],
)
async def test_a_card_that_breaks_a_rule_is_refused(lark, elements):
    async with Client(lark.app) as client:
        with pytest.raises(ContentRefused):
            await client.send(GROUP, cards.card(elements))


async def test_rates_keys_tokens_and_edits_run_out(lark, monkeypatch):
    async def unpaced(*_):
        pass

    monkeypatch.setattr(http.Pace, "wait", unpaced)
    async with Client(lark.app, attempts=1) as client:
        first = await client.send(GROUP, cards.card([]), key="once")
        with pytest.raises(RateLimited):
            for _ in range(200):
                await client.send(GROUP, "more")
        lark.advance(15 * 24 * 3600)
        assert await client.send(GROUP, "later", key="once") != first
        assert 99991663 in [call.code for call in lark.calls]
        with pytest.raises(Gone):
            await client.patch(first.message_id, cards.card([]))


async def test_our_own_labels_are_cut_to_what_lark_takes(lark):
    long = "a long folder " * 20
    async with Client(lark.app) as client:
        await client.send(GROUP, cards.card([cards.form([cards.text_input("name", long)], long, {})]))
    assert [len(label) for label in lark.sent()[0].buttons] == [100]
