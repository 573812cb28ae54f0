"""Who is heard. The lists are those of the `bridge` fixture."""

import time

import pytest

from handoff.agents.events import Prompt
from handoff.chat import actions, pairing, settings
from handoff.chat.commands.table import COMMANDS
from tests.support.bridge import set_settings
from tests.support.lark import APP_SECRET, BOT, OWNER
from tests.support.wait import until

STRANGER, USER, ADMIN = "ou_stranger", "ou_user", "ou_admin"
TEAM = {"chat": "oc_team", "mention": [BOT]}
# Written out, so that a change to the command table cannot quietly widen what a user may do.
FOR_USERS = {
    *("/help", "/status", "/new", "/stop [RUN]", "/runs [RUN]", "/retry [RUN]", "/handoff"),
    *("/answer N ANSWER", "/confirm [N]", "/cancel [N]", "/tail [20-300]"),
}
FOR_THE_OWNER = {"/account change [APP_ID SECRET [feishu|lark]]"}
REFUSALS = ("Only admins can do that.", "Only the owner can do that.")


def allowed(command, person):
    return command.usage in FOR_USERS if person == USER else command.usage not in FOR_THE_OWNER


def typed(command):
    return f"/{command.name}" + (" x" if command.arguments and not command.arguments.startswith("[") else "")


def click_on(phone, card, command, person):
    return phone.press(card, actions.sign(command, "chat:oc_team"), user=person)


def test_a_stranger_gets_silence_for_every_command_click_and_comment(bridge, phone):
    card = phone.ask("/help", **TEAM)
    for text in ["hello", "/compact", *map(typed, COMMANDS)]:
        phone.say(text, user=STRANGER)
        phone.say(text, user=STRANGER, **TEAM)
        assert click_on(phone, card, text, STRANGER) is None
    phone.delivered(phone.lark.comment("hello", user=STRANGER))
    phone.say("hello", user=ADMIN, chat="oc_unlisted", mention=[BOT])
    bridge.settle()
    assert phone.lark.sent() == [card] and not bridge.turns and not phone.lark.comment_answers()
    refused = {(each["user"], each["chat"]) for each in bridge.status()["refused"]}
    assert refused >= {(STRANGER, "oc_team"), (ADMIN, "oc_unlisted")}


@pytest.mark.parametrize("person", [USER, ADMIN])
@pytest.mark.parametrize("way", ["typed", "clicked"])
def test_every_command_and_action_is_held_to_its_role(bridge, phone, person, way):
    card = phone.ask("/help", **TEAM)
    for command in sorted(COMMANDS, key=lambda each: each.name in ("detach", "reconnect")):
        pairing.set_paired("chat:oc_team", OWNER, True)
        until(lambda: phone.lark.connected and bridge.status()["connection"] == "connected")
        before = len(phone.lark.sent())
        if way == "typed":
            phone.say(typed(command), user=person, **TEAM)
            bridge.settle()
            said = phone.lark.sent()[before:]
            assert said, command.usage
            answer = said[0].text
        else:
            answer = click_on(phone, card, typed(command), person)
            bridge.settle()
        assert (answer not in REFUSALS) == allowed(command, person), (command.usage, answer)
        assert "unexpectedly" not in answer
    assert bridge.stop_requests == (person == ADMIN)


def test_only_admins_pass_a_slash_command_on(bridge, phone):
    assert [phone.ask(text, user=USER).text for text in ("/compact", "//status", "／Compact")] == [REFUSALS[0]] * 3
    for text, user in (("/usr/bin/env is missing", USER), ("//status", ADMIN)):
        phone.reply_to(phone.say(text, user=user), "Done")
    assert "/usr/bin/env is missing" in bridge.prompts[0] and bridge.prompts[1] == "/status"


def test_empty_lists_mean_nobody_and_never_lock_the_owner_out(bridge, phone):
    assert REFUSALS[1] in phone.ask("/config admins +ou_friend", user=ADMIN).text
    for name in ("users", "admins", "chats"):
        assert "nobody" in phone.ask(f"/config {name} none").text
    for person in (USER, ADMIN):
        phone.say("hello", user=person)
    phone.reply_to(phone.say("mine", **TEAM), "echo: mine")
    assert bridge.prompts == ["mine"]
    phone.ask("/config users +ou_user")
    assert settings.current().users == (USER,)


