import html
import re

from hypothesis import example, given
from hypothesis import strategies as st

from handoff.lark import cards, limits, markdown
from tests.support.lark.card_rules import check_card

PIECES = [
    *(
        "<at id=all></at>",
        "<AT\nid=all>",
        "![a](http://127.0.0.1/a.png)",
        "![",
        "](b)",
        "!",
        "`",
        "```\n",
        "~~~\n",
        "\n",
    ),
    *("\n| a | b |\n| - | - |\n| c | d |\n\n", "> ", "- ", "\\", "word ", "中" * 300, "    "),
]
texts = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@given(texts)
def test_any_text_becomes_markdown_that_lark_takes(text):
    for content in (markdown.safe(text), markdown.escape(text), markdown.code_block(text), *markdown.split(text, 500)):
        check_card(cards.card([cards.markdown(content)]), ())


@example("```\n" + "中" * 159 + "word" + "中" * 9)
@given(texts)
def test_splitting_keeps_every_word_and_each_piece_fits(text):
    pieces = markdown.split(text, 500)
    assert all(limits.size(piece) <= 500 for piece in pieces)
    for word in ("word", "中"):
        assert "".join(pieces).count(word) >= text.count(word)


@given(texts)
def test_escaped_text_reads_as_it_was(text):
    assert html.unescape(markdown.escape(text)) == text and not re.search(r"[<\[`]", markdown.escape(text))
