import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handoff.lark import limits
from handoff.lark import settings as lark
from handoff.notify import card, remotes
from handoff.notify.update import Commit, Summary, Update, shown
from tests.support.lark.card_rules import check_card
from tests.support.lark.state import shown_text

SECRET = "ghp_" + "a1B2c3D4e5" * 4
NASTY = [
    "<at id=all></at>",
    "![x](http://127.0.0.1/x.png)",
    f" {SECRET} ",
    "me@example.com",
    '"\\',
    "中" * 4000,
    "😀",
    "x",
]
texts = st.lists(st.sampled_from(NASTY), max_size=4).map(lambda parts: shown(" ".join(parts), ()))
lists = st.lists(texts, max_size=12).map(tuple)
commits = st.builds(Commit, st.just("a" * 40), st.just("commit"), texts, texts, *[st.integers(0, 9)] * 3)
updates = st.builds(Update, texts, texts, st.builds(Summary, texts, texts, lists, lists, check=texts), commit=commits)


@settings(max_examples=settings().max_examples // 3)
@given(updates, st.sampled_from([1, card.MOST_COMMITS]), st.sampled_from(["en", "zh"]))
def test_any_card_fits_is_valid_and_shows_no_secret_mention_or_address(update, count, language):
    built = card.build([update] * count, language)
    check_card(built, ())
    assert limits.fits(built, limits.WEBHOOK_BYTES)
    assert not any(words in shown_text(built) for words in ("<at ", SECRET[:12], "me@example"))


@pytest.mark.parametrize(
    ("state", "colour"),
    [(Summary(blocked=True), "red"), (Summary(outcome="failed"), "orange"), (Summary(outcome="passed"), "green")],
)
def test_the_colour_shows_blocked_or_failing(state, colour):
    assert card.build([Update("project", "main", state)], "en")["header"]["template"] == colour


def test_the_language_follows_the_brand():
    assert [lark.language(lark.base_url(brand)) for brand in ("feishu", "lark")] == ["zh", "en"]


@pytest.mark.parametrize(
    ("remote", "link"),
    [
        ("git@github.com:a/b.git", "https://github.com/a/b/commit/1"),
        ("https://oauth2:p@ss@gitlab.com/x/a/b/", "https://gitlab.com/x/a/b/-/commit/1"),
        ("ssh://git@gitee.com:22/a/b.git", "https://gitee.com/a/b/commit/1"),
        ("https://git.example.com/a/b?token=1", ""),
    ],
)
def test_a_link_is_made_for_known_hosts_without_credentials(remote, link):
    assert remotes.name_and_link(remote, "1") == ("a/b", link)
