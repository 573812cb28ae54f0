"""From a real `git commit` to the emulator."""

import json
import random
import re

import pytest

from handoff import control
from handoff.daemon import instance
from handoff.lark import settings
from handoff.notify import failures
from tests.support.bridge import set_settings
from tests.support.lark import APP_SECRET, GROUP
from tests.support.notifying import drained, kill_senders, posting, senders
from tests.support.shell import commit, git, handoff, run
from tests.support.wait import until


def cards(lark):
    drained()
    return lark.sent()


@pytest.mark.parametrize("options", [[], ["--gitignore"]], ids=str)
def test_a_card_shows_the_state_as_of_its_commit_however_late_it_goes(quick, repo, options):
    posting(repo, *options)
    git(repo, "remote", "add", "origin", "https://me:hunter2pass@github.com/acme/importer.git")
    commit(repo, "Warm up")
    drained()
    quick.go_down()
    handoff(repo, "update", "--blocker", "No staging key")
    head = commit(repo, "Add the parser", {"parser.py": "a\nb\n"})
    handoff(repo, "update", "--objective", "Something later", "--clear", "blockers")
    until(lambda: any(each.error for each in failures.unsent()))
    quick.heal()
    card = cards(quick)[-1]
    for words in ("acme/importer · main", "Add the parser", "Test", "Ship the importer", "No staging key [new]"):
        assert words in card.text
    sent = json.dumps(card.content)
    assert f"https://github.com/acme/importer/commit/{head}" in sent and card.content["header"]["template"] == "red"
    assert card.text.count("changed") == 1
    assert not any(words in sent for words in ("hunter2", "example.com", "Something later"))


def test_a_commit_waits_for_nothing_even_piped_while_lark_hangs(quick, repo):
    quick.fail("hold", times=None)
    run(posting(repo), "sh", "-c", "git commit --allow-empty -m piped 2>&1 | cat")
    until(lambda: quick.api_calls("/messages"))
    (sender,) = senders()
    assert not quick.sent() and APP_SECRET not in str([sender.cmdline(), sender.environ()])
    quick.heal()
    assert len(cards(quick)) == 1


def test_a_merge_and_a_rebase_are_one_card_an_amend_changes_its_own_and_a_fast_forward_has_none(quick, repo):
    git(posting(repo), "config", "handoff.notify", "false")
    git(repo, "switch", "-qc", "topic")
    for number in range(50):
        git(repo, "-c", "core.hooksPath=/dev/null", "commit", "-q", "--allow-empty", "-m", f"step {number}")
    git(repo, "switch", "-q", "main")
    commit(repo, "elsewhere", {"a": "a"})
    git(repo, "config", "handoff.notify", "true")
    git(repo, "rebase", "-q", "main", "topic")
    assert ["Rebased 50 commits" in card.text for card in cards(quick)] == [True]

    git(repo, "switch", "-qc", "behind", "main")
    git(repo, "merge", "-q", "--ff-only", "topic")
    git(repo, "switch", "-q", "main")
    git(repo, "merge", "-q", "--no-ff", "-m", "Bring it in", "topic")
    assert len(cards(quick)) == 2 and "Merge\nBring it in" in quick.sent()[1].text

    commit(repo, "Tpyo")
    drained()
    git(repo, "commit", "-q", "--amend", "--allow-empty", "-m", "Typo")
    assert len(cards(quick)) == 3 and "Typo" in quick.sent()[2].text and "Tpyo" not in quick.sent()[2].text


def storm(lark, root, count, chance):
    """Commits, while Lark fails in every way and the sender is killed. Returns the numbers that were reported."""
    set_settings("notify", timeout_seconds=1)
    faults = [
        *(lambda what=what: lark.fail(what) for what in ("hang", "lose", "drop", "html", 99991400, 230020)),
        *(lark.go_down, lark.heal, lark.heal, lark.revoke_tokens, kill_senders, kill_senders),
    ]
    for number in range(count):
        git(root, "commit", "-q", "--allow-empty", "-m", f"commit_{number}")
        if chance.random() < 0.3:
            chance.choice(faults)()
    lark.heal()
    handoff(root, "notify", "--flush", code=None)
    return [int(number) for card in cards(lark) for number in re.findall(r"commit_(\d+)", card.text)]


def test_200_commits_through_every_fault_are_reported_in_order_and_once(quick, repo):
    assert storm(quick, posting(repo), 200, random.Random(5)) == list(range(200))
    assert len(quick.sent()) < 200 and not failures.unsent()


def test_a_lost_reply_is_retried_under_the_same_key_with_the_same_events(quick, repo):
    quick.fail("lose", times=None)
    commit(posting(repo), "first")
    until(quick.sent)
    commit(repo, "second")
    quick.heal()
    assert [("first" in card.text, "second" in card.text) for card in cards(quick)] == [(True, False), (False, True)]


def test_a_permanent_failure_shows_holds_up_nothing_and_can_be_retried(quick, repo):
    url = quick.add_webhook("signing-secret")
    settings.store_webhook("default", url, "signing-secret")
    quick.fail(19024)
    commit(posting(repo), "refused")
    drained()
    commit(repo, "accepted")
    assert ["accepted" in card.text for card in cards(quick)] == [True]
    assert "requires a keyword" in handoff(repo, "status", env={"COLUMNS": "300"}).stdout
    said = handoff(repo, "doctor", code=2).stdout
    assert "requires a keyword" in said and url not in said
    handoff(repo, "notify", "--retry")
    assert "refused" in quick.sent()[-1].text and not failures.unsent()


def test_a_repository_picks_its_destination_and_a_clone_posts_nothing(quick, repo, tmp_path):
    set_settings("notify", chats={"Team": GROUP})
    handoff(posting(repo), "hooks", "install", "--to", "team")
    commit(repo, "for the team")
    git(tmp_path, "clone", "-q", repo, "clone")
    handoff(tmp_path / "clone", "hooks", "install")
    commit(tmp_path / "clone", "private")
    assert [card.chat_id for card in cards(quick)] == [GROUP]


def test_events_wait_for_a_set_up_that_is_missing(lark, repo):
    commit(posting(repo), "early")
    until(lambda: [each for each in failures.unsent() if each.state == "held"])
    assert "Lark is not set up" in handoff(repo, "notify", "--flush", code=1).stderr
    settings.store_webhook("default", lark.add_webhook(), "")
    handoff(repo, "notify", "--flush")
    assert "early" in lark.sent()[0].text


def test_notify_sends_the_present_state_and_a_dry_run_needs_no_account(lark, repo, home):
    posting(repo)
    assert "Ship the importer" in handoff(repo, "notify", "--dry-run").stdout
    assert json.loads(handoff(repo, "notify", "--dry-run", "--json").stdout)["card"]["schema"] == "2.0"
    lark.configure()
    set_settings("lark", language="zh")
    assert handoff(repo, "notify").stdout == "Sent to owner.\n" and "目标" in lark.sent()[0].text


def test_the_daemon_takes_over_the_outbox_and_watches_only_where_asked(quick, repo):
    posting(repo)
    try:
        control.ensure_daemon()
        commit(repo, "with the daemon")
        assert len(cards(quick)) == 1
        handoff(repo, "watch", "--background")

        def change():
            handoff(repo, "update", "--status", f"try {random.random()}")
            return "Handoff updated" in quick.sent()[-1].text

        until(change)
    finally:
        instance.stop()
