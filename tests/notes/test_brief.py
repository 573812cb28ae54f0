import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoff.notes import tree
from handoff.notes.brief import brief, render_brief
from handoff.notes.facts import Facts
from handoff.notes.state import read_state
from tests.support.notes import LAB_OBJECTIVE, lab
from tests.support.shell import handoff, write

SECRET = "ghp_" + "a1B2c3D4e5" * 4
LABELS = ["Objective", "Status", "Next actions", "Blockers", "Constraints", "Active files", "Questions"]
sizes = st.tuples(st.sampled_from([0, 1, 3, 300]), st.sampled_from([1, 40, 3000]))


def in_memory(snapshot):
    return tree.Notes("/nowhere", {tree.PATHS["snapshot"]: snapshot.encode(errors="replace")})


@given(st.lists(sizes, min_size=7, max_size=7), st.sampled_from("a中😀"))
def test_the_brief_fits_whatever_the_notes_and_says_what_it_left_out(shapes, letter):
    snapshot = "".join(
        f"- {label}:\n" + "".join(f"  - {label[0]}{n}. {letter * min(length, 90_000 // count)}\n" for n in range(count))
        for label, (count, length) in zip(LABELS, shapes, strict=True)
    )
    shown = render_brief(Facts(in_memory(snapshot)))
    assert len(shown.encode()) <= 8000 and "## What git says" in shown
    for label, (count, _) in zip(LABELS[:4], shapes, strict=False):
        assert (f"- {label[0]}0. " in shown) == bool(count)
    assert (f"- B{shapes[3][0] - 1}. " in shown or not shapes[3][0]) != ("Left out: blockers (" in shown)


@given(st.lists(st.sampled_from([*LABELS, ":", "：", "\n", "- ", "## ", "**", "|", "```", "  "]) | st.text(max_size=5)))
def test_any_snapshot_gives_a_brief(pieces):
    assert render_brief(Facts(in_memory("".join(pieces)))).startswith("# Handoff brief")


@pytest.mark.parametrize(
    "snapshot",
    [
        "## Current State\n- Current objective: Ship\n- Immediate next actions:\n  - a\n  - b\n- Blocker: c\n",
        "**GOAL:** Ship\n\n**Next steps:**\n\n1. a\n2. b\n\n**Blocked by**: c\n",
        "# Notes\n## Objective\nShip\n## Next Steps\n* a\n* b\n## 🚧 Blockers\n- c\n",
        "- 当前目标：Ship\n- 下一动作：\n\t- a\n\t- b\n- 当前阻断与风险：c\n",
        "| Field | Value |\n| --- | --- |\n| Objective | Ship |\n| Next | a<br>b |\n| Blockers | c |\n",
    ],
)
def test_fields_are_read_however_they_are_written(snapshot):
    state = read_state(in_memory(snapshot))
    assert (state.objective, state.next_actions, state.blockers) == ("Ship", ["a", "b"], ["c"])


def test_free_form_notes_give_their_opening_and_secrets_are_masked(fresh):
    write(fresh, tree.PATHS["snapshot"], f"# Where we are\n\nThe importer half works. \x1b[2JUse {SECRET} for it.\n")
    for shown in (brief(str(fresh)), handoff(fresh, "status").stdout, handoff(fresh, "resume", "--json").stdout):
        assert "The importer half works." in shown and SECRET not in shown and "\x1b" not in shown


def test_status_shows_the_same_facts_with_capacity(repo):
    shown = handoff(lab(repo), "status", env={"COLUMNS": "200"}).stdout
    assert LAB_OBJECTIVE in shown and "█" in shown and "92 of 30 entries, over" in shown
    gauges = json.loads(handoff(repo, "status", "--json").stdout)["capacity"]
    assert {gauge["kind"] for gauge in gauges if gauge["over"]} == {"snapshot", "work-log", "validation", "risks"}


def test_without_notes_it_says_what_to_run(repo):
    assert "Run `handoff bootstrap`" in handoff(repo, "resume", code=1).stderr


def test_the_status_of_a_component_is_not_the_status_of_the_work(repo):
    text = "# Guide\n\n## Overview\n\nA memory store.\n\n## Tests\n\n### API specs\n\n**Current Status:** 102 passing\n"
    write(repo, "AGENT_HANDOFF.md", text)
    brief = handoff(repo, "resume").stdout
    assert "A memory store." in brief and "## Status" not in brief


def test_a_field_pasted_with_terminal_colours_is_still_that_field(repo):
    write(repo, "AGENT_HANDOFF.md", "- Current objective: Ship it\n\x1b[32m- Current status: Parser done\x1b[0m\n")
    found = read_state(tree.Notes(str(repo)))
    assert (found.objective, found.status) == ("Ship it", "Parser done")
