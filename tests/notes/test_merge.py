import pytest

from handoff.notes.merge.file import merge_file
from handoff.notes.merge.sides import Side
from handoff.notes.tree import INDEX, PATHS

LOG = "# Work Log\n"
TABLE = "# Validation\n\n| Date | Check | Result |\n| --- | --- | --- |\n"
RISKS = "# Risks\n\n## Current Blockers\n\n{}\n## Current Risks\n\n{}"


def entry(day, *lines):
    return f"\n## 2026-03-{day:02}\n\n" + "".join(f"- {line}\n" for line in lines)


def row(day, check, result="passed"):
    return f"| 2026-03-{day:02} | {check} | {result} |\n"


def attempt(kind, base, ours, theirs, archives=("", "")):
    sides = Side(lambda: "main", lambda: [archives[0].encode()]), Side(lambda: "topic", lambda: [archives[1].encode()])
    merged, clean = merge_file(PATHS.get(kind, kind), base.encode(), ours.encode(), theirs.encode(), sides)
    return merged.decode(), clean


def merge(*arguments, **options):
    merged, clean = attempt(*arguments, **options)
    assert clean, merged
    return merged


@pytest.mark.parametrize("step", [1, -1], ids=["oldest first", "newest first"])
def test_entries_from_both_sides_are_kept_whole_and_in_date_order(step):
    def log(*days):
        return LOG + "".join(entry(day, "Objective: same", f"work {day}") for day in days[::step])

    assert merge("work-log", log(1, 2), log(1, 2, 3, 5), log(1, 2, 4, 6)) == log(1, 2, 3, 4, 5, 6)


def test_two_entries_under_one_date_are_not_fused():
    old, own, other = entry(1, "old"), entry(2, "Objective: same", "ours"), entry(2, "Objective: same", "theirs")
    assert merge("work-log", LOG + old, LOG + own + old, LOG + other + old) == LOG + other + own + old


def test_lines_that_both_sides_add_to_one_entry_are_all_kept():
    versions = [LOG + entry(1, "a", *more) for more in ([], ["b"], ["c"])]
    assert merge("work-log", *versions) == LOG + entry(1, "a", "b", "c")


def test_a_record_that_both_sides_add_is_there_once():
    base, shared = TABLE + row(1, "old"), row(2, "shared")
    assert merge("validation", base, base + shared + row(3, "a"), base + shared) == base + shared + row(3, "a")


def test_a_check_that_was_run_twice_stays_twice():
    base = TABLE + row(1, "old") + row(2, "pytest")
    assert merge("validation", base, base + row(2, "pytest"), base + row(3, "ruff")).count("pytest") == 2


def test_what_one_side_rotated_away_does_not_come_back():
    old = [row(day, f"check {day}") for day in (3, 2, 1)]
    ours, theirs = TABLE + row(5, "ours") + old[0], TABLE + row(4, "theirs") + "".join(old)
    assert merge("validation", TABLE + "".join(old), ours, theirs) == TABLE + row(5, "ours") + row(4, "theirs") + old[0]


def test_only_the_new_lines_stay_of_an_entry_that_the_other_side_rotated():
    base, ours, theirs = LOG + entry(1, "old"), LOG + entry(3, "c") + entry(2, "b"), LOG + entry(1, "old", "new")
    assert merge("work-log", base, ours, theirs) == ours + entry(1, "new")


def test_a_look_alike_in_the_place_of_an_archived_record_is_no_edit_of_it():
    old, own, other = (f"- The {name} cache may fill the disk\n" for name in ("page", "image", "build"))
    versions = [RISKS.format("", risk) for risk in (old, own, other)]
    assert merge("risks", *versions, archives=(old, old)) == RISKS.format("", own + other)
    assert not attempt("risks", *versions)[1]


def test_a_ticked_task_stays_ticked():
    base = "# Backlog\n\n- [ ] one\n- [ ] two\n- [ ] three\n  - [ ] a\n  - [ ] b\n"
    ours = "# Backlog\n\n- [x] one\n- [x] two (done 2026-03-01)\n- [ ] three\n  - [x] a\n  - [ ] b\n- [ ] four\n"
    theirs = "# Backlog\n\n- [ ] one\n- [x] two (done 2026-03-02)\n- [ ] three\n  - [ ] a\n  - [x] b\n- [x] four\n"
    assert merge("backlog", base, ours, theirs) == ours.replace("[ ] b", "[x] b").replace("[ ] four", "[x] four")


def test_a_task_that_one_side_ticked_and_the_other_archived_is_gone():
    base = "# Backlog\n\n- [ ] one\n- [ ] two\n"
    assert merge("backlog", base, base.replace("[ ] one", "[x] one"), "# Backlog\n\n- [ ] two\n").count("one") == 0


def test_a_reordering_by_one_side_survives():
    assert merge("backlog", "- a\n- b\n- c\n", "- a\n- b\n- c\n- d\n", "- b\n- a\n- c\n") == "- b\n- a\n- c\n- d\n"


