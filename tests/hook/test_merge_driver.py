import shutil

import pytest

from handoff.notes import tree
from handoff.notes.update import update
from tests.support.diary import START, Reading, act, bootstrap, fill_to_the_limits, project, record_day
from tests.support.shell import commit, git, handoff, run, write

LOG = tree.PATHS["work-log"]


def rivals(root):
    state = Reading(root).state
    return state.objective, [(branch, value) for _, branch, value in state.rivals]


def work(root, who, actions=("log", "update")):
    for action in actions:
        act(root, action, who, START)
    return commit(root, who)


@pytest.fixture
def forked(repo):
    """`main` and `topic` have each logged work and changed the objective."""
    project(repo)
    git(repo, "switch", "-qc", "topic")
    work(repo, "topic")
    git(repo, "switch", "-q", "main")
    work(repo, "main")
    return repo


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_three_days_in_two_worktrees_come_together_without_a_conflict(repo, tmp_path, how):
    project(repo)
    fill_to_the_limits(repo)
    for action in ("task", "risk"):
        act(repo, action, "old", START)
    commit(repo, "history")
    topic = tmp_path / "topic"
    git(repo, "worktree", "add", "-q", "-b", "topic", topic)
    for day in (1, 2, 3):
        for root, who in ((repo, "main"), (topic, "topic")):
            record_day(root, who, day)
            commit(root, f"day {day}")
    sides = Reading(repo), Reading(topic)
    assert all({"log_old29", "check_old199", "risk_old"} <= side.archived for side in sides)

    root, other = (repo, "topic") if how == "merge" else (topic, "main")
    git(root, how, other)

    Reading(root).assert_is_merge_of(*sides)
    assert git(root, "status", "--porcelain") == ""
    assert rivals(root) == ("objective main3", [("topic", "objective topic3")])
    assert Reading(root).state.next_actions == ["step main3", "step topic3"]


def test_the_second_objective_shows_until_update_settles_it(forked):
    git(forked, "merge", "topic")
    assert "objective topic" in handoff(forked, "resume").stdout
    assert "second objective, from topic" in handoff(forked, "maintain", "--check").stdout
    update(str(forked), {"objective": ["both"]})
    assert rivals(forked) == ("both", [])


def test_a_cherry_pick_merges_by_record(forked):
    git(forked, "cherry-pick", "topic")
    assert Reading(forked).live.keys() == {"log_main", "log_topic"}
    assert rivals(forked) == ("objective topic", [("main", "objective main")])


def test_a_stash_merges_by_record(repo):
    project(repo)
    act(repo, "log", "stashed", START)
    git(repo, "stash")
    work(repo, "main")
    git(repo, "stash", "pop")
    assert Reading(repo).live.keys() == {"log_main", "log_stashed"}


def test_a_pull_labels_the_remote_branch_and_needs_no_path(forked, tmp_path):
    git(forked, "remote", "add", "origin", forked)
    git(forked, "branch", "-qm", "topic", "work")
    git(forked, "fetch", "-q", "origin")
    git(forked, "pull", "-q", "--no-rebase", "--no-edit", "origin", "work", env={"PATH": "/usr/bin:/bin"})
    assert rivals(forked)[1][0][0] in ("work", "origin/work")


def test_notes_in_a_subfolder_with_an_awkward_name_merge_too(repo):
    project(repo)
    service = repo / "it's a 服务"
    service.mkdir()
    bootstrap(service)
    commit(repo)
    git(repo, "switch", "-qc", "topic")
    work(service, "topic")
    git(repo, "switch", "-q", "main")
    work(service, "main")
    git(repo, "merge", "topic")
    assert Reading(service).live.keys() == {"log_main", "log_topic"}


def test_one_record_edited_on_both_sides_stops_the_merge(forked):
    git(forked, "merge", "topic")
    git(forked, "branch", "-f", "topic")
    text = (forked / LOG).read_text()
    for branch in ("topic", "main"):
        git(forked, "switch", "-q", branch)
        commit(forked, files={LOG: text.replace("log_main today", f"log_main as {branch} says")})
    git(forked, "merge", "topic", code=1)
    assert git(forked, "status", "--porcelain") == f"UU {LOG}"
    conflict = (
        "<<<<<<< main\n- worked on log_main as main says\n=======\n- worked on log_main as topic says\n>>>>>>> topic"
    )
    assert conflict in (forked / LOG).read_text()


@pytest.mark.parametrize("lacking", ["driver", "handoff", "a working handoff"])
def test_without_the_driver_it_is_gits_normal_merge(forked, tmp_path, lacking):
    if lacking == "driver":
        git(forked, "config", "--remove-section", "merge.handoff")
    elif lacking == "handoff":
        git(forked, "config", "handoff.executable", "/gone/handoff")
    else:
        git(forked, "config", "handoff.executable", shutil.which("false"))
    git(forked, "merge", "topic", code=1, env={"PATH": "/usr/bin:/bin"})
    assert all(text in (forked / LOG).read_text() for text in ("<<<<<<< ", "log_main", "log_topic"))


def test_run_by_hand_it_says_what_it_is_for(tmp_path):
    write(tmp_path, "a", "")
    assert "hooks install" in run(tmp_path, "handoff", "merge-driver", "a", code=1).stderr
