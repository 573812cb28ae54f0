import os
import subprocess

from handoff.notes import tree
from handoff.notes.record import add_log
from handoff.notes.update import update
from handoff.notify.watcher import Watched
from tests.support.notes import contents, read
from tests.support.notifying import drained, posting
from tests.support.shell import HANDOFF, commit, git, write
from tests.support.wait import until


def test_watch_shows_and_posts_an_editors_save_and_writes_no_notes(quick, repo, tmp_path):
    screen = tmp_path / "screen"
    with screen.open("w") as out, subprocess.Popen([HANDOFF, "watch"], cwd=posting(repo), stdout=out) as watch:
        try:
            until(lambda: "Ship the importer" in screen.read_text())
            for objective in ("Second goal", "Third goal"):
                saved = f"- Objective: {objective}\n- Next: go\n"
                os.replace(write(repo, ".agent-handoff/.swap", saved), repo / tree.PATHS["snapshot"])
                before = contents(repo)
                until(lambda words=objective: words in screen.read_text())
                until(lambda words=objective: any(words in card.text for card in quick.sent()))
        finally:
            watch.terminate()
    assert len(quick.sent()) == 2 and contents(repo) == before and read(repo, "snapshot") == saved


def test_only_a_real_change_is_news_and_not_a_log_entry_a_branch_switch_or_a_commit(quick, repo):
    root, watched = str(posting(repo)), Watched(str(repo))

    def is_posted():
        return watched.look(lambda choices: True).posted

    assert not is_posted()
    add_log(root, "worked")
    assert not is_posted()
    git(repo, "switch", "-qc", "topic")
    update(root, {"objective": ["On the topic"]})
    commit(repo, "with its own card")
    assert not is_posted()
    git(repo, "switch", "-q", "main")
    assert not is_posted()
    update(root, {"blockers": ["No key"]})
    assert is_posted() and not is_posted()
    drained()
    assert "No key" in quick.sent()[-1].text and len(quick.sent()) <= 2
