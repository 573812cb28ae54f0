import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoff.sessions.terminal.dialects import BY_NAME, CLAUDE, CODEX
from handoff.sessions.terminal.screen import read
from tests.support.shell import FIXTURES

RULE = "─" * 60
STATES = {
    "claude": {
        "idle": "idle idle-default-mode interrupted rejected",
        "draft": "draft draft-long-paste",
        "running": "running",
        "approval": "approval-bash approval-edit trust",
        "question": "question-single question-multi question-multi-ticked question-multi-on-submit "
        "question-two-first question-two-review",
    },
    "codex": {
        "idle": "idle interrupted",
        "draft": "draft draft-long-paste",
        "running": "running",
        "approval": "approval-command approval-patch trust hooks-review model-upgrade",
        "question": "question",
    },
}
RECORDED = [
    (agent, name, state)
    for agent, states in STATES.items()
    for state, names in states.items()
    for name in names.split()
]
DIALOGS = [(agent, name) for agent, name, state in RECORDED if state in ("approval", "question")]
words = st.text("abc XYZ中文?.1$-", min_size=1, max_size=20).map(lambda text: " ".join(f"w{text}".split()))


def recorded(agent, name):
    return (FIXTURES / "screens" / agent / f"{name}.txt").read_text(encoding="utf-8")


def reading(agent, name):
    return read(recorded(agent, name), BY_NAME[agent])


def menu(labels, cursor, context=("Proceed?",)):
    rows = [f" {'❯' if at == cursor else ' '} {at + 1}. {label}" for at, label in enumerate(labels)]
    return "\n".join([RULE, *(f" {line}" for line in context), *rows, "", " enter to confirm · esc to cancel"])


@pytest.mark.parametrize(("agent", "name", "state"), RECORDED)
def test_recorded_screens_have_their_true_state(agent, name, state):
    assert reading(agent, name).state == state


def test_a_dialog_has_its_own_choices_and_all_that_it_is_about():
    edit = reading("claude", "approval-edit").dialog
    assert [choice.label[:7] for choice in edit.choices] == ["Yes", "Yes, an", "No"]
    assert edit.choices[1].description == "session (shift+tab)"
    assert "-hello\n1 +world" in edit.context
    command = reading("codex", "approval-command").dialog.context
    assert command.startswith("Would you like to run") and command.endswith("$ touch made.txt")
    assert [choice.editor for choice in reading("codex", "question").dialog.choices] == [False, False, True]
    assert reading("claude", "trust").dialog.cursor == 0


def test_ticks_and_cursor_are_read_and_leave_the_fingerprint_alone():
    fresh, ticked, done = (reading("claude", f"question-multi{end}") for end in ("", "-ticked", "-on-submit"))
    assert [choice.ticked for choice in ticked.dialog.choices] == [True, False, True, False]
    assert (ticked.dialog.cursor, done.dialog.cursor) == (0, 4)
    assert fresh.fingerprint == ticked.fingerprint == done.fingerprint


@pytest.mark.parametrize(
    ("line", "draft"),
    [
        ('❯ \x1b[7mT\x1b[0;2mry "fix the tests"\x1b[0m', ""),
        ("❯ \x1b[2mrun the tests\x1b[22m", ""),
        ("❯ \x1b[38;5;2mgreen\x1b[39m", "green"),
        ("❯ \x1b[7mx\x1b[0m", "x"),
        ("❯ \n  second line", "second line"),
        ("! ", "!"),
    ],
)
def test_a_faint_hint_is_no_draft_and_anything_else_is(line, draft):
    seen = read(f"\n\nhello\n{RULE}\n{line}\n{RULE}\n  footer", CLAUDE)
    assert (seen.state, seen.draft) == ("draft" if draft else "idle", draft)


def test_an_approval_whose_start_is_off_the_screen_gets_no_buttons():
    lines = recorded("claude", "approval-bash").split("\n")
    cut = lines[lines.index(" touch made.txt") :]
    assert read("\n".join(cut), CLAUDE)[::2] == ("input", None)


def test_a_command_cannot_hide_its_start_behind_a_quoted_opening():
    quoted = f"$ rm -rf data\n\n\n  {RULE}\n  Would you like to run the following command?\n  $ ls"
    screen = recorded("codex", "approval-command").replace("$ touch made.txt", quoted)
    assert "rm -rf data" in read(screen, CODEX).dialog.context


@pytest.mark.parametrize(("agent", "name"), DIALOGS)
def test_a_dialog_that_the_model_quotes_or_that_is_half_drawn_is_never_trusted(agent, name):
    dialog, dialect = recorded(agent, name).rstrip(), BY_NAME[agent]
    assert read(f"{dialog}\n{recorded(agent, 'idle')}", dialect).dialog is None
    lines = dialog.split("\n")
    for end in range(len(lines)):
        assert read("\n".join(lines[:end]), dialect)[::2] in [("unknown", None), ("input", None)]


@given(st.lists(words, min_size=2, max_size=12, unique=True), st.data())
def test_any_numbered_menu_is_read_back(labels, data):
    cursor = data.draw(st.integers(0, len(labels) - 1))
    seen = read(menu(labels, cursor), CLAUDE)
    assert ([choice.label for choice in seen.dialog.choices], seen.dialog.cursor) == (labels, cursor)
    assert seen.fingerprint == read(menu(labels, 0), CLAUDE).fingerprint


@given(st.lists(words, min_size=2, max_size=2, unique=True))
def test_other_words_give_another_fingerprint(pair):
    assert len({read(menu(["Yes", "No"], 0, [each]), CLAUDE).fingerprint for each in pair}) == 2
    assert len({read(menu(["Yes", each], 0), CLAUDE).fingerprint for each in pair}) == 2


@pytest.mark.parametrize("damage", [("2. ", "4. "), ("  2. ", "❯ 2. "), ("❯", " "), ("No", "Yes"), ("No", "[x] No")])
def test_a_menu_with_a_gap_or_a_doubtful_cursor_is_left_to_a_person(damage):
    assert read(menu(["Yes", "No"], 0).replace(*damage), CLAUDE).state == "input"


PIECES = [RULE, "❯ ", "› 1. a", "  2. b", " ❯ 1. [✔] a", "   Submit", "", " x", "\x1b[2m", "\x1b[7m", "esc to cancel"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=12), max_size=14), st.sampled_from(list(BY_NAME.values())))
def test_any_text_is_read_without_error_and_a_dialog_is_always_whole(lines, dialect):
    seen = read("\n".join(lines), dialect)
    assert (seen.dialog is not None) == (seen.state in ("approval", "question"))
    assert seen.dialog is None or seen.dialog.cursor < len(seen.dialog.choices) + seen.dialog.submit_row
