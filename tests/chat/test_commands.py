import re
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoff.agents.events import Failed, Finished
from handoff.chat import settings, syntax, texts
from handoff.chat.commands import table
from handoff.lark import settings as lark_settings
from tests.support.diary import project
from tests.support.histories import SAVED
from tests.support.lark import APP_ID, BOT
from tests.support.notes import read
from tests.support.shell import PROJECT, commit, git, handoff, write
from tests.support.transfers import GOAL, set_up_notes
from tests.support.wait import until


def turn(bridge, phone, text, **options):
    phone.reply_to(phone.say(text, **options), "Done")
    return bridge.turn(text)


def test_conversations_are_kept_by_scope_backend_and_folder(bridge, phone, repo):
    project(repo)
    (repo / "my docs").mkdir()
    first, message = turn(bridge, phone, "one")
    assert "the first objective" in message.text and turn(bridge, phone, "two")[1].text == "two"
    phone.ask("/ws save 主页")
    seen = {first.conversation, turn(bridge, phone, "three", user="ou_admin")[0].conversation}
    for command in ("/backend CODEX", "/cd “my docs”", "/new", "/reset", "/clear"):
        phone.ask(command)
        seen.add(turn(bridge, phone, f"after {command}")[0].conversation)
    assert len(seen) == 7 and (bridge.turns[-1][0].agent, bridge.turns[-1][0].folder) == ("codex", f"{repo}/my docs")

    workspaces = phone.ask("/ws")
    phone.press(workspaces, next(iter(workspaces.buttons)))
    phone.wait_on(workspaces, "now go to codex")
    phone.ask("/backend default")
    assert turn(bridge, phone, "four")[0].conversation == first.conversation
    assert "Forgot" in phone.ask("/ws remove 主页").text and "No workspace" in phone.ask("/ws use 主页").text
    assert "not a folder" in phone.ask("/cd nowhere").text and "no backend is called" in phone.ask("/backend x").text


def test_status_and_handoff_show_the_notes(bridge, phone, repo):
    assert "no handoff notes" in phone.ask("/handoff").text
    project(repo)
    status = phone.ask("/status", user="ou_user", chat="oc_team", mention=[BOT]).text
    assert "the first objective" in status and "chat oc_team · sender ou_user (user)" in status
    assert "the first objective" in phone.ask("/handoff").text


def test_stop_drops_the_queue_and_runs_can_be_listed_and_retried(bridge, phone):
    phone.say("HOLD on")
    bridge.agent()
    phone.reply_to(phone.say("queued"), "Queued")
    assert "Dropped from the queue: 1" in phone.ask("/stop").text and "Nothing is running" in phone.ask("/stop").text
    listed = phone.ask("/runs")
    assert "Stopped" in listed.text and "Dropped before it ran" in listed.text
    run = listed.text.splitlines()[1].split()[0]
    assert "no run" in phone.ask(f"/runs {run}", user="ou_admin").text and "queued" in phone.ask(f"/runs {run}").text
    assert "cannot be retried" in phone.ask("/retry").text
    phone.press(listed, "Retry")
    until(lambda: bridge.prompts == ["HOLD on"] * 2)


def test_resume_lists_this_folders_conversations(bridge, phone, repo, home):
    saved = SAVED["claude"](home, repo).turn("fix the importer")
    assert "fix the importer" in phone.ask("/resume").text
    assert "Resumed" in phone.ask("/resume 1").text and "no conversation 2" in phone.ask("/resume 2").text
    assert turn(bridge, phone, "go on")[0].conversation == saved.id


def test_sessions_are_listed_switched_and_closed_after_a_confirmation(bridge, phone):
    theirs = turn(bridge, phone, "theirs", user="ou_user")[0]
    turn(bridge, phone, "mine")
    listed = phone.ask("/sessions")
    phone.press(listed, next(iter(listed.buttons)))
    phone.wait_on(listed, "now go to")
    assert turn(bridge, phone, "joined")[0] is theirs
    card = phone.ask("/close")
    assert theirs.pid
    phone.press(card, "Close session")
    phone.see("is closed")
    assert theirs.pid is None


def test_a_worktree_carries_ignored_notes_out_and_back(bridge, phone, repo):
    project(repo, ignored=True)
    assert "cannot name a git branch" in phone.ask("/new worktree a..b").text
    assert "Made the branch feat/login" in phone.ask("/new worktree login codex").text
    group = {"chat": phone.see("Mention me here").chat_id, "mention": [BOT]}
    worktree = repo.with_name("project_feat_login")
    agent, message = turn(bridge, phone, "hello", **group)
    assert (agent.agent, agent.folder) == ("codex", str(worktree)) and "the first objective" in message.text

    handoff(worktree, "log", "written in the worktree")
    write(worktree, "new.py", "")
    assert "uncommitted changes" in phone.ask("/worktree remove", **group).text
    commit(worktree)
    assert "unmerged commits" in phone.ask("/worktree remove", **group).text

    # Notes that cannot be merged stop even a forced removal.
    log = read(repo, "work-log")
    write(repo, ".agent-handoff/work-log.md", b"\xff\xfe")
    phone.press(phone.ask("/worktree remove —force", **group), "Remove")
    phone.see("UTF-8")
    assert worktree.exists()
    write(repo, ".agent-handoff/work-log.md", log)
    phone.press(phone.ask("/worktree remove --force", **group), "Remove")
    phone.see("Removed", chat="oc_p2p_owner")
    assert not worktree.exists() and git(repo, "branch", "--list", "feat/*") == ""
    assert "written in the worktree" in read(repo, "work-log") and phone.lark.chats[group["chat"]].disbanded


