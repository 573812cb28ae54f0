"""Setting a repository up: the notes that it lacks, the rules for its agents, and what else was asked for."""

from dataclasses import dataclass
from datetime import datetime

from handoff import files, git
from handoff.errors import HandoffError
from handoff.install import hooks, rules
from handoff.install.migrate import plan_migration
from handoff.install.permissions import plan_readonly
from handoff.install.plan import Plan
from handoff.install.survey import survey
from handoff.notes import splice, tree
from handoff.notes.blank import blank, language_of

PROMPTS = "AGENT_SESSION_PROMPTS.md"


@dataclass
class Choices:
    layout: str | None = None
    platform: str = "both"
    language: str | None = None
    migrate: bool = False
    session_prompts: bool = False
    gitignore: bool = False
    allow_readonly: bool = False
    install_hooks: bool = False
    skip_codex_rules: bool = False
    skip_claude_rules: bool = False


def plan_bootstrap(root: str, choices: Choices, now: datetime) -> Plan:
    plan = Plan(root)
    notes = tree.Notes(root)
    layout = _layout(notes, choices)
    language = choices.language or language_of(notes)
    platforms = {"claude", "codex"} if choices.platform == "both" else {choices.platform}
    _plan_notes(plan, notes, layout, language, choices.migrate, now)
    codex = bool(platforms - {"claude"}) and not choices.skip_codex_rules
    rules.plan_rules(plan, codex, "claude" in platforms and not choices.skip_claude_rules, language, layout)
    if choices.session_prompts and not notes.exists(PROMPTS):
        plan.write(PROMPTS, blank("prompts", language))
    if choices.gitignore:
        _plan_gitignore(plan, choices.session_prompts)
    if choices.allow_readonly and "claude" in platforms:
        plan_readonly(plan)
    elif choices.allow_readonly:
        plan.advice.append("--allow-readonly sets Claude Code's permissions, so it does nothing for this platform.")
    if choices.install_hooks:
        hooks.plan_install(plan, platforms)
    return plan


def _layout(notes: tree.Notes, choices: Choices) -> str:
    wanted = choices.layout or ("multi" if choices.migrate else notes.layout or "multi")
    if wanted == "single" and choices.migrate:
        raise HandoffError("--migrate splits a single file into the multi layout. Leave out --layout single.")
    if wanted == "single" and notes.layout == "multi":
        raise HandoffError("these notes use the multi layout, so nothing was written. Leave out --layout to keep it.")
    if wanted == "multi" and notes.layout == "single" and not choices.migrate:
        raise HandoffError(f"{tree.INDEX} is a single-file handoff, so nothing was written. Add --migrate to split it.")
    return wanted


def _plan_notes(plan: Plan, notes: tree.Notes, layout: str, language: str, migrate: bool, now: datetime) -> None:
    paths = {**tree.PATHS, "index": tree.INDEX} if layout == "multi" else {"single": tree.INDEX}
    for path in paths.values():
        files.inside(plan.root, path)
    values = {"today": f"{now:%Y-%m-%d}", "survey": survey(plan.root)}
    blanks = {kind: blank(kind, language, layout == "single", **values) for kind in paths}
    if migrate and notes.exists(tree.INDEX) and not notes.has_index():
        plan_migration(plan, blanks, language, now)
    for kind, path in paths.items():
        if not notes.exists(path) and plan.read(path) is None:
            plan.write(path, blanks[kind])


def _plan_gitignore(plan: Plan, prompts: bool) -> None:
    text = plan.read(".gitignore") or ""
    present = {line.strip("\ufeff \t/") for line in text.splitlines()}
    wanted = [tree.INDEX, f"{tree.FOLDER}/", *[PROMPTS] * prompts]
    if missing := [name for name in wanted if name.rstrip("/") not in present]:
        plan.write(".gitignore", splice.insert(text, len(text), "\n".join(["# Handoff notes", *missing]), spaced=True))
    if git.work_tree(plan.root) and git.ask(plan.root, "ls-files", "--", tree.INDEX, tree.FOLDER):
        untrack = f"git rm -r --cached --ignore-unmatch {tree.INDEX} {tree.FOLDER}"
        plan.advice.append(f"git still tracks the notes. To stop that and keep the files: {untrack}")