def test_a_group_needs_a_mention_and_at_all_is_none(bridge, phone):
    for mention in ([], ["all"], [USER]):
        phone.say("not for the bot", chat="oc_team", mention=mention)
    phone.ask("/config require_mention off")
    phone.say("everybody", chat="oc_team", mention=["all"])
    phone.reply_to(phone.say("for the bot", chat="oc_team"), "Done")
    assert bridge.prompts == ["for the bot"]


def test_an_action_is_signed_single_use_and_bound_to_its_chat(bridge, phone):
    phone.say("HOLD on", user=USER, **TEAM)
    bridge.agent().emit(Prompt("p", "approval", "Bash", "make deploy", "bash"))
    card, elsewhere = phone.see("make deploy"), phone.ask("/ps")
    approve = card.buttons["Approve"]
    forged = {**approve, "action": approve["action"].replace("/approve", "/deny")}
    expired = actions.sign(actions.command_of(approve), "chat:oc_team", lifetime=-1)
    for message, value in ((card, forged), (card, expired), (card, {"action": "/approve"}), (elsewhere, approve)):
        assert "out of date" in phone.press(message, value)
    assert phone.press(card, approve, user=USER) == REFUSALS[0]
    assert "not waiting" in phone.ask(actions.command_of(approve)).text and not bridge.agent().answers

    deny = card.buttons["Deny"]
    assert phone.press(card, approve, user=ADMIN) == "Received."
    assert ["out of date" in phone.press(card, value) for value in (approve, deny)] == [True, True]
    assert not phone.wait_on(card, "Approved", ADMIN).buttons
    assert [answer.allow for _, answer in bridge.agent().answers] == [True]


def test_a_users_approval_goes_to_the_owner(bridge, phone):
    phone.say("HOLD on", user=USER)
    bridge.agent().emit(Prompt("p", "approval", "Bash", "make deploy", "bash"))
    assert phone.see("make deploy").chat_id == "oc_p2p_owner"
    phone.see("needs an admin's approval", chat="oc_p2p_user")


def test_the_owner_confirms_a_repository_once(bridge, phone, tmp_path):
    phone.ask(f"/cd {tmp_path}", user=ADMIN)
    assert "waits until the owner confirms" in phone.ask("hello", user=ADMIN).text
    card = phone.see("Start agents in this folder?", chat="oc_p2p_owner")
    assert not bridge.turns
    phone.press(card, "Trust and run")
    phone.see("echo: hello", chat="oc_p2p_admin")
    phone.reply_to(phone.say("again", user=ADMIN), "echo: again")


def test_the_shell_is_off_until_the_local_file_turns_it_on(bridge, phone, repo):
    assert "Chat cannot change shell" in phone.ask("/config shell on").text
    assert "/shell is off" in phone.ask("/shell touch made").text and not (repo / "made").exists()
    set_settings("chat", shell=True)
    card = phone.ask("/shell touch made; env | grep -v @; cat ~/.handoff/secrets.yaml; exit 3")
    assert "Exit code 3" in card.text and "HOME=" in card.text and (repo / "made").exists()
    assert not any(APP_SECRET.encode() in call.raw for call in phone.lark.api_calls())

    said = phone.say("/shell touch begun; sleep 600")
    until((repo / "begun").exists)
    phone.ask("/stop")
    phone.reply_to(said, "Stopped")


def test_a_code_pairs_once_and_finds_a_new_owner(bridge, phone, home):
    pairing.reset_owner()
    code = pairing.new_bind_code()
    assert not any(code.encode() in path.read_bytes() for path in (home / ".handoff").glob("*.*") if path.is_file())
    phone.say("hello")
    phone.say("/attach WRONG", user=STRANGER)
    assert "paired" in phone.ask(f"/attach {code.lower()}", user="ou_new").text and settings.owner() == "ou_new"
    phone.say(f"/attach {code}", user=STRANGER)
    assert "unpaired" in phone.ask("/detach", user="ou_new").text
    phone.say("hello", user="ou_new")
    bridge.settle()
    assert len(phone.lark.sent()) == 2 and not bridge.turns


def test_a_code_runs_out_of_time_and_of_attempts():
    code = pairing.new_bind_code()
    assert not pairing.redeem(code, time.time() + 601)
    assert not any(pairing.redeem(guess, time.time()) for guess in ["wrong"] * 5 + [code])