def test_a_new_group_is_paired_and_named_for_its_backend(bridge, phone):
    assert "Made the group Docs · claude" in phone.ask("/new chat Docs", user="ou_admin").text
    chat = phone.lark.chats[phone.see("Mention me here").chat_id]
    phone.ask("/backend codex", user="ou_admin", chat=chat.id, mention=[BOT])
    assert chat.name == "Docs · codex" and "ou_admin" in chat.members


def test_a_document_is_bound_to_a_backend_and_cleared(bridge, phone):
    link = "https://example.feishu.cn/docx/doxcnDocument?from=space"
    assert "is bound" in phone.ask(f"/doc bind {link} codex").text and "codex" in phone.ask(f"/doc status {link}").text
    phone.lark.comment("first")
    assert bridge.agent("first").agent == "codex"
    bridge.settle()
    assert "uses the defaults" in phone.ask(f"/doc clear {link}").text
    phone.lark.comment("second")
    assert bridge.agent("second").agent == "claude" and "/doc bind URL" in phone.ask("/doc").text


def test_settings_change_by_form_or_by_line(bridge, phone):
    form = phone.ask("/config")
    phone.press(form, "Save", form={"show_tools": "off", "late_minutes": "５", "users": "ou_user，ou_new"})
    phone.wait_on(form, "Saved")
    chosen = settings.current()
    assert (chosen.show_tools, chosen.late_minutes, chosen.users) == (False, 5, ("ou_user", "ou_new"))
    assert "Nothing was saved" in phone.ask("/config stream maybe").text
    phone.ask("/config language=zh")
    assert texts.catalogue()["help_title"][1] in phone.ask("/help").text


def test_the_account_is_checked_before_it_is_stored(bridge, phone):
    phone.reply_to(phone.say("/account"), APP_ID)
    assert "secret is wrong" in phone.ask(f"/account change {APP_ID} mistyped").text
    phone.lark.apps["cli_other"] = "anotherSecret0123456789"
    assert "/attach" in phone.ask("/account change cli_other anotherSecret0123456789").text
    until(lambda: lark_settings.load().app_id == "cli_other")
    assert lark_settings.load().owner == ""


def test_the_daemon_can_be_checked_reconnected_and_stopped(bridge, phone):
    assert "connected" in phone.ask("/ps").text and "✓" in phone.ask("/doctor setup").text and not bridge.turns
    phone.ask("/reconnect")
    until(lambda: phone.lark.gateway.connections == 2 and len(phone.lark.gateway.sockets) == 1)
    phone.say("/doctor no answers")
    assert "log lines" in bridge.turn("What was seen: no answers")[1].text
    assert "one daemon" in phone.ask("/exit 99999999").text and "stopping" in phone.ask("/exit").text
    until(lambda: bridge.stop_requests == 1)


def test_a_spent_quota_offers_a_transfer_whose_receipt_moves_the_chat(bridge, phone, repo):
    set_up_notes(repo)
    said = phone.say("HOLD on")
    bridge.agent().emit(Failed("usage limit reached", quota=True))
    failed = phone.reply_to(said, "Failed")
    bridge.settle()
    assert len(bridge.turns) == 1

    # The goal holds the word that keeps a puppet from echoing, so the test gives the recipient's answers.
    handoff(repo, "update", "--objective", f"{GOAL} HOLD")
    phone.press(failed, "Hand over to codex")
    recipient, packet = bridge.turn("# Task: ")
    transfer = packet.text.split("[handoff transfer ")[1].split("]")[0]
    recipient.emit(Finished(f"NEEDS-INFO {transfer}\nHow many attempts?"))
    receipt = phone.see("more information is needed", "How many attempts?")
    phone.press(receipt, "Submit", form={"text": "Three"})
    bridge.agent("Three").emit(Finished(f"ACCEPT {transfer}\nOn it"))
    phone.wait_on(receipt, "accepted", "On it", "Messages here now go to")
    bridge.agent(" proceed]").emit(Finished("begun"))
    assert turn(bridge, phone, "how is it going?")[0] is recipient and transfer in read(repo, "work-log")
    phone.press(receipt, "Close transfer")
    phone.wait_on(receipt, "closed")


@pytest.mark.parametrize(
    ("text", "name", "argument"),
    [
        ("／ＮＥＷ　Chat  My Team", "new chat", "My Team"),
        ("\ufeff/Clear", "new", ""),
        ("/shell echo 'Ａ'\nls", "shell", "echo 'Ａ'\nls"),
        ("/handoff codex", "handoff", "codex"),
    ],
)
def test_a_command_is_read_as_phones_type_it(text, name, argument):
    command, found = table.find(text)
    assert (command.name, found) == (name, argument) and command.takes(found)


@given(st.sampled_from(["", "/", "//", *(f"/{each.name} " for each in table.COMMANDS)]), st.text())
def test_any_text_is_a_command_with_its_own_words_or_is_for_the_agent(start, rest):
    text = start + rest
    if found := table.find(text):
        assert syntax.is_slash(text) and found[1] in text and table.usage(text)
    else:
        assert len(start) <= 2
    assert syntax.number(rest) is None or syntax.amount(rest) in (None, syntax.number(rest))


def test_every_message_is_in_both_languages_with_the_same_blanks():
    def blanks(text):
        return {name for _, name, _, _ in string.Formatter().parse(text) if name}

    catalogue = texts.catalogue()
    assert all(blanks(english) == blanks(chinese) for english, chinese in catalogue.values())
    assert {command.help_key for command in table.COMMANDS} <= catalogue.keys()
    source = "".join(path.read_text() for path in (PROJECT / "handoff/chat").rglob("*.py"))
    assert set(re.findall(r'\b(?:t|Refusal)\(\s*"(\w+)"', source)) <= catalogue.keys()
