"""Fifteen ways in which users have seen other Lark bridges fail. Each test is named for the right behaviour."""

import asyncio
import sys
import time

import pytest

from handoff.agents.events import Finished, Text
from handoff.chat import actions, database
from handoff.chat.progress import Pace
from tests.support.lark import BOT
from tests.support.shell import handoff, run
from tests.support.wait import until

TABLE = "| name | count |\n| --- | --- |\n| row {0} | {0} |\n\n"


def test_01_a_message_sent_while_the_daemon_was_down_runs(bridge, phone):
    bridge.stop()
    said = phone.lark.say("while you were out", age=120)
    bridge.start()
    phone.reply_to(said, "echo: while you were out")


def test_02_a_message_is_acknowledged_before_it_runs_and_runs_once(bridge, phone):
    said = phone.say("HOLD on")
    agent = bridge.agent()
    for count in range(2, 6):
        phone.lark.redeliver(said)
        until(lambda count=count: said.codes == [200] * count)
    agent.emit(Finished("done"))
    bridge.settle()
    assert bridge.prompts == ["HOLD on"]


def test_03_a_rejected_token_is_replaced(bridge, phone):
    phone.reply_to(phone.say("one"), "echo: one")
    bridge.settle()
    phone.lark.revoke_tokens()
    phone.reply_to(phone.say("two"), "echo: two")
    assert [call.code for call in phone.lark.calls].count(99991663) == 1


def test_04_a_run_of_over_ten_minutes_keeps_streaming_and_ends(bridge, phone):
    said = phone.say("HOLD on")
    bridge.agent().emit(Text("Early. "))
    card = phone.reply_to(said, "Early.")
    phone.lark.advance(3 * 3600)
    bridge.agent().emit(Text("Late. "))
    phone.wait_on(card, "Late.")
    bridge.agent().emit(Finished("The end."))
    assert not phone.reply_to(said, "The end.", "Done").buttons


def test_05_an_agent_that_ends_before_its_card_exists_jams_nothing(bridge, phone):
    phone.lark.fail("hold", "POST .*/reply")
    first = phone.say("HOLD on")
    until(lambda: phone.lark.api_calls("/reply"))
    bridge.agent().emit(Finished("quick"))
    second = phone.say("next")
    bridge.turn("next")
    phone.lark.heal()
    phone.reply_to(first, "quick", "Done")
    phone.reply_to(second, "echo: next")
    bridge.settle()
    assert not phone.showing("Working")


@pytest.mark.parametrize("fault", ["lose", "drop", "html", 99991400])
def test_06_an_answer_arrives_once(bridge, phone, fault):
    phone.lark.fail(fault, "POST .*/reply")
    phone.reply_to(phone.say("hello"), "echo: hello", "Done")
    bridge.settle()
    bridge.restart()
    bridge.settle()
    assert len(phone.lark.sent()) == 1


def test_07_many_tables_are_split_and_a_refused_card_goes_as_text(bridge, phone):
    phone.say("HOLD tables")
    bridge.agent().emit(Finished("".join(map(TABLE.format, range(9)))))
    bridge.settle()
    assert all(len(phone.showing(f"row {number}")) == 1 for number in range(9))
    assert not any(call.code for call in phone.lark.calls)

    card = phone.ask("HOLD refused")
    phone.lark.fail(230099, "PATCH ")
    phone.lark.fail(230099, "POST .*/reply")
    bridge.agent("refused").emit(Finished("the whole answer"))
    assert phone.see("the whole answer").kind == "text" and not card.buttons


def test_08_dedupe_outlasts_a_restart_and_larks_retries(bridge, phone):
    said = phone.say("once")
    bridge.settle()
    bridge.call(database.forget_before, time.time() + 8 * 3600 - actions.LIFETIME)
    bridge.restart()
    phone.lark.redeliver(said)
    until(lambda: len(said.codes) == 2)
    bridge.settle()
    assert bridge.prompts == ["once"]


def test_09_idling_is_free_and_a_spent_quota_is_explained_and_not_hammered(bridge, phone):
    bridge.settle()
    assert not phone.lark.api_calls()
    phone.lark.fail(99991403, times=None)
    said = phone.say("hello")
    until(lambda: "quota" in bridge.status()["detail"])
    until(lambda: bridge.call(lambda: bridge.sessions.unreported() and not bridge.bridge._link._notices._replies))
    assert len(phone.lark.api_calls()) <= 2
    phone.lark.heal()
    phone.ask("/ps")
    phone.reply_to(said, "echo: hello")


@pytest.mark.parametrize("gap", [0.01, 0.3, 2, 7])
def test_09_a_ten_minute_run_costs_at_most_150_calls(gap):
    """The agent speaks every `gap` seconds. Twenty calls are left for the token, the card and the answer."""
    pace, now, updates = Pace(0), 0, 0
    while (now := now + max(gap, pace.delay(now))) <= 600:
        pace.spend(now)
        updates += 1
    assert 80 <= updates <= 130


def test_10_the_bridge_loads_inside_a_running_loop_and_can_run_again(bridge, phone, repo):
    program = "import asyncio\nasync def load(): import handoff.chat.bridge, handoff.lark.frames\nasyncio.run(load())"
    run(repo, sys.executable, "-c", program)
    bridge.restart()
    assert bridge.call(asyncio.get_running_loop).is_running()
    phone.reply_to(phone.say("hello"), "echo: hello")


def test_11_doctor_names_the_callback_until_a_click_arrives(phone, daemon, repo):
    daemon.start()
    assert "card.action.trigger" in handoff(repo, "doctor", code=None).stdout
    phone.press(phone.ask("/help"), "/runs")
    assert "clicks arrive" in phone.ask("/doctor setup").text


def test_11_a_button_can_be_typed(bridge, phone):
    card = phone.ask("HOLD on")
    bridge.agent()
    phone.say(actions.command_of(card.buttons["Stop"]))
    phone.wait_on(card, "Stopped")


def test_12_a_lost_connection_is_shown_and_mended(bridge, phone):
    phone.lark.go_down()
    until(lambda: bridge.status()["connection"] == "reconnecting")
    said = phone.lark.say("anybody there?")
    phone.lark.heal()
    phone.reply_to(said, "echo: anybody there?")
    assert bridge.status()["connection"] == "connected"


def test_13_an_image_in_an_answer_becomes_a_link(bridge, phone):
    said = phone.say("HOLD on")
    words = "See ![the plot](https://example.com/plot.png) and <at id=all></at> now."
    bridge.agent().emit(Text(words))
    phone.reply_to(said, "now.")
    bridge.agent().emit(Finished(words))
    assert "See [the plot](https://example.com/plot.png)" in phone.reply_to(said, "Done").text
    assert not any(call.code for call in phone.lark.calls)


def test_14_a_late_message_shows_its_age_and_asks_first(bridge, phone):
    wanted, stale = phone.ask("deploy it", age=3 * 3600), phone.ask("/cd /", age=3600)
    assert "3 h ago" in wanted.text and "deploy it" in wanted.text and not bridge.turns
    phone.press(stale, "Cancel")
    phone.press(wanted, "Run it now")
    assert bridge.agent("deploy it").folder != "/"


def test_15_the_answer_to_a_click_stays_in_its_topic(bridge, phone):
    card = phone.ask("/help", chat=phone.lark.group("oc_topics", topics=True), mention=[BOT])
    phone.press(card, "/status")
    assert phone.see("Backend", chat="oc_topics").thread_id == card.thread_id != ""
