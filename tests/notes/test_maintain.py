import json
import re
import tempfile
from datetime import date, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handoff.notes import limits, tree
from handoff.notes.check import check
from handoff.notes.maintain import maintain
from tests.support.diary import bootstrap
from tests.support.notes import archived, backlog, case, contents, lab, note_lines, read, validation, work_log
from tests.support.shell import commit, handoff, write

SECRET = "ghp_" + "a1B2c3D4e5" * 4
SHAPES = (
    "## {day} entry_{n}\n\n- point\n\n",
    "### {day}\n\nentry_{n}\n\n```\n## 2030-01-01\n```\n\n",
    "- {day}: entry_{n}\n  second line\n",
    "**{day}** entry_{n}\n\n",
    "| {day} | entry_{n} | passed | a \\| b |\n",
)
SPELLINGS = ("%Y-%m-%d", "%Y/%-m/%-d", "%Y年%-m月%-d日", "%-d %b %Y", "%Y-%m-%dT09:00:00Z")
PIECES = (
    *("## 2026-01-02\n", "## 2026-01-01 x\n", "## Current State\n", "## History\n", "# Title\n", "\n", "text\n" * 90),
    *("- Objective: a\n", "- Blockers:\n  - b\n", "- [x] done\n", "- [ ] open\n", "```\n", "---\n", "## Work Log\n"),
    *("| a | b |\n| - | - |\n", "| 2026-01-03 | c |\n" * 120, "- 2026-02-01 d\n" * 20, "- [x] " + "e" * 17_000 + "\n"),
)


def findings(root):
    return [(each.path.rpartition("/")[2], each.line, each.code) for each in check(tree.Notes(str(root)))]


def settle(root):
    """Maintain twice: no line is lost, and the second run changes nothing."""
    before = note_lines(root)
    maintain(str(root), compact=True)
    after = contents(root)
    assert not maintain(str(root), compact=True).moved and contents(root) == after
    assert not before - note_lines(root)


