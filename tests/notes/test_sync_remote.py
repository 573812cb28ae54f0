from concurrent.futures import ThreadPoolExecutor

import pytest

from handoff.errors import HandoffError
from handoff.git import Call
from handoff.notes import sync_merge, sync_remote, tree
from handoff.notes.update import update
from tests.support.diary import START, Reading, act, bootstrap, fill_to_the_limits, project, record_day
from tests.support.shell import commit, git, handoff, init_repo, write

LOG = tree.PATHS["work-log"]
REF = "refs/handoff/shared/notes"
SECRET = "ghp_" + "a1B2" * 9


def push(root):
    outcome, _ = sync_remote.push(str(root), "origin")
    assert outcome.conflicts == []


def pull(root):
    return sync_remote.pull(str(root), "origin")


def clone(remote, name):
    git(remote.parent, "clone", "-q", remote, name)
    pull(remote.parent / name)
    return remote.parent / name


@pytest.fixture
def remote(repo, tmp_path):
    """The origin of `repo`, whose ignored notes have not been pushed."""
    project(repo, ignored=True)
    act(repo, "log", "old", START)
    git(tmp_path, "clone", "-q", "--bare", repo, "remote.git")
    git(repo, "remote", "add", "origin", tmp_path / "remote.git")
    return tmp_path / "remote.git"


def test_eight_clones_that_push_and_pull_at_once_converge(repo, remote):
    fill_to_the_limits(repo)
    push(repo)
    clones = [clone(remote, f"clone{number}") for number in range(8)]
    for root in clones:
        record_day(root, root.name, 1)
    sides = list(map(Reading, clones))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda root: [handoff(root, "sync", verb) for verb in ("push", "pull")], clones))
    for root in clones:
        pull(root)
    assert len({tuple((root / path).read_bytes() for path in tree.note_paths(str(root))) for root in clones}) == 1
    final = Reading(clones[0])
    final.assert_is_merge_of(*sides)
    objectives = {final.state.objective, *(value for _, _, value in final.state.rivals)}
    assert objectives == {side.state.objective for side in sides}


def test_nothing_is_pushed_unasked_and_a_push_holds_only_the_present_notes(repo, remote):
    original = (repo / LOG).read_text()
    write(repo, LOG, f"{original}- {SECRET}\n")
    git(repo, "push", "-q", "--all", "origin")
    assert "no notes yet" in handoff(repo, "sync", "pull").stdout
    refused = handoff(repo, "sync", "push", code=2).stderr
    assert f"{LOG}:" in refused
    assert SECRET not in refused
    assert git(remote, "for-each-ref", "refs/handoff") == ""

    write(repo, LOG, original)
    assert handoff(repo, "sync", "push").stdout == "Pushed the notes to origin.\n"
    assert "already has" in handoff(repo, "sync", "push").stdout
    act(repo, "log", "new", START)
    push(repo)
    assert git(remote, "for-each-ref", "--format=%(refname)", "refs/handoff") == REF
    assert git(remote, "rev-list", "--count", REF) == "2"
    assert SECRET.encode() not in git_objects(remote)


def git_objects(remote):
    return Call(str(remote), "cat-file", "--batch-all-objects", "--batch").data()


def test_a_lost_race_is_merged_and_sent_again(repo, remote):
    push(repo)
    other = clone(remote, "other")
    act(other, "log", "other", START)
    act(repo, "log", "mine", START)
    git(repo, "config", "--unset", "core.hooksPath")
    hook = write(repo, ".git/hooks/pre-push", f'#!/bin/sh\nrm "$0"\nhandoff sync push --repo "{other}"\n')
    hook.chmod(0o755)
    push(repo)
    assert not hook.exists()
    pull(other)
    assert Reading(other).live.keys() == Reading(repo).live.keys() == {"log_old", "log_other", "log_mine"}


def test_a_change_made_after_a_push_is_no_rival_of_what_was_pushed(repo, remote):
    push(repo)
    other = clone(remote, "other")
    for turn in range(2):
        update(str(repo), {"objective": [f"objective {turn}"]})
        act(other, "log", f"other{turn}", START)
        push(other)
        push(repo)
    pull(other)
    assert (Reading(other).state.objective, Reading(other).state.rivals) == ("objective 1", [])


def test_notes_lost_in_one_clone_are_not_deleted_for_the_others(repo, remote):
    act(repo, "risk", "old", START)
    push(repo)
    git(repo, "clean", "-fdxq")
    bootstrap(repo, ignored=True)
    act(repo, "log", "afresh", START)
    pull(repo)
    act(repo, "resolve", "", START)
    push(repo)
    assert Reading(clone(remote, "other")).live.keys() == {"log_old", "log_afresh"}


def test_a_conflict_is_marked_and_stops_the_push_until_it_is_resolved(repo, remote):
    push(repo)
    other = clone(remote, "other")
    original = (repo / LOG).read_text()
    for root in (repo, other):
        write(root, LOG, original.replace("today", root.name))
    push(other)
    assert f"conflict {LOG}" in handoff(repo, "sync", "push", code=2).stdout
    assert "conflict marker" in handoff(repo, "sync", "push", code=2).stderr
    write(repo, LOG, original.replace("today", "agreed"))
    push(repo)
    assert pull(other).conflicts == []
    assert "agreed" in (other / LOG).read_text()


def test_pull_writes_only_notes_whatever_the_ref_holds(repo, remote, tmp_path):
    odd = init_repo(tmp_path / "odd")
    paths = ["src/main.py", ".gitignore", "README.md", ".agent-handoff/run.sh", ".agent-handoff/.hidden/a.md"]
    paths += [".agent-handoff/risks.md/inside.md", ".handoff-cache/journal.json", ".agent-handoff/extra.md"]
    for path in paths:
        write(odd, path, "text\n").chmod(0o755)
    (odd / ".agent-handoff/link.md").symlink_to("../README.md")
    commit(odd)
    git(odd, "push", "-q", remote, f"HEAD:{REF}")
    before = set(repo.rglob("*"))
    assert pull(repo).written == [".agent-handoff/extra.md"]
    [new] = (path for path in set(repo.rglob("*")) - before if ".git" not in path.parts)
    assert not new.stat().st_mode & 0o111
    assert git(repo, "status", "--porcelain") == ""


def test_pull_does_not_write_through_a_link_out_of_the_repository(repo, remote, tmp_path):
    push(repo)
    git(tmp_path, "clone", "-q", remote, "other")
    outside = tmp_path / "outside"
    outside.mkdir()
    (tmp_path / "other" / tree.FOLDER).symlink_to(outside)
    with pytest.raises(HandoffError, match="symlink"):
        pull(tmp_path / "other")
    assert list(outside.iterdir()) == []


def test_notes_past_the_limit_are_refused(repo, remote, monkeypatch):
    push(repo)
    monkeypatch.setattr(sync_merge, "MOST_BYTES", 100)
    with pytest.raises(HandoffError, match="Trim them"):
        clone(remote, "other")


def test_a_remote_that_is_missing_or_refuses_gets_one_line(repo, remote):
    write(remote, "hooks/pre-receive", "#!/bin/sh\necho not allowed here\nexit 1\n").chmod(0o755)
    assert "not allowed here" in handoff(repo, "sync", "push", code=1).stderr
    assert handoff(repo, "sync", "pull", "nowhere", code=1).stderr.count("\n") == 1
    git(repo, "remote", "remove", "origin")
    assert "git remote add" in handoff(repo, "sync", "push", code=1).stderr
