import asyncio
import contextlib
import logging
import time
from dataclasses import replace

import pytest

from handoff.lark import cards, events
from handoff.lark.client import Client
from handoff.lark.listener import Listener, Timing
from tests.support.lark import APP_SECRET, BOT, GROUP, OWNER
from tests.support.wait import eventually

QUICK = Timing(first_retry=0.01, longest_retry=0.05, refused_retry=0.05, tick=0.02)


@contextlib.asynccontextmanager
async def listening(lark, handle=None, timing=QUICK, **options):
    seen = []

    async def keep(event):
        seen.append(event)

    listener = Listener(lark.app, handle or keep, timing, **options)
    task = asyncio.create_task(listener.run())
    try:
        yield listener, seen
    finally:
        task.cancel()
        await asyncio.wait([task])
        assert listener.status.state == "stopped"


async def delivered(delivery):
    await eventually(lambda: delivery.acked)
    return delivery


async def test_events_arrive_in_order_and_an_idle_listener_makes_no_api_call(lark):
    async with listening(lark) as (listener, seen):
        deliveries = [lark.say(f"第 {number} 条", parts=1 + number % 3) for number in range(30)]
        await delivered(deliveries[-1])
        assert listener.status.state == "connected"
    assert [event.text() for event in seen] == [f"第 {number} 条" for number in range(30)]
    assert lark.api_calls() == []


async def test_the_acknowledgement_waits_for_the_handler_and_a_slow_one_holds_up_no_other(lark):
    stored = asyncio.Event()

    async def handle(event):
        if event.text() == "slow":
            await stored.wait()

    async with listening(lark, handle):
        slow = lark.say("slow")
        await delivered(lark.say("quick"))
        assert slow.codes == []
        stored.set()
        await delivered(slow)


async def test_an_event_that_was_not_stored_comes_again_and_its_text_is_not_logged(lark, caplog):
    caplog.set_level(logging.DEBUG, "handoff")
    tries = []

    async def handle(event):
        tries.append(event.message_id)
        if len(tries) == 1:
            raise OSError(f"disk full while storing {event.raw_text}")

    async with listening(lark, handle):
        delivery = lark.say("confidential")
        await eventually(lambda: delivery.codes)
        lark.advance(15)
        await delivered(delivery)
    assert (delivery.codes, tries) == ([500, 200], [delivery.message_id] * 2)
    assert "OSError" in caplog.text
    assert not any(word in caplog.text for word in ("confidential", "ticket", APP_SECRET))


async def test_a_click_is_answered_with_a_masked_toast_and_card(lark):
    async with Client(lark.app) as client:
        sent = await client.send(GROUP, cards.card([cards.form([cards.text_input("why")], "Go", {"do": "it"})]))

    async def handle(click):
        assert click == events.Click(click.event_id, OWNER, GROUP, sent.message_id, {"do": "it"}, {"why": "now"})
        return cards.click_answer("done", cards.card([cards.text(f"chosen {APP_SECRET}")]))

    async with listening(lark, handle):
        await eventually(lambda: lark.connected)
        click = await delivered(lark.click(sent.message_id, "Go", form={"why": "now"}))
    assert (click.error, click.answer["toast"]["content"]) == (None, "done")
    assert lark.sent()[0].text == "chosen [redacted]"


async def test_an_unknown_event_is_acknowledged_and_not_handled(lark):
    async with listening(lark) as (_, seen):
        await delivered(lark.emit("im.message.message_read_v1", {}))
    assert seen == []


async def test_a_comment_in_a_long_thread_is_read_and_answered_in_place(lark):
    async with listening(lark) as (_, seen), Client(lark.app) as client:
        thread = lark.comment("first").message_id
        for number in range(25):
            last = lark.comment(f"reply {number}", comment_id=thread)
        await delivered(last)
        read = await client.fetch_comment(seen[-1])
        assert (read.text, read.quote, len(read.earlier)) == ("reply 24", "a passage", 25)
        await client.answer_comment(seen[-1], "answer")
        await delivered(lark.comment("about all of it", quote=""))
        await client.answer_comment(seen[-1], "a new comment")
    assert (seen[0].mentioned, seen[0].sender, seen[0].bot) == (True, OWNER, BOT)
    assert lark.comment_answers()[0] == (thread, "answer")
    assert lark.comment_answers()[1][1] == "a new comment"


@pytest.mark.parametrize("fault", ["dropped", "frozen", "forgotten"])
async def test_a_dead_socket_is_noticed_and_replaced(lark, fault):
    lark.gateway.config["PingInterval"] = 0.2 if fault == "forgotten" else 90
    timing = replace(QUICK, keepalive=0.2 if fault == "frozen" else 60)
    async with listening(lark, timing=timing) as (listener, seen):
        await eventually(lambda: lark.connected)
        lark.drop_sockets() if fault == "dropped" else lark.silence_sockets(fault)
        delivery = lark.say("meanwhile")
        await eventually(lambda: lark.redeliver() or delivery.acked)
        assert listener.status.connections > 1
    assert seen[0].text() == "meanwhile"


async def test_a_refusal_that_ends_the_sdks_retries_is_shown_and_outlived(lark):
    async with listening(lark) as (listener, _):
        await eventually(lambda: lark.connected)
        lark.fail(1000040351, "/callback/", times=None)
        lark.drop_sockets()
        await eventually(lambda: listener.status.state == "refused")
        assert "--domain" in listener.status.error
        lark.gateway.most_sockets = 0
        lark.heal()
        await eventually(lambda: "50 connections" in listener.status.error)
        lark.gateway.most_sockets = 50
        await delivered(lark.say("back"))


async def test_discovery_that_hangs_is_given_up_and_tried_again(lark):
    lark.fail("hang", "/callback/")
    async with listening(lark, timing=replace(QUICK, handshake=0.5)):
        await delivered(lark.say("hello"))


async def test_waking_from_sleep_or_a_request_reconnects_at_once(lark):
    slept = 0
    async with listening(lark, clock=lambda: time.time() + slept) as (listener, _):
        await eventually(lambda: listener.status.connections == 1)
        slept = 3600
        await eventually(lambda: listener.status.connections == 2)
        listener.reconnect()
        await eventually(lambda: listener.status.connections == 3)
