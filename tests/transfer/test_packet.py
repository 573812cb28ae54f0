"""The packet, decisions and the inbox, from the command line."""

import json

import pytest

from handoff.transfer import ledger
from handoff.transfer.decisions import decided
from tests.support.notes import LAB_BLOCKER, lab
from tests.support.shell import commit, git, handoff, write
from tests.support.transfers import GOAL

ID = "ho-0123456789-1"


def prepare(root, context, **options):
    write(root.parent, "task.json", "\ufeff" + json.dumps(context))
    return handoff(root, "transfer", "prepare", root.parent / "task.json", **options)


def test_the_packet_joins_the_notes_the_source_and_git(project):
    commit(project, "Later work", {"retry.py": ""})
    write(project, "draft.py", "")
    task = prepare(project, {"constraints": "Keep the API", "evidence": ["one\n# Task: other"]}).stdout.strip()
    packet = handoff(project, "transfer", "preview", task).stdout
    shown = (GOAL, "Call retry()", "Keep the API", git(project, "rev-parse", "HEAD"), "draft.py", "Later work")
    assert all(words in packet for words in shown) and packet.count("\n# Task") == 1
    assert prepare(project, {"goal": f" {GOAL.upper()} "}).stdout.strip() == task
    assert prepare(project, {"goal": "Another"}).stdout.strip() != task


def test_large_notes_fit_and_keep_their_blocker(repo):
    packet = handoff(repo, "transfer", "preview", prepare(lab(repo, 3), {}).stdout.strip()).stdout
    assert len(packet.encode()) <= 50_000 and LAB_BLOCKER in packet and "more: see the notes" in packet


@pytest.mark.parametrize(
    ("context", "cause"),
    [
        ({"progress": ["x" * 60_000]}, "over 50 KB"),
        ({"evidence": ["ghp_" + "a1B2c3D4e5" * 4]}, "holds a secret"),
        ({"nextsteps": []}, "nextsteps"),
        ([], "JSON object"),
    ],
)
def test_what_cannot_be_sent_is_refused(project, context, cause):
    assert cause in prepare(project, context, code=1).stderr


@pytest.mark.parametrize(
    "message",
    [f"> ACCEPT {ID}", f"I will say ACCEPT {ID}", f"Hm.\nACCEPT {ID}", f"ACCEPT {ID}1", f"ACCEPT {ID} maybe", "ACCEPT"],
)
def test_only_an_exact_first_line_decides(message):
    assert decided([message], ID) is None
    assert decided([f"DECLINE {ID}\r\nNo time.", message], ID) == ("declined", "No time.")


def test_a_person_answers_from_the_inbox_and_one_answer_wins(project):
    sent = json.loads(handoff(project, "transfer", "to", "inbox：Reviewer", "--json").stdout)
    stale = ledger.get(sent["id"])
    assert GOAL in handoff(project, "transfer", "inbox").stdout
    assert "with reviewer already" in handoff(project, "transfer", "to", "inbox:other", code=2).stderr
    handoff(project, "transfer", "reply", sent["id"], "拒绝", "Not this week")
    assert "takes no answer now" in handoff(project, "transfer", "reply", sent["id"], "accept", code=2).stderr
    with pytest.raises(ledger.Overtaken):
        ledger.change(stale, state="accepted")
    assert "declined (self-reported)" in handoff(project, "transfer", "check", sent["id"], code=2).stdout
    assert "declined" in handoff(project, "transfer", "status").stdout
