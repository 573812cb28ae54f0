import os
import shutil
from datetime import timedelta

import pytest

from handoff.errors import HandoffError, NeedsAttention
from handoff.notes import checkpoint, sync, tree
from handoff.notes.update import update
from tests.support.diary import START, Reading, act, bootstrap, project, record_day
from tests.support.shell import commit, git, handoff, write

LOG = tree.PATHS["work-log"]


def on_disk(root):
    return {path: (root / path).read_bytes() for path in tree.note_paths(str(root))}


def add_worktree(repo, name="topic"):
    git(repo, "worktree", "add", "-q", "--detach", repo.parent / name)
    return repo.parent / name


@pytest.fixture
def ignored(repo):
    project(repo, ignored=True)
    for action in ("log", "risk"):
        act(repo, action, "old", START)
    return repo


def test_a_checkpoint_leaves_the_index_branches_and_status_alone(ignored):
    write(ignored, "staged.txt", "x")
    git(ignored, "add", "staged.txt")

    def seen():
        return (
            (ignored / ".git/index").read_bytes(),
            git(ignored, "for-each-ref", "refs/heads"),
            git(ignored, "stash", "list"),
        )

    before = seen()
    act(ignored, "log", "new", START)
    assert seen() == before
    assert git(ignored, "status", "--porcelain") == "A  staged.txt"
    assert "log_new" in git(ignored, "show", f"refs/handoff/checkpoints/main:{LOG}")


def test_tracked_or_unchanged_notes_get_no_checkpoint(ignored, tmp_path):
    tip = git(ignored, "rev-parse", "refs/handoff/checkpoints/main")
    os.utime(ignored / LOG)
    checkpoint.save(str(ignored))
    assert git(ignored, "rev-parse", "refs/handoff/checkpoints/main") == tip
    git(tmp_path, "init", "-q", "tracked")
    project(tmp_path / "tracked")
    assert git(tmp_path / "tracked", "for-each-ref", "refs/handoff") == ""
    assert "tracked" in handoff(tmp_path / "tracked", "sync", "restore", code=1).stderr


def test_recording_goes_on_quietly_where_git_cannot_be_written(ignored):
    # A stale lock stops root too, which a folder's mode would not.
    write(ignored, ".git/refs/handoff/checkpoints/main.lock", "")
    assert handoff(ignored, "log", "log_new").stderr == ""
    assert "log_new" in Reading(ignored).live


def test_git_clean_is_undone_byte_for_byte_and_the_brief_says_so(ignored):
    write(ignored, LOG, b"\xef\xbb\xbf" + (ignored / LOG).read_bytes().replace(b"\n", b"\r\n"))
    git(ignored, "config", "--unset", "core.hooksPath")
    commit(ignored, "post-commit checkpoints the hand edit")
    before = on_disk(ignored)
    assert not checkpoint.restorable(str(ignored))
    git(ignored, "clean", "-fdxq")
    hint = handoff(ignored, "resume", code=None)
    assert "handoff sync restore" in hint.stdout + hint.stderr
    handoff(ignored, "sync", "restore")
    assert on_disk(ignored) == before
    assert not checkpoint.restorable(str(ignored))
    assert handoff(ignored, "sync", "restore").stdout == "Nothing to restore.\n"


def test_notes_begun_afresh_after_each_loss_are_merged_and_not_overwritten(ignored):
    for who in ("second", "third"):
        git(ignored, "clean", "-fdxq")
        bootstrap(ignored, ignored=True)
        act(ignored, "log", who, START)
    update(str(ignored), {"objective": ["afresh"]})
    assert "handoff sync restore" in handoff(ignored, "resume").stdout
    assert sync.restore(str(ignored)).conflicts == []
    reading = Reading(ignored)
    assert reading.live == dict.fromkeys(["log_old", "risk_old", "log_second", "log_third"], 1)
    assert (reading.state.objective, reading.state.rivals[0][2]) == ("afresh", "the first objective")


