import pytest

from handoff.notes.merge.file import merge_file
from handoff.notes.merge.sides import Side
from handoff.notes.state import read_state
from handoff.notes.tree import PATHS, Notes

STYLES = {
    "bullets": "# Snapshot\n\n## Current State\n\n- Current objective: {}\n- Blockers: {}\n- Open questions: none\n",
    "bold": "# Snapshot\n\n**Objective:** {}\n**Blockers:** {}\n**Status:** fine\n",
    "chinese": "# 快照\n\n## 当前状态\n\n- 当前目标：{}\n- 当前阻断：{}\n",
    "headings": "# Snapshot\n\n## Objective\n\n{}\n\n## Blockers\n\n{}\n\n## Notes\n\nText.\n",
    "table": "# Snapshot\n\n| Field | Value |\n| --- | --- |\n| Objective | {} |\n| Blockers | {} |\n",
}


def merge(base, ours, theirs, name="topic"):
    sides = Side(lambda: "main"), Side(lambda: name)
    merged, clean = merge_file(PATHS["snapshot"], base.encode(), ours.encode(), theirs.encode(), sides)
    assert clean, merged.decode()
    return merged.decode()


def state(text):
    return read_state(Notes("/nowhere", {PATHS["snapshot"]: text.encode()}))


@pytest.fixture(params=STYLES)
def snapshot(request):
    return STYLES[request.param].format


def test_changes_to_neighbouring_fields_merge(snapshot):
    assert merge(snapshot("a", "none"), snapshot("b", "none"), snapshot("a", "x")) == snapshot("b", "x")


def test_both_sides_blockers_survive_and_a_cleared_one_does_not(snapshot):
    merged = state(merge(snapshot("a", "old"), snapshot("a", "no key"), snapshot("a", "no VPN")))
    assert merged.blockers == ["no key", "no VPN"]
    assert state(merge(snapshot("a", "old"), snapshot("a", "none"), snapshot("a", "new"))).blockers == ["new"]


def test_a_second_objective_is_kept_beside_the_first_with_its_branch(snapshot):
    merged = state(merge(snapshot("a", "none"), snapshot("b", "none"), snapshot("c", "x")))
    assert (merged.objective, merged.rivals, merged.blockers) == ("b", [("objective", "topic", "c")], ["x"])


def test_our_value_gets_the_label_when_git_does_not_name_the_other_side(snapshot):
    merged = state(merge(snapshot("a", "none"), snapshot("b", "none"), snapshot("c", "none"), name=None))
    assert (merged.objective, merged.rivals) == ("c", [("objective", "main", "b")])


def test_each_step_of_a_rebase_replaces_the_rival_of_the_step_before(snapshot):
    first = merge(snapshot("a", "none"), snapshot("b", "none"), snapshot("c", "none"))
    second = merge(snapshot("c", "none"), first, snapshot("d", "none"))
    assert second == merge(snapshot("a", "none"), snapshot("b", "none"), snapshot("d", "none"))


def test_a_settled_field_stays_settled_unless_the_sides_settle_it_differently(snapshot):
    unsettled = merge(snapshot("a", "none"), snapshot("b", "none"), snapshot("c", "none"))
    assert merge(unsettled, unsettled.replace("none", "x", 1), snapshot("c", "none")) == snapshot("c", "x")
    assert merge(unsettled, snapshot("b", "none"), snapshot("c", "none")) == unsettled


def test_list_items_keep_their_own_lines_and_are_numbered_again():
    base = "- Next actions:\n  1. one\n  2. two\n- Blockers: none\n"
    ours = "- Next actions:\n  1. two\n  2. ours\n     - a detail\n- Blockers: none\n"
    theirs = "- Next actions:\n  - one\n  - two\n  - theirs\n    wrapped\n- Blockers: none\n"
    expected = "- Next actions:\n  1. two\n  2. ours\n     - a detail\n  3. theirs\n     wrapped\n- Blockers: none\n"
    assert merge(base, ours, theirs) == expected


def test_a_list_that_the_two_sides_emptied_between_them_says_none():
    versions = ("- Blockers:\n" + items for items in ("  - a\n  - b\n", "  - a\n", "  - b\n"))
    assert state(merge(*versions)).blockers == []


def test_the_later_update_names_the_date_and_the_agent():
    stamp = "- Last updated: 2026-03-0{}\n- Last agent: {}\n".format
    assert merge(stamp(1, "a"), stamp(2, "b"), stamp(3, "c")) == stamp(3, "c")
    assert merge(stamp(1, "a"), stamp(3, "b"), stamp(2, "c")) == stamp(3, "b")


def test_a_list_that_both_sides_began_is_one_list():
    base = "- Objective: a\n"
    merged = merge(base, base + "- Constraints:\n  - no force push\n", base + "- Constraints: keep the API\n")
    assert merged == base + "- Constraints:\n  - no force push\n  - keep the API\n"


def test_a_list_with_more_than_items_in_it_keeps_that_too():
    blockers = "## Blockers\n\n<!-- ask first -->\n\n### CI\n\n- old\n{}".format
    assert merge(blockers(""), blockers("- a\n"), blockers("- b\n")) == blockers("- a\n- b\n")
