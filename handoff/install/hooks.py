"""Everything that `handoff hooks` installs: agent hooks, git hooks and the merge driver."""

import os
import shutil
import sys
import sysconfig

from handoff import git
from handoff.errors import HandoffError
from handoff.install import agent_hooks, git_hooks
from handoff.install.hook_parts import INSTALL, HookStatus, block, one_line_shim, remove_block, set_block, shipped
from handoff.install.plan import Plan
from handoff.notes.tree import PATHS

_DRIVER = "merge.handoff.driver"
_EXECUTABLE = "handoff.executable"


def plan_install(plan: Plan, platforms: set[str], notify: bool = False, destination: str | None = None) -> None:
    """`platforms` are out of "claude", "codex" and "dsh"; DeepSeek Harness has no hooks."""
    agents = sorted(platforms & agent_hooks.SETTINGS.keys())
    for platform in agents:
        agent_hooks.plan_install(plan, platform)
    if agents and not shutil.which("handoff"):
        plan.advice.append("`handoff` is not on your PATH, and the agent hooks do nothing until it is.")
    top = git.work_tree(plan.root)
    if top is None:
        if notify or destination:
            raise HandoffError(f"{plan.root} is not a git repository, so it has no commits to post. Run `git init`.")
        plan.advice.append("This is not a git repository, so it gets no git hooks or merge driver.")
        return
    git_hooks.plan_install(plan, git_hooks.locate(top))
    attributes = _attributes_path(top)
    text = plan.read(attributes) or ""
    plan.write(attributes, set_block(text, plan.name(attributes), 0, block(shipped("git/attributes"))))
    plan.set_git_config(_DRIVER, one_line_shim("merge-driver"))
    if executable := _own_executable():
        plan.set_git_config(_EXECUTABLE, executable)
    if notify or destination:
        plan.set_git_config("handoff.notify", "true")
    if destination:
        plan.set_git_config("handoff.destination", destination)


def plan_uninstall(plan: Plan) -> None:
    for platform in agent_hooks.SETTINGS:
        agent_hooks.plan_uninstall(plan, platform)
    top = git.work_tree(plan.root)
    if top is None:
        return
    git_hooks.plan_uninstall(plan, git_hooks.locate(top))
    attributes = _attributes_path(top)
    if text := plan.read(attributes):
        plan.write(attributes, remove_block(text, plan.name(attributes)) or None)
    for key in (_DRIVER, _EXECUTABLE, "handoff.notify", "handoff.destination"):
        plan.set_git_config(key, None)


def status(root: str) -> list[HookStatus]:
    """One row for each agent and, in a git repository, for each git hook and the merge driver. It writes nothing."""
    rows = [agent_hooks.status(root, platform) for platform in agent_hooks.SETTINGS]
    top = git.work_tree(root)
    if top is None:
        return rows
    hooks = git_hooks.locate(top)
    git_rows = [*(git_hooks.status(hooks, name) for name in git_hooks.NAMES), _driver_status(root)]
    if not os.access(git.setting(root, "executable") or "", os.X_OK) and not shutil.which("handoff"):
        git_rows = [
            HookStatus(row.name, False, f"{row.detail} cannot find `handoff`", INSTALL) if row.installed else row
            for row in git_rows
        ]
    return rows + git_rows


def _driver_status(root: str) -> HookStatus:
    if not git.ask(root, "config", "--get", _DRIVER):
        return HookStatus("merge driver", False, "not installed", INSTALL)
    if not git.run(root, "check-attr", "merge", "--", PATHS["work-log"]).endswith(": handoff"):
        return HookStatus("merge driver", False, "the notes do not have the attribute merge=handoff", INSTALL)
    return HookStatus("merge driver", True, f"git config {_DRIVER}")


def _attributes_path(top: str) -> str:
    # Unlike a tracked .gitattributes, this one also holds on branches and work trees that are older than it.
    return git.run(top, "rev-parse", "--path-format=absolute", "--git-path", "info/attributes")


def _own_executable() -> str | None:
    """For GUI clients, whose PATH is bare."""
    started_as = os.path.abspath(sys.argv[0])
    beside = os.path.dirname(started_as) if os.path.basename(started_as).startswith("handoff") else None
    return shutil.which("handoff", path=beside or sysconfig.get_path("scripts")) or shutil.which("handoff")