def test_one_deleted_file_comes_back_and_the_others_stay_as_they_are(ignored):
    (ignored / LOG).unlink()
    assert checkpoint.restorable(str(ignored))
    act(ignored, "resolve", "", START)
    assert sync.restore(str(ignored)).written == [LOG]
    assert Reading(ignored).live.keys() == {"log_old"}


def test_losing_only_the_cache_is_no_loss_of_notes(ignored):
    os.utime(ignored / tree.INDEX, (0, 0))
    shutil.rmtree(ignored / ".handoff-cache")
    act(ignored, "resolve", "", START)
    assert not checkpoint.restorable(str(ignored))


def test_a_new_worktree_gets_the_notes_and_a_ref_of_its_own(ignored):
    topic = add_worktree(ignored)
    write(ignored, LOG, (ignored / LOG).read_text() + "- a hand edit\n")
    assert checkpoint.restorable(str(topic))
    sync.restore(str(topic))
    assert on_disk(topic) == on_disk(ignored)
    act(topic, "log", "topic", START)
    assert "log_topic" in git(topic, "show", f"refs/handoff/checkpoints/worktrees/topic:{LOG}")
    assert "log_topic" not in git(topic, "show", f"refs/handoff/checkpoints/main:{LOG}")


def test_a_worktrees_notes_merge_back_as_often_as_asked(ignored):
    topic = add_worktree(ignored)
    sync.carry_notes(str(ignored), str(topic))
    for day in (1, 2):
        record_day(topic, "topic", day)
        act(ignored, "log", f"main{day}", START + timedelta(days=day))
        sides = Reading(ignored), Reading(topic)
        sync.carry_notes(str(topic), str(ignored))
        Reading(ignored).assert_is_merge_of(*sides)
    assert (Reading(ignored).state.objective, Reading(ignored).state.rivals) == ("objective topic2", [])


def test_carrying_writes_nothing_if_a_record_conflicts_and_names_the_way_out(ignored):
    topic = add_worktree(ignored)
    sync.carry_notes(str(ignored), str(topic))
    act(topic, "task", "topic", START)
    for root in (ignored, topic):
        write(root, LOG, (root / LOG).read_text().replace("today", root.name))
    before = on_disk(ignored)
    with pytest.raises(NeedsAttention, match="sync restore --from topic"):
        sync.carry_notes(str(topic), str(ignored))
    assert on_disk(ignored) == before
    git(ignored, "worktree", "remove", "--force", topic)
    assert f"conflict {LOG}" in handoff(ignored, "sync", "restore", "--from", "topic", code=2).stdout
    assert "task_topic" in Reading(ignored).live


def test_a_worktree_that_reuses_a_name_does_not_inherit_its_notes(ignored):
    topic = add_worktree(ignored)
    sync.restore(str(topic))
    act(topic, "log", "first", START)
    git(ignored, "worktree", "remove", "--force", topic)
    sync.restore(str(add_worktree(ignored)))
    assert on_disk(topic) == on_disk(ignored)
    with pytest.raises(HandoffError, match=r"topic-[0-9a-f]{7}"):
        sync.restore(str(ignored), "misspelt")


def test_notes_in_a_subfolder_have_checkpoints_of_their_own(ignored):
    service = write(ignored, "services/api/main.py", "").parent
    bootstrap(service, ignored=True)
    commit(ignored)
    act(service, "log", "api", START)
    before = on_disk(service)
    git(ignored, "clean", "-fdxq")
    sync.restore(str(service))
    assert (on_disk(service), on_disk(ignored)) == (before, {})


def test_with_no_checkpoint_or_no_repository_it_says_what_to_try(repo, home):
    assert "sync pull" in handoff(repo, "sync", "restore", code=1).stderr
    assert "git init" in handoff(home, "sync", "restore", code=1).stderr
