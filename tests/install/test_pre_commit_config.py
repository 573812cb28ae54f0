"""With the real pre-commit framework."""

import shutil
import sys
import sysconfig

import pytest

from handoff.install.hooks import plan_uninstall
from handoff.install.plan import Plan, apply
from handoff.install.pre_commit_config import CONFIG
from handoff.notes import tree
from tests.support.diary import bootstrap, fill_to_the_limits, install_git_hooks
from tests.support.shell import PROJECT, commit, git, init_repo, run, write
from tests.support.tools import INSTALLER_ENVIRONMENT

LOG = tree.PATHS["work-log"]
SECRET = "ghp_" + "a1B2" * 9
OWN = """\
# Our checks
repos:  # in order
  # The first one
  - repo: local
    hooks:
      - {id: own, name: own, entry: touch .git/ran, language: system, pass_filenames: false, always_run: true}
"""


@pytest.mark.parametrize("eol", ["\n", "\r\n"])
def test_install_adds_a_local_entry_and_keeps_the_comments(repo, eol):
    original = OWN.replace("\n", eol).encode()
    config = write(repo, CONFIG, original)
    run(repo, "pre-commit", "install")
    generated = (repo / ".git/hooks/pre-commit").read_bytes()
    install_git_hooks(repo)
    assert (repo / ".git/hooks/pre-commit").read_bytes() == generated
    assert set(original.splitlines(keepends=True)) < set(config.read_bytes().splitlines(keepends=True))
    assert install_git_hooks(repo).changes == {}

    commit(repo, files={LOG: "# Log\n"})
    assert (repo / ".git/ran").exists()
    write(repo, LOG, f"# Log\n- {SECRET}\n")
    assert "GitHub token" in run(repo, "git", "commit", "-am", "leak", code=1, env={"PATH": "/usr/bin:/bin"}).stderr

    plan = Plan(str(repo))
    plan_uninstall(plan)
    apply(plan)
    assert config.read_bytes() == original


def test_a_config_that_cannot_be_spliced_is_left_and_the_entry_is_printed(repo):
    config = write(repo, CONFIG, "{repos: []}\n")
    run(repo, "pre-commit", "install")
    assert "id: handoff-check" in install_git_hooks(repo).advice[0]
    assert config.read_text() == "{repos: []}\n"


def test_the_framework_arriving_later_keeps_our_hook_running(repo):
    install_git_hooks(repo)
    write(repo, CONFIG, OWN)
    run(repo, "pre-commit", "install")
    write(repo, LOG, SECRET)
    git(repo, "add", "-A")
    assert "GitHub token" in run(repo, "git", "commit", "-m", "leak", code=1).stderr


def test_the_published_hooks_work_through_try_repo(repo, tmp_path):
    source = init_repo(tmp_path / "source")
    for name in ("handoff", "hooks", "templates", "skill"):
        shutil.copytree(PROJECT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in (".pre-commit-hooks.yaml", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(PROJECT / name, source)
    commit(source)
    bootstrap(repo)
    fill_to_the_limits(repo)
    commit(repo)
    write(repo, LOG, (repo / LOG).read_text() + f"\n## 2020-01-01\n\n- {SECRET}\n")
    git(repo, "add", "-A")

    # It builds and installs the package itself, and borrows only the dependencies.
    wheels = tmp_path / "wheels"
    run(tmp_path, sys.executable, "-m", "pip", "download", "-qd", wheels, "hatchling", env=INSTALLER_ENVIRONMENT)
    env = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels), "PYTHONPATH": sysconfig.get_path("purelib")}
    output = run(repo, "pre-commit", "try-repo", source, code=1, env=env).stdout
    checked, maintained = output.split("handoff notes...")[1].split("handoff maintain...")
    assert "GitHub token" in checked
    assert "files were modified by this hook" in maintained
    assert list((repo / tree.ARCHIVE_FOLDER).glob("work-log-*.md"))
