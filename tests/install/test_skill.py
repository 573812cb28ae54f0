import re

import pytest
import skills_ref
from ruamel.yaml import YAML

from tests.support.shell import PROJECT, handoff, run, write

FOLDERS = {"claude": ".claude", "codex": ".agents", "dsh": ".dsh"}


@pytest.mark.parametrize("platform", FOLDERS)
def test_a_valid_skill_lands_where_the_agent_looks_and_nowhere_else(repo, home, platform):
    handoff(repo, "skill", "install", "--platform", platform)
    skill = repo / FOLDERS[platform] / "skills/handoff"
    assert skills_ref.validate(skill) == []
    assert "$handoff" in YAML().load(skill / "agents/openai.yaml")["interface"]["default_prompt"]
    links = set(re.findall(r"\]\((references/.*?)\)", (skill / "SKILL.md").read_text()))
    assert links == {f"references/{path.name}" for path in (skill / "references").iterdir()}
    assert {path.name for path in repo.iterdir()} == {".git", FOLDERS[platform]}
    assert list(home.iterdir()) == []


def test_user_install_changes_only_the_home_folder(repo, home):
    arguments = ["skill", "install", "--user", "--platform", "both", "--platform", "dsh"]
    handoff(repo, *arguments, env={"CLAUDE_CONFIG_DIR": str(home / "claude-work")})
    assert {path.parts[-4] for path in home.glob("*/skills/handoff/SKILL.md")} == {"claude-work", ".agents", ".dsh"}
    assert [path.name for path in repo.iterdir()] == [".git"]


def test_an_older_copy_is_updated_once(repo):
    write(repo, ".claude/skills/handoff/SKILL.md", "---\nmetadata:\n  installed-by: handoff-toolkit\n---\nold\n")
    assert "updated .claude/skills/handoff/SKILL.md" in handoff(repo, "skill", "install").stdout
    assert handoff(repo, "skill", "install").stdout == "Nothing to change.\n"


def test_another_skill_with_the_same_name_is_not_overwritten(repo):
    theirs = write(repo, ".agents/skills/handoff/SKILL.md", "mine\n")
    assert "another skill" in handoff(repo, "skill", "install", code=1).stderr
    assert theirs.read_text() == "mine\n"
    assert not (repo / ".claude").exists()


def test_the_skills_recording_examples_run(repo):
    example = re.search(r"```sh\n(.*?)```", (PROJECT / "skill/SKILL.md").read_text(), re.DOTALL)[1]
    write(repo, "tests/test_retry.py", "def test_retry(): pass\n")
    handoff(repo, "bootstrap")
    run(repo, "sh", "-ec", example.replace("-- pytest", "-- cat"))
    brief = handoff(repo, "resume").stdout
    assert "Retry failed uploads" in brief
    assert "No staging credentials" in brief
