import json
import re
from datetime import datetime

import pytest

from handoff.install.bootstrap import Choices, plan_bootstrap
from handoff.install.rules import END, START
from handoff.notes import tree
from tests.support.notes import contents, note_lines, read
from tests.support.shell import git, handoff, write

EVERYTHING = ["--session-prompts", "--gitignore", "--allow-readonly", "--install-hooks"]


@pytest.mark.parametrize("options", [[], ["--layout", "single"], ["--lang", "zh"]], ids=str)
def test_a_second_run_changes_no_byte_on_a_later_day_too(repo, options):
    assert "+++ b/AGENT_HANDOFF.md" in handoff(repo, "bootstrap", *options, *EVERYTHING, "--dry-run").stdout
    assert contents(repo) == {}
    handoff(repo, "bootstrap", *options, *EVERYTHING)
    first = contents(repo)
    assert handoff(repo, "bootstrap", *EVERYTHING).stdout == "Nothing to change.\n" and contents(repo) == first
    assert plan_bootstrap(str(repo), Choices(), datetime(2040, 1, 1)).changes == {}
    assert len(first["AGENTS.md"]) <= 2000 and not any(str(repo).encode() in data for data in first.values())
    assert "HANDOFF" not in git(repo, "status", "--porcelain")


@pytest.mark.parametrize(
    ("options", "rules"),
    [
        ([], {"AGENTS.md", ".claude/CLAUDE.md"}),
        (["--platform", "dsh"], {"AGENTS.md"}),
        (["--platform", "claude"], {".claude/CLAUDE.md"}),
        (["--skip-claude-rules"], {"AGENTS.md"}),
        (["--skip-codex-rules", "--skip-claude-rules"], set()),
    ],
)
def test_rules_go_to_the_platforms_asked_for(repo, options, rules):
    handoff(repo.parent, "bootstrap", "--repo", repo, *options)
    assert contents(repo).keys() == {*tree.LIVE_PATHS, *rules}


def test_only_the_block_changes_and_notes_are_never_overwritten(repo):
    above, below = "\ufeff# Ours\r\n\r\n", "\r\n\r\nNever edit generated files.  "
    rules = write(repo, "AGENTS.md", f"{above}{START}\r\nold\r\n{END}{below}")
    rules.chmod(0o664)
    write(repo, tree.PATHS["snapshot"], "mine")
    handoff(repo, "bootstrap")
    text = rules.read_bytes().decode()
    assert text.startswith(above + START) and text.endswith(END + below) and "handoff resume" in text
    assert not re.search(r"(?<!\r)\n", text) and rules.stat().st_mode & 0o777 == 0o664
    assert read(repo, "snapshot") == "mine"


@pytest.mark.parametrize(("link", "target"), [("CLAUDE.md", "AGENTS.md"), (".claude/CLAUDE.md", "../AGENTS.md")])
def test_a_claude_file_that_links_to_agents_stays_a_link_and_gets_one_block(repo, link, target):
    write(repo, "AGENTS.md", "# Ours\n")
    (repo / link).parent.mkdir(exist_ok=True)
    (repo / link).symlink_to(target)
    handoff(repo, "bootstrap")
    assert (repo / link).is_symlink() and (repo / link).read_text().count(START) == 1
    assert contents(repo).keys() == {*tree.LIVE_PATHS, "AGENTS.md", link}


def test_invalid_settings_or_a_link_out_of_the_repository_stop_everything(repo, tmp_path):
    before = contents(write(repo, ".claude/settings.json", "{\n  oops\n}").parents[1])
    assert "settings.json:2: not valid JSON" in handoff(repo, "bootstrap", "--allow-readonly", code=1).stderr
    (tmp_path / "outside").mkdir()
    (repo / tree.FOLDER).symlink_to(tmp_path / "outside")
    assert "symlink out of the repository" in handoff(repo, "bootstrap", code=1).stderr
    assert contents(repo) == before and not list((tmp_path / "outside").iterdir())


def test_the_workspace_map_holds_only_what_the_repository_shows(repo):
    write(repo, "package.json", json.dumps({"scripts": {"test": "vitest"}}))
    for path in ("pnpm-lock.yaml", "src/a.ts", "node_modules/x/y.js", "README.md"):
        write(repo, path, "")
    handoff(repo, "bootstrap")
    assert re.findall("^- (.*)", read(repo, "workspace"), re.MULTILINE) == [
        *("`src/`", "UNKNOWN", "`pnpm test` (from `package.json`)", "`README.md`", "UNKNOWN"),
    ]


def test_read_only_rules_are_added_to_the_users_and_allow_nothing_that_writes_or_runs(repo):
    settings = write(repo, ".claude/settings.json", json.dumps({"permissions": {"allow": ["Bash(make)"]}}))
    handoff(repo, "bootstrap", "--allow-readonly")
    first, *added = json.loads(settings.read_text())["permissions"]["allow"]
    prefixes = {rule[5:-3] for rule in added if rule.endswith(":*)")}
    assert first == "Bash(make)"
    assert prefixes == {"ls", "wc", "git status", "git ls-files", "git rev-parse", "handoff search"}


def test_migration_keeps_the_state_and_puts_what_it_cannot_place_in_the_workspace(repo):
    handoff(repo, "bootstrap", "--layout", "single")
    for command in ("update --objective Ship", "log Worked", "task add Test", "verify true", "risk add Slow"):
        handoff(repo, *command.split())
    write(repo, tree.INDEX, (repo / tree.INDEX).read_text() + "\n## Odd Facts\n\nThe printer is haunted.\n")
    lines, before = note_lines(repo), json.loads(handoff(repo, "resume", "--json").stdout)
    handoff(repo, "bootstrap", "--migrate")
    after = json.loads(handoff(repo, "resume", "--json").stdout)
    assert all(after[key] == before[key] for key in ("objective", "tasks", "risks", "last_check"))
    assert after["layout"] == "multi" and "Worked" in read(repo, "work-log") and "haunted" in read(repo, "workspace")
    assert not lines - note_lines(repo)
    handoff(repo, "maintain", "--strict")
