"""What git says of the notes, in each kind of checkout."""

import os
import time

import pytest

from handoff.notes import drift, tree
from handoff.notes.brief import brief
from handoff.notes.maintain import maintain
from handoff.notes.record import add_log
from handoff.notes.update import update
from tests.support.diary import bootstrap
from tests.support.notes import case, read
from tests.support.shell import commit, git, write

kinds = pytest.mark.parametrize("options", [{}, {"ignored": True}, {"layout": "single"}], ids=str)


def says(root):
    return drift.read(tree.Notes(str(root)))[1]


def begin(root, **options):
    bootstrap(root, **options)
    commit(root, "first", {"a.py": "a", "b.py": "b"})
    update(str(root), {"objective": ["Ship"], "files": ["a.py", "b.py"]})
    commit(root, "notes")
    return root


def code_commits(root, count, name="change"):
    for number in range(count):
        commit(root, f"{name} {number}", {f"{name}{number}.py": "x"})


@kinds
def test_commits_since_the_snapshot_are_counted_and_a_log_entry_does_not_hide_them(repo, options):
    begin(repo, **options)
    assert says(repo).commits == 0
    code_commits(repo, 7)
    add_log(str(repo), "some work")
    commit(repo)
    found = says(repo)
    assert (found.commits, found.newest[0][8:], len(found.newest)) == (7, "change 6", 5)
    update(str(repo), {"status": ["caught up"]})
    assert says(repo).commits == 0


@kinds
def test_a_commit_that_carries_the_notes_with_the_code_is_not_drift(repo, options):
    write(begin(repo, **options), "a.py", "changed")
    update(str(repo), {"status": ["a.py is done"]})
    commit(repo)
    found = says(repo)
    assert (found.commits == 0 or found.same_code) and found.changed_files == []
    assert "out of date" not in brief(str(repo))


@kinds
def test_changed_missing_and_uncommitted_files_and_another_branch_are_named(repo, options):
    git(begin(repo, **options), "switch", "-qc", "topic")
    git(repo, "rm", "-q", "b.py")
    commit(repo, files={"a.py": "changed"})
    write(repo, "新文件.py", "")
    found = says(repo)
    assert (found.changed_files, found.missing_files, found.uncommitted) == (["a.py"], ["b.py"], ["新文件.py"])
    assert "On branch topic" in brief(str(repo)) and "written on main" in brief(str(repo))


def test_a_fresh_clone_a_worktree_and_a_detached_head_know_the_age_and_a_shallow_clone_does_not_guess(repo, tmp_path):
    code_commits(begin(repo), 4)
    git(tmp_path, "clone", "-q", repo, "clone")
    git(tmp_path, "clone", "-q", "--depth", "2", f"file://{repo}", "shallow")
    git(repo, "worktree", "add", "-q", "--detach", tmp_path / "detached", "HEAD~1")
    assert (says(tmp_path / "clone").commits, says(tmp_path / "detached").commits) == (4, 3)
    assert "HEAD is detached" in brief(str(tmp_path / "detached"))
    assert "at least 1 commit old" in brief(str(tmp_path / "shallow"))


def test_an_unborn_head_and_a_plain_folder(fresh, home):
    assert "has no commit yet" in brief(str(fresh))
    bootstrap(home)
    assert "not a git repository" in brief(str(home))


@pytest.mark.parametrize("ignored", [False, True])
def test_a_rebase_does_not_make_known_commits_news(repo, ignored):
    git(begin(repo, ignored=ignored), "switch", "-qc", "topic")
    code_commits(repo, 3, "ours")
    update(str(repo), {"status": ["three are done"]})
    commit(repo)
    code_commits(repo, 1, "later")
    git(repo, "switch", "-q", "main")
    code_commits(repo, 2, "theirs")
    git(repo, "rebase", "-q", "main", "topic")
    subjects = [line.partition(" ")[2] for line in says(repo).newest]
    assert subjects == ["later 0", *["theirs 1", "theirs 0"] * ignored]


def test_ignored_notes_are_dated_by_a_later_hand_edit_or_not_at_all(repo):
    code_commits(begin(repo, ignored=True), 3)
    snapshot = write(repo, tree.PATHS["snapshot"], read(repo, "snapshot").replace("Ship", "Ship by hand"))
    os.utime(snapshot, (later := time.time() + 5, later))
    assert says(repo).commits == 0
    (repo / ".handoff-cache/baseline.json").unlink()
    assert "age is unknown" in brief(str(repo))


def test_compaction_does_not_make_an_old_snapshot_new(fresh):
    commit(fresh, files={tree.PATHS["snapshot"]: case("snapshot-chinese")})
    code_commits(fresh, 3)
    assert maintain(str(fresh), compact=True).moved and says(fresh).commits == 3
    commit(fresh)
    assert says(fresh).commits == 3


def test_another_writers_draft_is_not_code(repo):
    before = says(begin(repo))
    write(repo, ".AGENT_HANDOFF.md.4b7d92c4.handoff-tmp", "half")
    assert (says(repo).uncommitted, says(repo).fingerprint) == ([], before.fingerprint)


def test_a_file_that_goes_while_git_reads_the_code_counts_as_gone(repo):
    begin(repo)
    # git runs the filter as it hashes the first file, and so misses the second.
    write(repo, ".git/info/attributes", "first.txt filter=tidy\n")
    git(repo, "config", "filter.tidy.clean", "rm -f second.swp; cat")
    write(repo, "first.txt", "stays")
    write(repo, "second.swp", "an editor's")
    found = says(repo)
    assert not (repo / "second.swp").exists()
    assert (found.problem, found.fingerprint) == ("", says(repo).fingerprint)