def test_risks_stay_under_their_headings_and_none_gives_way():
    base = RISKS.format("- no key\n", "- none\n")
    ours, theirs = RISKS.format("- none\n", "- 磁盘可能写满\n"), RISKS.format("- no key\n- no VPN\n", "- slow CI\n")
    assert merge("risks", base, ours, theirs) == RISKS.format("- no VPN\n", "- 磁盘可能写满\n- slow CI\n")


def test_archive_indexes_that_both_sides_began_are_joined():
    def index(*days):
        lines = (f"- 2026-03-0{day}: [log-{day}.md](archive/log-{day}.md), 10 from work-log\n" for day in days)
        return "# Handoff Archive\n\n## Chunks\n\n" + "".join(lines)

    assert merge("archive", "", index(1, 3), index(2)) == index(1, 2, 3)


def test_dated_bullets_and_paragraphs_are_records_too():
    def log(*days):
        return LOG + "".join(f"\n**2026-03-0{day}** work\n\nMore about day {day}.\n" for day in days)

    assert merge("work-log", log(1, 2), log(1, 2, 4), log(1, 2, 3)) == log(1, 2, 3, 4)


def test_the_single_layout_merges_each_section_in_its_own_way():
    def single(logs, tasks):
        return f"# Handoff\n\n## Current Work Log\n{logs.replace('## ', '### ')}\n## Task Backlog\n\n{tasks}"

    old = entry(2, "b") + entry(1, "a")
    ours, theirs = single(entry(3, "c") + old, "- [x] t\n"), single(entry(4, "d") + old, "- [ ] t\n- [ ] u\n")
    expected = single(entry(4, "d") + entry(3, "c") + old, "- [x] t\n- [ ] u\n")
    assert merge(INDEX, single(old, "- [ ] t\n"), ours, theirs) == expected


def test_one_sides_new_line_ends_and_bom_are_no_conflict():
    def windows(text):
        return "\ufeff" + text.replace("\n", "\r\n")

    base = TABLE + row(1, "a")
    merged = merge("validation", base, base + row(2, "b").rstrip(), windows(base + row(3, "c")))
    assert merged == windows(base + row(2, "b") + row(3, "c"))


def test_a_table_that_a_formatter_padded_keeps_its_rows_once():
    base = TABLE + row(1, "a")
    padded = base.replace(" | ", "   | ").replace("---", "-----")
    assert merge("validation", base, padded, base + row(2, "b")) == padded + row(2, "b")


@pytest.mark.parametrize(
    ("kind", "template", "words"),
    [
        ("work-log", LOG + entry(2, "{}") + entry(1, "old"), ("first", "second", "third")),
        ("work-log", LOG + "\n## 2026-03-01 {}\n\n- the work\n", ("first", "second", "third")),
        ("validation", TABLE + row(1, "pytest", "{}"), ("passed", "failed", "skipped")),
        ("backlog", "- [ ] write the docs{}\n", ("", " in English", " in Chinese")),
        ("risks", RISKS.format("", "- 磁盘可能在{}写满\n"), ("周一", "周二", "周三")),
        ("workspace", "# Map\n\n- {}\n", ("first", "second", "third")),
        (INDEX, "Free text.\n{}", ("", "\nWe use tabs.\n", "\nWe use spaces.\n")),
        ("work-log", LOG + "\n```\nnever closed\n{}", ("", "second\n", "third\n")),
        (".agent-handoff/other.md", "- a\n{}", ("", "- second\n", "- third\n")),
    ],
)
def test_rival_edits_and_what_is_not_understood_are_ordinary_conflicts(kind, template, words):
    merged, clean = attempt(kind, *map(template.format, words))
    assert not clean
    own, other = merged.partition("<<<<<<< main\n")[2].partition(">>>>>>> topic\n")[0].split("=======\n")
    assert words[1].strip() in own
    assert words[2].strip() in other


def test_an_edit_of_a_deleted_record_is_a_conflict():
    base = TABLE + row(1, "pytest") + row(2, "ruff")
    merged, clean = attempt("validation", base, TABLE + row(2, "ruff"), base.replace("pytest", "pytest -x"))
    assert not clean
    assert "pytest -x" in merged


def test_the_rest_of_a_file_with_a_conflict_is_still_merged():
    base = TABLE + row(1, "pytest")
    ours, theirs = TABLE + row(1, "pytest", "failed") + row(3, "a"), TABLE + row(1, "pytest", "flaky") + row(2, "b")
    assert attempt("validation", base, ours, theirs)[0].endswith(">>>>>>> topic\n" + row(2, "b") + row(3, "a"))


@pytest.mark.parametrize("odd", [b"\xff\xfe", b"\0"])
def test_a_file_that_is_not_text_is_a_conflict_that_keeps_our_side(odd):
    sides = Side(lambda: "main"), Side(lambda: "topic")
    merged, clean = merge_file(PATHS["work-log"], odd + b"a\n", odd + b"ours\n", odd + b"theirs\n", sides)
    assert not clean
    assert odd + b"ours\n" in merged