@settings(max_examples=settings().max_examples // 2)
@given(st.sampled_from(SHAPES), st.sampled_from(SPELLINGS), st.integers(31, 70), st.integers(1, 5), st.booleans())
def test_the_oldest_records_go_whichever_way_the_log_runs(shape, spelling, count, per_day, newest_first):
    days = [(date(2025, 12, 20) + timedelta(days=n // per_day)).strftime(spelling) for n in range(count)]
    entries = [shape.format(day=day, n=n) for n, day in enumerate(days)][:: -1 if newest_first else 1]
    with tempfile.TemporaryDirectory() as folder:
        write(root := Path(folder), tree.PATHS["work-log"], "# Work Log\n\n" + "".join(entries))
        settle(root)
        live, old = (sorted(map(int, re.findall(r"entry_(\d+)", t))) for t in (read(root, "work-log"), archived(root)))
    assert (old, live) == (list(range(count - 20)), list(range(count - 20, count)))


@given(
    st.sampled_from([tree.INDEX, *(tree.PATHS[kind] for kind in ("snapshot", "work-log", "validation", "backlog"))]),
    st.lists(st.sampled_from(PIECES), max_size=25),
    st.sampled_from(["\n", "\r\n"]),
)
def test_whatever_the_text_no_line_is_lost_and_a_second_run_changes_nothing(path, pieces, eol):
    with tempfile.TemporaryDirectory() as folder:
        write(root := Path(folder), path, "".join(pieces).replace("\n", eol))
        settle(root)
        assert "- [ ] open" not in archived(root)


@pytest.mark.parametrize(
    ("heading", "cause"),
    [("0{0}/03/2026", "day first or month first"), ("2026-03-05", "share a date"), ("Step {0}", "no date")],
)
def test_when_the_order_cannot_be_told_it_says_why_and_moves_nothing(fresh, heading, cause):
    write(fresh, tree.PATHS["work-log"], "".join(f"## {heading.format(n // 5 + 1)}\n\n- {n}\n\n" for n in range(40)))
    assert cause in handoff(fresh, "maintain", "--rotate", code=2).stdout
    assert not archived(fresh)


def test_stacked_states_keep_the_newest_and_only_as_many_sections_go_as_needed(fresh):
    state = "## Current State\n\n- Last updated: 2026-03-0{0}\n- Objective: goal {0}\n- Next: step\n" + "\n- x" * 90
    write(fresh, tree.PATHS["snapshot"], "# Snapshot\n\n" + "\n\n".join(map(state.format, (1, 3, 2))) + "\n")
    settle(fresh)
    assert re.findall(r"goal (\d)", read(fresh, "snapshot")) == ["3", "2"]
    assert "handoff search" in read(fresh, "snapshot") and "- goal 3" in handoff(fresh, "resume").stdout


def test_open_tasks_risks_and_decisions_never_move_and_chunks_stay_small(repo):
    lab(repo, scale=3)
    kept = [read(repo, kind) for kind in ("risks", "decisions")]
    settle(repo)
    assert [read(repo, kind) for kind in ("risks", "decisions")] == kept
    assert read(repo, "backlog").count("[ ]") == 20 and "[x]" in archived(repo)
    chunks = list((repo / tree.ARCHIVE_FOLDER).iterdir())
    assert all(chunk.stat().st_size <= limits.CHUNK_BYTES and chunk.name in read(repo, "archive") for chunk in chunks)


def test_the_single_layout_rotates_its_log_and_its_checks(repo):
    log, table = work_log(40).replace("## ", "### "), validation(220)
    write(repo, tree.INDEX, f"# Handoff\n\n## Handoff Snapshot\n\n- Objective: x\n- Next: y\n\n#{log}\n#{table}")
    settle(repo)
    live = (repo / tree.INDEX).read_text()
    assert (
        "实验 0\n" in live and "test_0.py" in live and "实验 39" in archived(repo) and "test_219.py" in archived(repo)
    )
    assert findings(repo) == [] and tree.Notes(str(repo)).layout == "single"


def test_check_dry_run_and_undo_leave_every_byte(repo):
    before = contents(lab(repo))
    assert "92 entries is over the limit of 30" in handoff(repo, "maintain", code=2).stdout
    assert "would move 72 records" in handoff(repo, "maintain", "--compact-if-needed", "--dry-run", code=2).stdout
    assert contents(repo) == before
    handoff(repo, "maintain", "--rotate", code=2)
    assert (repo / tree.PATHS["snapshot"]).read_bytes() == before[tree.PATHS["snapshot"]]
    handoff(repo, "maintain", "--undo")
    assert contents(repo) == before
    assert "no maintain run" in handoff(repo, "maintain", "--undo", code=1).stderr


def test_undo_refuses_once_a_file_has_been_edited(fresh):
    write(fresh, tree.PATHS["work-log"], case("log-newest-first"))
    handoff(fresh, "maintain", "--rotate")
    handoff(fresh, "log", "later work")
    before = contents(fresh)
    assert "work-log.md was edited" in handoff(fresh, "maintain", "--undo", code=2).stderr
    assert contents(fresh) == before


@pytest.mark.parametrize("layout", ["multi", "single"])
def test_a_fresh_tree_is_clean(repo, layout):
    bootstrap(repo, layout)
    assert handoff(repo, "maintain", "--strict").stdout == "The notes are in order.\n"


def test_each_kind_of_warning_has_its_file_and_line_and_fails_only_in_strict(fresh):
    write(fresh, tree.PATHS["snapshot"], "# Snapshot\n\n- Active files: `src/gone.py`\n")
    write(fresh, tree.PATHS["decisions"], read(fresh, "decisions") + "| 2026-03-01 | Use SQLite | | |\n")
    write(fresh, tree.PATHS["workspace"], "# Map\n\n- Data is in /home/alice/data\n- example.com/home/news\n")
    (fresh / tree.PATHS["backlog"]).unlink()
    commit(fresh)
    assert findings(fresh) == [
        ("backlog.md", 1, "missing"),
        ("decisions.md", 7, "reason"),
        ("snapshot.md", 1, "fields"),
        ("snapshot.md", 3, "active-files"),
        ("workspace.md", 3, "home-path"),
    ]
    handoff(fresh, "maintain")
    handoff(fresh, "maintain", "--strict", code=2)


def test_a_secret_is_unresolved_and_never_printed(fresh):
    write(fresh, tree.PATHS["backlog"], backlog(1) + f"- [ ] rotate {SECRET}\n- [ ] set token: $TOKEN\n")
    said = handoff(fresh, "maintain", "--json", code=2).stdout
    assert [(each["line"], each["code"]) for each in json.loads(said)["findings"]] == [(24, "secret")]
    assert SECRET[:8] not in said


def test_a_file_that_cannot_be_read_is_named_and_the_others_are_still_maintained(fresh):
    gbk = write(fresh, tree.PATHS["work-log"], case("log-timestamps").encode("gbk")).read_bytes()
    with (fresh / tree.PATHS["risks"]).open("r+b") as huge:
        huge.truncate((64 << 20) + 1)
    write(fresh, tree.PATHS["validation"], case("validation-split-table"))
    said = handoff(fresh, "maintain", "--compact-if-needed", code=2).stdout
    assert "work-log.md is not UTF-8 (line 1)" in said and "risks.md is over 64 MiB" in said and "moved 87" in said
    assert (fresh / tree.PATHS["work-log"]).read_bytes() == gbk


def test_a_link_stays_a_link_unless_it_leads_out_of_the_repository(fresh, tmp_path):
    log = fresh / tree.PATHS["work-log"]
    for target, code in ((tmp_path / "outside.md", 1), (fresh / "docs/log.md", 0)):
        write(tmp_path, target, case("log-timestamps"))
        log.unlink()
        log.symlink_to(target)
        said = handoff(fresh, "maintain", "--rotate", code=code)
        assert log.is_symlink() and ("第 0 步" in target.read_text()) == bool(code)
        assert ("symlink out of the repository" in said.stderr) == bool(code)
