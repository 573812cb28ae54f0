import json
import os

import pytest
from ruamel.yaml import YAML

from handoff.errors import HandoffError
from handoff.install import hooks
from handoff.install.git_hooks import NAMES
from handoff.install.plan import Plan, apply
from tests.support.agents import TOOLS_BIN
from tests.support.diary import install_git_hooks
from tests.support.shell import commit, git, handoff, run, write
from tests.support.tools import require

LEAK = {"AGENT_HANDOFF.md": "ghp_" + "a1B2" * 9}


def script(root, path, text):
    write(root, path, text).chmod(0o755)
    return root / path


def uninstall(root):
    plan = Plan(str(root))
    hooks.plan_uninstall(plan)
    apply(plan)


def everything(root):
    found = (path for path in root.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mode) for path in found}


def installed(root):
    return {row.name for row in hooks.status(str(root)) if row.installed}


def assert_refuses_a_secret(root):
    for path, text in LEAK.items():
        write(root, path, text)
    git(root, "add", "-A")
    assert "GitHub token" in run(root, "git", "commit", "-m", "leak", code=1).stderr
    git(root, "rm", "-qf", *LEAK)


def test_install_is_idempotent_and_uninstall_restores_every_byte(repo):
    script(repo, ".git/hooks/pre-commit", "#!/usr/bin/env bash\nset -eu\necho 中文")
    script(repo, ".git/hooks/post-merge", "#!/bin/sh")
    script(repo, ".git/hooks/post-commit", "echo no shebang\n")
    write(repo, ".git/info/attributes", "*.png binary")
    before = everything(repo)
    handoff(repo, "hooks", "install", "--dry-run")
    assert everything(repo) == before
    assert "Lark is not set up" in handoff(repo, "hooks", "install", "--notify").stdout
    rows = json.loads(handoff(repo, "hooks", "status", "--json").stdout)
    assert [row["name"] for row in rows if row["installed"]][2:] == [*NAMES, "merge driver"]
    assert handoff(repo, "hooks", "install").stdout == "Nothing to change.\n"
    handoff(repo, "hooks", "uninstall")
    assert everything(repo) == before
    assert installed(repo) == set()


def test_an_existing_hook_keeps_its_exit_code_arguments_and_stdin(repo):
    script(repo, ".git/hooks/pre-commit", '#!/bin/sh -eu\nexit "${VERDICT:-0}"\n')
    script(repo, ".git/hooks/post-rewrite", '#!/bin/sh\n{ echo "$1"; cat; } >.git/seen\n')
    install_git_hooks(repo)
    run(repo, ".git/hooks/pre-commit", code=7, env={"VERDICT": "7"})
    old = commit(repo)
    git(repo, "commit", "-q", "--amend", "--allow-empty", "-m", "again")
    assert (repo / ".git/seen").read_text() == f"amend\n{old} {git(repo, 'rev-parse', 'HEAD')}\n"
    assert_refuses_a_secret(repo)


def test_a_hooks_path_in_the_repository_is_used_and_gets_no_absolute_path(repo):
    git(repo, "config", "core.hooksPath", "tools/hooks")
    install_git_hooks(repo)
    assert git(repo, "config", "core.hooksPath") == "tools/hooks"
    assert not (repo / ".git/hooks/pre-commit").exists()
    assert git(repo, "config", "handoff.executable") not in (repo / "tools/hooks/pre-commit").read_text()
    assert_refuses_a_secret(repo)


def test_installing_from_a_worktree_covers_the_whole_clone(repo, tmp_path):
    commit(repo)
    git(repo, "worktree", "add", "-q", tmp_path / "topic")
    install_git_hooks(tmp_path / "topic")
    assert installed(repo) == {*NAMES, "merge driver"}
    assert_refuses_a_secret(repo)


def test_under_husky_the_lines_survive_its_reinstall(repo):
    def husky():
        run(repo, require(TOOLS_BIN / "husky"), env={"PATH": f"{TOOLS_BIN}{os.pathsep}{os.environ['PATH']}"})

    husky()
    own = write(repo, ".husky/pre-commit", "echo ran >>.git/seen\n")
    install_git_hooks(repo)
    husky()
    commit(repo)
    assert (repo / ".git/seen").read_text() == "ran\n"
    assert_refuses_a_secret(repo)
    assert installed(repo) == {*NAMES, "merge driver"}
    uninstall(repo)
    assert own.read_text() == "echo ran >>.git/seen\n"
    assert sorted(path.name for path in own.parent.iterdir()) == ["_", "pre-commit"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [(b"\x7fELF\0\0", "not a shell script"), (b"#!/usr/bin/env python3\n", "not a shell script"), (None, "a symlink")],
)
def test_a_hook_that_cannot_be_edited_is_left_and_the_lines_are_printed(repo, content, reason):
    hook = repo / ".git/hooks/pre-commit"
    if content:
        script(repo, hook, content)
    else:
        hook.symlink_to(script(repo, "check.sh", "#!/bin/sh\n"))
    before = hook.read_bytes()
    [advice] = install_git_hooks(repo).advice
    assert reason in advice
    assert hook.read_bytes() == before
    assert "pre-commit" not in installed(repo)
    hook.unlink()
    script(repo, hook, "#!/bin/sh\n" + advice.partition("\n\n")[2])
    assert_refuses_a_secret(repo)


def test_a_folder_shared_between_repositories_is_left(repo, home):
    script(home, "hooks/pre-commit", "#!/bin/sh\n")
    git(repo, "config", "--global", "core.hooksPath", "~/hooks")
    before = everything(home)
    assert len(install_git_hooks(repo).advice) == len(NAMES)
    assert everything(home) == before
    assert installed(repo) == {"merge driver"}


def test_lefthook_gets_a_piece_of_config_to_paste(repo):
    write(repo, "lefthook.yml", "pre-commit:\n  commands: {}\n")
    [advice] = install_git_hooks(repo).advice
    assert not (repo / ".git/hooks/pre-commit").exists()
    pasted = write(repo, "lefthook.yml", advice.partition("\n\n")[2])
    assert "pre-commit" in installed(repo)
    script(repo, ".git/hooks/pre-commit", YAML().load(pasted)["pre-commit"]["commands"]["handoff"]["run"])
    assert_refuses_a_secret(repo)


def test_broken_markers_stop_the_install_and_name_the_line(repo):
    script(repo, ".git/hooks/post-merge", "#!/bin/sh\n# >>> handoff >>>\necho mine\n")
    with pytest.raises(HandoffError, match="post-merge:2"):
        install_git_hooks(repo)
    assert not (repo / ".git/hooks/pre-commit").exists()
