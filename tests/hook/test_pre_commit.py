import sys

import pytest

from handoff.hook.pre_commit import WELL_BEHIND
from handoff.notes import tree
from handoff.notes.update import update
from tests.support.diary import START, act, bootstrap, fill_to_the_limits, project
from tests.support.shell import commit, git, handoff, run, write

LOG = tree.PATHS["work-log"]
SECRET = "ghp_" + "a1B2" * 9
MARKERS = "<<<<<<< HEAD\n- a\n=======\n- b\n>>>>>>> topic\n"


def hooked(repo, **options):
    project(repo, **options)
    for name in ("post-commit", "post-merge", "post-rewrite"):
        (repo / ".git/hooks" / name).unlink()
    git(repo, "config", "--unset", "core.hooksPath")
    return repo


@pytest.fixture
def root(repo):
    return hooked(repo)


def append(root, text, path=LOG):
    write(root, path, (root / path).read_text() + text)


def try_commit(root, *options, code=0, **more):
    return run(root, "git", "commit", "-q", "--allow-empty", "-m", "work", *options, code=code, **more).stderr


def commit_code_unhooked(root, count):
    for number in range(count):
        write(root, "code.py", f"{number}\n")
        git(root, "add", "code.py")
        try_commit(root, "--no-verify")


@pytest.mark.parametrize("options", [["-a"], ["--only", LOG], ["--include", LOG]])
def test_a_secret_is_refused_however_it_is_staged_and_is_not_printed(root, options):
    append(root, f"- the token is {SECRET}\n")
    output = try_commit(root, *options, code=1)
    assert f"{LOG}:4: unresolved: GitHub token" in output
    assert SECRET not in output
    assert git(root, "status", "--porcelain") == f"M {LOG}"


def test_it_reads_what_is_staged_and_not_the_work_tree(root):
    clean = (root / LOG).read_text() + "- fine\n"
    write(root, LOG, clean + MARKERS)
    git(root, "add", LOG)
    write(root, LOG, clean)
    assert "conflict marker" in try_commit(root, code=1)
    assert "conflict marker" in handoff(root, "maintain", "--check", "--staged", code=2).stderr

    write(root, "code.py", "")
    git(root, "add", "code.py")
    assert try_commit(root, "--only", "code.py") == ""

    git(root, "add", LOG)
    append(root, f"- {SECRET}\n")
    assert try_commit(root) == ""
    assert SECRET in (root / LOG).read_text()


def test_a_secret_that_was_committed_before_stops_nothing_even_when_it_moves_or_is_merged(root):
    git(root, "switch", "-qc", "topic")
    append(root, f"- {SECRET}\n")
    try_commit(root, "-a", "--no-verify")
    git(root, "switch", "-q", "main")
    git(root, "merge", "-q", "--no-ff", "--no-commit", "topic")
    assert try_commit(root) == ""
    write(root, ".agent-handoff/archive/old.md", (root / LOG).read_text())
    write(root, LOG, "# Log\n")
    commit(root)
    append(root, f"- {SECRET}\n")
    assert "GitHub token" in try_commit(root, "-a", code=1)


def test_the_first_commit_a_worktree_a_subfolder_and_a_bare_path_are_all_checked(root, tmp_path):
    topic = tmp_path / "topic"
    git(root, "worktree", "add", "-q", "--detach", topic)
    git(topic, "checkout", "-q", "--orphan", "unborn")
    write(topic, "服务/AGENT_HANDOFF.md", f"caf\xe9 {SECRET}\n".encode("latin-1"))
    git(topic, "add", "-A")
    assert "服务/AGENT_HANDOFF.md:1" in try_commit(topic / "服务", code=1, env={"PATH": "/usr/bin:/bin"})


def test_capacity_only_warns_unless_strict_and_nothing_is_edited(root):
    fill_to_the_limits(root)
    append(root, "\n## 2020-01-01\n\n- one too many\n")
    git(root, "add", "-A")
    staged = git(root, "write-tree")
    git(root, "config", "handoff.strict", "true")
    assert "strict" in try_commit(root, code=1)
    git(root, "config", "handoff.strict", "false")
    assert "warning: 31 entries is over the limit of 30" in try_commit(root)
    assert (git(root, "rev-parse", "HEAD^{tree}"), git(root, "status", "--porcelain")) == (staged, "")


@pytest.mark.parametrize("options", [{}, {"ignored": True}, {"layout": "single"}], ids=str)
def test_a_snapshot_well_behind_the_code_warns_until_it_is_updated(repo, options):
    root = hooked(repo, **options)
    update(str(root), {"status": ["begun"]})
    commit(root)
    commit_code_unhooked(root, WELL_BEHIND - 1)
    assert try_commit(root) == ""
    commit_code_unhooked(root, 1)
    assert f"{WELL_BEHIND} commits behind" in try_commit(root)
    git(root, "config", "handoff.strict", "true")
    act(root, "log", "only", START)
    assert "behind" in try_commit(root, "-a", code=1)
    update(str(root), {"status": ["caught up"]})
    assert try_commit(root, "-a") == ""


def test_the_commit_goes_through_when_handoff_is_gone_or_broken(root, tmp_path):
    for executable in (tmp_path / "gone", write(tmp_path, "broken", "#!/bin/sh\nexit 1\n")):
        (tmp_path / "broken").chmod(0o755)
        git(root, "config", "handoff.executable", executable)
        append(root, MARKERS)
        assert try_commit(root, "-a", env={"PATH": "/usr/bin:/bin"}) == ""


def test_a_commit_without_notes_loads_no_parser(root):
    script = "import sys; from handoff.__main__ import main; main(); print(*sys.modules)"
    loaded = set(run(root, sys.executable, "-c", script, "hook", "git", "pre-commit").stdout.split())
    assert "handoff.hook.pre_commit" in loaded
    assert not loaded & {"handoff.notes.records", "typer", "dataclasses", "filelock"}


def test_outside_a_repository_there_is_nothing_staged(home):
    bootstrap(home)
    assert "not a git repository" in handoff(home, "maintain", "--check", "--staged", code=1).stderr
