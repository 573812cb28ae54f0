"""The outline against mistune, which gives no positions but knows CommonMark."""

import mistune
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from handoff.notes.dates import find_date
from handoff.notes.outline import commonmark_blocks, outline

LINES = [
    *("# One", "## Two ##", "###### Six", "####### Seven", "#NoSpace", "  ## Indented", "    # Code", "## 标题"),
    *("```", "```sh", "````", "~~~", "   ```", "``` a`b", "text", "more text", "===", "---", "***", "", "", ""),
    *("- item\n", "1. item\n", "> quoted\n", "<!-- note -->", "<!--\n# hidden\n-->"),
]
parse = mistune.create_markdown(renderer=None)


def second_opinion(text):
    """mistune lets an unindented line continue a list item that ends in a heading, which CommonMark does not."""
    found = (token for token in MarkdownIt().parse(text) if token.type in ("heading_open", "fence") and not token.level)
    return ["fence" if token.type == "fence" else int(token.tag[1]) for token in found]


@example(["- item\n", "  ## Indented", "text", "==="], "\n")
@given(st.lists(st.sampled_from(LINES), max_size=14), st.sampled_from(["\n", "\r\n"]))
def test_headings_and_fences_are_those_that_mistune_sees(lines, eol):
    text = "\n".join(lines).replace("\n", eol) + eol
    theirs = [
        token["attrs"]["level"] if token["type"] == "heading" else "fence"
        for token in parse(text)
        if token["type"] == "heading" or token.get("style") == "fenced"
    ]
    ours = [block.level or "fence" for block in commonmark_blocks(text) if block.kind in ("heading", "fence")]
    assert ours == theirs or ours == second_opinion(text)


@given(st.lists(st.sampled_from([*LINES, "| a | b |", "| - | - |", "\r", "\ufeff"]) | st.text(max_size=8), max_size=20))
def test_blocks_are_in_order_and_cover_every_line(lines):
    text, at = "\n".join(lines), 0
    for block in outline(text):
        assert at <= block.start < block.end and not text[at : block.start].removeprefix("\ufeff").strip()
        at = block.end
    assert not text[at:].removeprefix("\ufeff").strip()


@pytest.mark.parametrize(
    "written",
    [
        *(
            "2026-03-05",
            "2026/3/5",
            "2026.03.05",
            "2026年3月5日",
            "２０２６－０３－０５",
            "5 Mar 2026",
            "March 5, 2026",
        ),
        *("5th of March 2026", "05.03.2026", "20260305", "2026-03-05T08:07:26.658785+00:00", "Thu, 5 MAR 2026 9:00 pm"),
    ],
)
def test_a_date_is_read_as_people_write_it(written):
    assert str(find_date(f"Done on {written}: the parser")) == "2026-03-05"
