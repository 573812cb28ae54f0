"""Random edits on two sides, made by the recording commands under small limits so that rotation is frequent."""

import shutil
import tempfile
from datetime import timedelta
from itertools import pairwise
from pathlib import Path
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from handoff.notes import limits, tree
from handoff.notes.merge.file import merge_file
from handoff.notes.merge.sides import Side
from handoff.notes.sync_merge import merged
from tests.support.diary import ACTIONS, START, Reading, act, bootstrap

COUNTS = (("work-log", "entries", None, 3), ("validation", "rows", None, 3))
SMALL_LIMITS = {False: (*COUNTS, ("backlog", "bytes", None, 90)), True: (("snapshot", "bytes", 9999, None), *COUNTS)}
STEPS = st.lists(
    st.tuples(st.sampled_from([*ACTIONS, "log", "log", "check"]), st.sampled_from([0, 0, 1, 900]), st.integers(0, 3)),
    min_size=3,
    max_size=14,
)
EXAMPLES = settings(max_examples=settings().max_examples // 4)


def contents(root):
    return {path: (root / path).read_bytes() for path in tree.note_paths(str(root))}


def history(root, who, steps, now):
    """The notes before the first step and after each one, and the time at the end."""
    versions = [contents(root)]
    for number, (action, minutes, choice) in enumerate(steps):
        now += timedelta(minutes=minutes)
        act(root, action, f"{who}{number}", now, choice)
        versions.append(contents(root))
    return versions, now


def merge(base, ours, theirs):
    changed, conflicts = merged(base, ours, theirs, "topic")
    assert conflicts == [], changed[conflicts[0]].decode()
    return ours | changed


@EXAMPLES
@given(st.sampled_from(["multi", "multi", "single"]), STEPS, STEPS, STEPS)
def test_any_two_histories_merge_and_rebase_with_no_record_lost_or_doubled(layout, before, own, other):
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.dict(limits._LIMITS, SMALL_LIMITS),
        mock.patch("os.fsync"),
    ):
        main, topic = Path(scratch, "main"), Path(scratch, "topic")
        main.mkdir()
        bootstrap(main, layout)
        _, now = history(main, "base", before, START)
        shutil.copytree(main, topic)
        ours, theirs = history(main, "main", own, now)[0], history(topic, "topic", other, now)[0]
    rebased = ours[-1]
    for parent, step in pairwise(theirs):
        rebased = merge(parent, rebased, step)
    sides = Reading(".", ours[-1]), Reading(".", theirs[-1])
    objectives = {side.state.objective for side in sides} - {Reading(".", ours[0]).state.objective}
    for result in (merge(ours[0], ours[-1], theirs[-1]), merge(ours[0], theirs[-1], ours[-1]), rebased):
        reading = Reading(".", result)
        reading.assert_is_merge_of(*sides)
        kept = {reading.state.objective, *(value for _, _, value in reading.state.rivals)}
        assert kept == (objectives or {sides[0].state.objective})


LINES = ["", "", "## 2026-03-01", "## Notes", "### Deep", "- {}", "  - {}", "- [ ] {}", "- [x] {}", "1. {}", "{}"]
LINES += ["| a | b |", "| --- | --- |", "| 2026-03-02 | {} |", "- 2026-03-03 {}", "```", "- Objective: {}", "---"]
LINES += ["- Blockers:", "**Next:** {}", "## Blockers", "## Status", "- none", "<!-- {} -->", "## Work Log"]
EDITS = st.lists(st.tuples(st.integers(0, 30), st.none() | st.sampled_from(LINES)), max_size=5)


def edited(lines, edits, who):
    lines = list(lines)
    for number, (at, line) in enumerate(edits):
        at %= len(lines) + 1
        lines[at : at + (line is None)] = [] if line is None else [line.format(f"{who}{number}x")]
    return lines


@settings(max_examples=settings().max_examples * 3)
@given(st.sampled_from(tree.LIVE_PATHS), st.lists(st.sampled_from(LINES), max_size=14), EDITS, EDITS)
def test_whatever_either_side_wrote_in_any_markdown_is_in_the_result(path, shapes, own, other):
    base = [line.format(f"base{number}x") for number, line in enumerate(shapes)]
    versions = ["\n".join(lines) + "\n" for lines in (base, edited(base, own, "ours"), edited(base, other, "theirs"))]
    was, ours, theirs = (
        {word for word in text.split() if word[:-1][-1:].isdigit() and word[-1] == "x"} for text in versions
    )
    result = merge_file(path, *map(str.encode, versions), (Side(lambda: "a"), Side(lambda: "b")))[0].decode()
    assert all(word in result for word in (ours | theirs) - was | (ours & theirs)), result
