"""Small inputs that each stand for a whole kind, through the installed command."""

import json
import re

import pytest

from handoff.notes import tree
from tests.support.notes import LAB_BLOCKER, LAB_OBJECTIVE, archived, case, contents, lab, note_lines, read
from tests.support.shell import handoff, write

SAVED_AS = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no last line end": str.rstrip,
}


@pytest.fixture(params=SAVED_AS)
def maintained(request, fresh):
    """Puts a case in place and maintains it. Nothing is lost, and a second run changes nothing."""

    def run(name, kind, code=0):
        write(fresh, tree.PATHS[kind], SAVED_AS[request.param](case(name))).chmod(0o640)
        before = note_lines(fresh)
        result = handoff(fresh, "maintain", "--compact-if-needed", code=code)
        after = contents(fresh)
        handoff(fresh, "maintain", "--compact-if-needed", code=code)
        assert contents(fresh) == after and not before - note_lines(fresh)
        live = read(fresh, kind)
        assert (fresh / tree.PATHS[kind]).stat().st_mode & 0o777 == 0o640
        if request.param == "windows":
            assert live[0] == "\ufeff" and not re.search(r"(?<!\r)\n", live + archived(fresh))
        return live.replace("\r", ""), archived(fresh).replace("\r", ""), result.stdout

    return run


def test_a_log_that_runs_newest_first_keeps_its_top_and_grows_there(maintained, fresh):
    live, old, _ = maintained("log-newest-first", "work-log")
    assert re.findall(r"finished step (\d+)", live) == [str(step) for step in range(35, 15, -1)]
    assert "finished step 0\n" in old and "Keep entries short" in live
    handoff(fresh, "log", "the latest")
    assert read(fresh, "work-log").index("the latest") < read(fresh, "work-log").index("step 35")


def test_timestamps_are_dates(maintained):
    live, old, _ = maintained("log-timestamps", "work-log")
    assert "第 35 步" in live and "第 0 步" in old and "第 0 步" not in live


def test_a_dated_bullet_moves_with_its_second_line(maintained):
    live, old, _ = maintained("log-dated-bullets", "work-log")
    assert "第 35 步，\n  并补了第 35 个" in live and "第 0 步，\n  并补了第 0 个" in old
    assert live.count("完成") == live.count("并补了") == 20


def test_a_heading_in_a_fence_is_no_entry(maintained):
    live, old, said = maintained("log-heading-in-fence", "work-log")
    assert "moved 12 records" in said
    assert (live.count("```"), old.count("```")) == (40, 24)


def test_a_table_goes_on_across_blank_lines(maintained):
    live, old, _ = maintained("validation-split-table", "validation")
    assert (live.count("| run "), old.count("| run ")) == (133, 87)
    assert "| run 220 |" in live and "| run 1 |" in old and "Say what was not run" in live
    assert "| 日期 | 命令 | 结果 | 备注 |\n| --- | --- | --- | --- |\n| 2026" in old


def test_a_chinese_snapshot_keeps_its_state_whole(maintained, fresh):
    live, _, _ = maintained("snapshot-chinese", "snapshot")
    assert live.count("\n") <= 240 and case("snapshot-chinese").partition("## 历史")[0] in live
    brief = handoff(fresh, "resume").stdout
    assert all(
        words in brief for words in ("分批写入", "中断后的续写", "一百万行", "只读账号已过期", "不要改动对外接口")
    )


def test_bold_labels_and_nested_blockers_stay(maintained, fresh):
    live, _, _ = maintained("snapshot-bold-nested", "snapshot")
    assert live.count("\n") <= 240 and "last day of a month" in live
    state = json.loads(handoff(fresh, "resume", "--json").stdout)
    assert state["objective"] == "Move invoices to the new queue without a gap in numbering."
    assert state["blockers"] == ["Staging broker refuses the new topic.", "Finance has not confirmed the cut-over day."]


def test_a_snapshot_with_conflict_markers_is_named_and_left(maintained):
    live, old, said = maintained("snapshot-conflict-markers", "snapshot", code=2)
    assert live.strip("\ufeff\n") == case("snapshot-conflict-markers").strip() and not old
    assert ".agent-handoff/snapshot.md:5: unresolved: conflict marker" in said


def test_a_lone_marker_is_named_and_nothing_is_written(repo):
    write(repo, "AGENTS.md", case("rules-missing-end-marker"))
    before = contents(repo)
    assert "AGENTS.md:3: " in handoff(repo, "bootstrap", code=1).stderr
    assert contents(repo) == before


def test_a_free_form_single_file_is_read_and_migrates_only_when_asked(repo):
    write(repo, tree.INDEX, case("single-free-form"))
    before, lines = contents(repo), note_lines(repo)
    assert "--migrate" in handoff(repo, "bootstrap", "--layout", "multi", code=1).stderr
    assert contents(repo) == before
    for _ in range(2):
        state = json.loads(handoff(repo, "resume", "--json").stdout)
        assert (state["objective"], state["next_actions"]) == (
            "finish the booking form.",
            ["validate the phone field."],
        )
        handoff(repo, "bootstrap", "--layout", "multi", "--migrate")
    assert len(tree.Notes(str(repo)).document("work-log").records("work-log")) == 12
    assert archived(repo) == case("single-free-form") and not lines - note_lines(repo)


def test_a_long_project_ends_within_its_limits_but_for_its_risks(repo):
    before = note_lines(lab(repo))
    report = json.loads(handoff(repo, "maintain", "--compact-if-needed", "--json", code=2).stdout)
    assert [(each["path"], each["code"]) for each in report["findings"]] == [(tree.PATHS["risks"], "capacity")]
    assert read(repo, "work-log").count("## 2026-07-14") == 16 and not before - note_lines(repo)
    brief = handoff(repo, "resume").stdout
    assert len(brief.encode()) <= 8000 and LAB_OBJECTIVE in brief and LAB_BLOCKER in brief
