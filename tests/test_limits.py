"""Past a stated limit, a command refuses without reading it all: each runs with little memory."""

import pytest

from handoff.notes import tree
from tests.support.shell import HANDOFF, handoff, run, write

GIGABYTE = 1 << 30


def capped(root, script, code):
    return run(root, "sh", "-c", f"ulimit -d 200000; {script}", HANDOFF, code=code)


def make_huge(root, path):
    with write(root, path, "").open("r+b") as file:
        file.truncate(GIGABYTE)


@pytest.mark.parametrize(
    ("path", "command", "code"),
    [
        (tree.PATHS["work-log"], "maintain --compact-if-needed", 2),
        (tree.PATHS["work-log"], "log more", 1),
        (tree.PATHS["snapshot"], "resume", 0),
        ("task.json", "transfer prepare task.json", 1),
        (".claude/settings.json", "hooks install", 1),
    ],
)
def test_a_huge_file_is_named_and_left_alone(repo, path, command, code):
    handoff(repo, "bootstrap")
    make_huge(repo, path)
    result = capped(repo, f'"$0" {command}', code)
    assert "64 MiB" in result.stdout + result.stderr and (repo / path).stat().st_size == GIGABYTE


@pytest.mark.parametrize(
    ("command", "code", "cause"),
    [
        ("hook agent", 0, ""),
        ("transfer prepare -", 1, "JSON is malformed"),
        ("lark webhook --secret-stdin --no-test --url http://127.0.0.1/open-apis/bot/v2/hook/abc", 1, "one line"),
    ],
)
def test_endless_input_ends(repo, command, code, cause):
    said = capped(repo, f'yes 2>/dev/null | "$0" {command}', code).stderr
    assert cause in said and "MemoryError" not in said


@pytest.mark.parametrize(
    ("path", "command"), [("project/.claude/settings.json", "hooks install"), ("user/settings.yaml", "notify")]
)
def test_deep_nesting_is_refused(repo, path, command):
    handoff(repo, "bootstrap")
    write(repo.parent, path, "[" * 100_000)
    said = capped(repo, f'HANDOFF_HOME=../user "$0" {command}', 1).stderr
    assert path.rpartition("/")[2] in said and "unexpected" not in said
