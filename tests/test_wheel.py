"""The built wheel, outside the checkout."""

import os
import site
import sys

import pytest

from handoff import __version__
from tests.support.notifying import kill_senders
from tests.support.shell import PROJECT, commit, handoff, run
from tests.support.wait import until


@pytest.fixture
def installed(tmp_path):
    """Only the wheel's files are ours. Its dependencies are lent by the tests' own environment, to need no network."""
    run(tmp_path, sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, PROJECT)
    run(tmp_path, sys.executable, "-m", "venv", "--without-pip", "venv")
    python, wheel = tmp_path / "venv/bin/python", next(tmp_path.glob("*.whl"))
    run(tmp_path, sys.executable, "-m", "pip", "--python", python, "install", "--no-index", "--no-deps", wheel)
    (next(tmp_path.glob("venv/lib/*/site-packages")) / "lent.pth").write_text(site.getsitepackages()[0])
    assert str(tmp_path) in run(tmp_path, python, "-c", "import handoff; print(handoff.__file__)").stdout
    os.environ["PATH"] = f"{python.parent}{os.pathsep}{os.environ['PATH']}"
    yield python
    kill_senders()


def test_the_wheel_carries_all_that_a_project_needs(installed, repo, lark):
    for command in (
        "bootstrap --install-hooks --lang zh --session-prompts",
        "maintain --compact-if-needed --strict",
        "skill install --mcp",
        f"lark webhook --no-test --url {lark.add_webhook()}",
        "hooks install --notify",
        "update --objective Ship",
        "transfer to inbox",
        "report",
    ):
        run(repo, "handoff", *command.split())
    assert (repo / ".claude/skills/handoff/references/quality.md").exists()
    run(repo, installed, "-c", "from handoff.chat.texts import catalogue; assert catalogue()")
    commit(repo, "From the wheel")
    assert "From the wheel" in until(lark.sent)[0].text


def test_version_and_completion(repo):
    assert handoff(repo, "--version").stdout == f"handoff {__version__}\n"
    for words, expected in (("handoff ma", "maintain"), ("handoff sync res", "restore")):
        asking = {"_HANDOFF_COMPLETE": "complete_bash", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        assert handoff(repo, env=asking).stdout.split() == [expected]
    assert "_HANDOFF_COMPLETE" in run(repo, "bash", "-c", "handoff --show-completion; true").stdout
