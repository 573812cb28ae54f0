"""Recording days of work through the product's own functions, and checking that a merge has kept all of it."""

import re
from collections import Counter
from datetime import datetime, timedelta

from handoff.install.bootstrap import Choices, plan_bootstrap
from handoff.install.hooks import plan_install
from handoff.install.plan import Plan, apply
from handoff.notes import items, record, tree
from handoff.notes.state import read_state
from handoff.notes.update import update
from tests.support.shell import commit, git, write

START = datetime(2026, 3, 1, 9)
# Every record holds one of these, and is otherwise worded like its neighbours, to tempt a merge into confusing them.
TAG = r"\b(?:log|check|decision|task|risk)_\w+"


def bootstrap(root, layout="multi", ignored=False):
    choices = Choices(layout=layout, gitignore=ignored, skip_codex_rules=True, skip_claude_rules=True)
    apply(plan_bootstrap(str(root), choices, START))


def install_git_hooks(root):
    plan = Plan(str(root))
    plan_install(plan, set())
    apply(plan)
    return plan


def project(root, layout="multi", ignored=False):
    """Committed notes with an objective, and the merge driver but no hook."""
    bootstrap(root, layout, ignored)
    update(str(root), {"objective": ["the first objective"]}, now=START)
    install_git_hooks(root)
    git(root, "config", "core.hooksPath", "/dev/null")
    commit(root, "start")
    return root


def fill_to_the_limits(root):
    """The next entry and the next check each cause a rotation."""
    moments = [f"{START - timedelta(hours=back):%Y-%m-%d %H:%M}" for back in range(1, 201)]
    entries = (f"\n## {moment}\n\n- worked on log_old{n} today\n" for n, moment in enumerate(moments[:30]))
    rows = (f"| {moment[:10]} | pytest check_old{n} | passed | |\n" for n, moment in enumerate(moments))
    for kind, records in (("work-log", entries), ("validation", rows)):
        write(root, tree.PATHS[kind], (root / tree.PATHS[kind]).read_text() + "".join(records))


def act(root, action, name, now, choice=0):
    root = str(root)
    state = read_state(tree.Notes(root))
    if action == "log":
        record.add_log(root, f"worked on log_{name} today\nthe same second line", now=now)
    elif action == "check":
        record.add_check(root, f"pytest check_{name}", "passed", now=now)
    elif action == "decide":
        record.add_decision(root, f"we take decision_{name}", "the same reason", now=now)
    elif action == "task":
        items.add_task(root, f"write the task_{name} soon", now)
    elif action == "risk":
        items.add_risk(root, f"the disk risk_{name} may fill", now=now)
    elif action == "done" and state.tasks:
        items.finish_task(root, state.tasks[choice % len(state.tasks)], now)
    elif action == "resolve" and state.risks:
        items.resolve_risk(root, state.risks[choice % len(state.risks)], now)
    elif action == "update":
        update(root, {"objective": [f"objective {name}"], "next": [f"step {name}"]}, now=now)
    elif action == "block":
        update(root, {"blockers": [f"blocker {name}"]}, add=True, now=now)


ACTIONS = ("log", "check", "decide", "done", "task", "resolve", "risk", "update", "block")


def record_day(root, who, day):
    for action in ACTIONS:
        act(root, action, f"{who}{day}", START + timedelta(days=day, minutes=len(who)))


class Reading:
    """Where each record of some notes is."""

    def __init__(self, root, contents=None):
        notes = tree.Notes(str(root), contents)
        texts = {path: notes.text(path) for path in notes.paths()}
        live = "".join(text for path, text in texts.items() if path in tree.LIVE_PATHS)
        self.live = Counter(re.findall(TAG, live))
        self.ticked = set(re.findall(rf"\[x\] write the ({TAG})", live))
        self.chunks = {path.rpartition("/")[2] for path in texts if path not in tree.LIVE_PATHS}
        self.listed = Counter(re.findall(r"\]\(archive/(.*?)\)", live))
        self.archived = set(re.findall(TAG, "".join(texts[path] for path in texts if path not in tree.LIVE_PATHS)))
        self.state = read_state(notes)
        self.days = [
            [str(each.date) for each in notes.document(kind).records(kind)]
            for kind in ("work-log", "validation", "decisions")
        ]

    def assert_is_merge_of(self, *sides):
        archived = set().union(*(side.archived for side in sides))
        assert self.state.problems == []
        assert self.archived == archived
        assert self.live == Counter(set().union(*(side.live for side in sides)) - archived)
        assert self.ticked == set().union(*(side.ticked for side in sides)) - archived
        assert self.listed == Counter(self.chunks)
        assert all(days == sorted(days, reverse=True) for days in self.days)
        assert sorted(self.state.blockers) == sorted({each for side in sides for each in side.state.blockers})
