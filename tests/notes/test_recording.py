import json
import re
import tempfile
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from handoff.notes import items, labels, record, splice, tree
from handoff.notes.check import check
from handoff.notes.state import read_state
from handoff.notes.update import update
from tests.support.diary import START, bootstrap
from tests.support.notes import archived, case, contents, read
from tests.support.shell import commit, handoff, write

SECRET = "ghp_" + "a1B2c3D4e5" * 4
AWKWARD = ["|", "\n", "# ", "```", "- ", "1. ", "<!--", "Status: x", "阻塞：y", "[x] ", "<<<<<<< ", "---", "word", " "]


def state(root):
    return json.loads(handoff(root, "resume", "--json").stdout)


@pytest.mark.parametrize("options", [[], ["--layout", "single"], ["--lang", "zh"]], ids=str)
def test_each_command_records_what_the_brief_then_shows(repo, options):
    handoff(repo, "bootstrap", *options)
    write(repo, "src/a.py", "")
    handoff(repo / "src", "update", "--objective", "Ship", "--next", "one", "--next", "two", "--file", "a.py")
    handoff(repo, "update", "--add", "--next", "three", "--blocker", "No key", "--question", "Why?")
    said = handoff(repo, "update", "--objective", "Ship it", "--status", "Begun", "--clear", "questions").stdout
    assert "replaced objective: Ship\n" in said and "replaced questions: Why?" in said
    handoff(repo, "log", "Wrote the parser")
    handoff(repo, "decide", "Use SQLite", "--reason", "One file", "--evidence", "docs/db.md")
    for command in ("task add Test it", "task add Document it", "task done test", "risk add Slow", "risk add Costly"):
        handoff(repo, *command.split(" ", 2))
    handoff(repo, "risk", "resolve", "slow")
    found = state(repo)
    assert [found[key] for key in ("objective", "status", "next_actions", "files", "blockers", "questions")] == [
        *("Ship it", "Begun", ["one", "two", "three"], ["`src/a.py`"], ["No key"], []),
    ]
    assert (found["tasks"], found["risks"], found["decisions"][0]["reason"]) == (
        ["Document it"],
        ["Costly"],
        "One file",
    )
    assert "Wrote the parser" in found["brief"] and "- Slow" in archived(repo)
    handoff(repo, "maintain", "--strict")


@settings(max_examples=settings().max_examples // 3)
@example("multi", "---|")
@given(st.sampled_from(["multi", "single"]), st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=5).map("".join))
def test_any_text_stays_text(layout, text):
    line = splice.one_line(text)
    assume(not labels.says_nothing(line))
    with tempfile.TemporaryDirectory() as root:
        bootstrap(Path(root), layout)
        update(root, {"objective": [text], "next": [text, "last"]})
        record.add_log(root, text)
        record.add_decision(root, text, text)
        items.add_task(root, text)
        items.add_risk(root, text)
        notes = tree.Notes(root)
        found = read_state(notes)
        assert (found.objective, found.next_actions, found.tasks, found.risks) == (line, [line, "last"], [line], [line])
        assert [(each.subject, each.detail) for each in found.decisions] == [(line, line)]
        assert (found.status, found.blockers, len(found.entries("work-log")), check(notes)) == ("", [], 1, [])


def test_update_keeps_the_files_own_labels_line_ends_and_every_other_line(fresh):
    before = case("snapshot-chinese").replace("\n", "\r\n")
    write(fresh, tree.PATHS["snapshot"], before)
    update(str(fresh), {"objective": ["新目标"], "next": ["甲", "乙"]}, now=START)
    changed = set(read(fresh, "snapshot").split("\r\n")) - set(before.split("\r\n"))
    assert changed == {"- 最后更新：2026-03-01 09:00", "- 当前目标：新目标", "  1. 甲", "  2. 乙"}


def test_a_new_record_follows_the_files_direction_and_shape_and_a_full_file_rotates(fresh):
    write(fresh, tree.PATHS["work-log"], case("log-dated-bullets"))
    assert record.add_log(str(fresh), "newest", now=START + timedelta(days=90)).moved
    assert read(fresh, "work-log").endswith("35 个测试。\n- 2026-05-30 09:00: newest\n")


def test_a_secret_or_too_much_text_is_refused_and_a_local_path_is_made_relative(fresh, home):
    before = contents(fresh)
    for command in (["log"], ["update", "--status"], ["task", "add"], ["decide", "x", "--reason"], ["verify", "echo"]):
        said = handoff(fresh, *command, f"use {SECRET}", code=1).stderr
        assert "holds a secret" in said and SECRET not in said
    assert "over 16,000 characters" in handoff(fresh, "log", "x" * 20_000, code=1).stderr
    assert contents(fresh) == before
    handoff(fresh, "log", f"edited {fresh}/src/a.py and {home}/.bashrc")
    assert "edited src/a.py and ~/.bashrc" in read(fresh, "work-log")


def test_a_task_must_be_named_so_that_only_one_fits(fresh):
    for task in ("Test the parser", "Test the writer"):
        items.add_task(str(fresh), task)
    assert "2 open tasks hold that text" in handoff(fresh, "task", "done", "test", code=1).stderr
    assert "no open task" in handoff(fresh, "task", "done", "nothing", code=1).stderr
    assert "[x]" not in read(fresh, "backlog")


def test_verify_passes_on_output_and_exit_code_and_knows_which_code_it_ran_on(fresh):
    commit(fresh, files={"a.py": "1"})
    assert handoff(fresh, "verify", "--", "sh", "-c", "echo out | cat; exit 3", code=3).stdout == "out\n"
    assert state(fresh)["last_check"]["result"] == "failed (exit 3)"
    write(fresh, "a.py", "2")
    handoff(fresh, "verify", "--", "touch", "report.xml")
    commit(fresh)
    assert state(fresh)["git"]["check_is_current"] is True
    write(fresh, "a.py", "3")
    handoff(fresh, "verify", "--not-run", "no GPU", "--", "pytest")
    found = state(fresh)
    assert (found["last_check"]["outcome"], found["git"]["check_is_current"]) == ("not run", False)
    assert "not found" in handoff(fresh, "verify", "--", "no-such-program", code=127).stderr


def test_recording_writes_nothing_to_git_or_the_home_folder(fresh, home):
    commit(fresh)
    before = {path: path.stat().st_mtime_ns for path in (fresh / ".git").rglob("*")}
    for command in (["update", "--status", "x"], ["log", "x"], ["verify", "true"], ["resume"]):
        handoff(fresh, *command)
    assert {path: path.stat().st_mtime_ns for path in (fresh / ".git").rglob("*")} == before
    assert not list(home.iterdir())


def test_search_finds_whole_records_newest_first_in_notes_and_archives(fresh):
    write(fresh, tree.PATHS["work-log"], case("log-dated-bullets"))
    handoff(fresh, "maintain", "--rotate")
    found = json.loads(handoff(fresh, "search", "完成", "测试", "--limit", "0", "--json").stdout)["matches"]
    assert [int(re.search(r"第 (\d+) 步，\n  并补了", each["text"])[1]) for each in found] == list(range(35, -1, -1))
    assert [each["archived"] for each in found] == [False] * 20 + [True] * 16
    assert "No record" in handoff(fresh, "search", "(.*").stdout
