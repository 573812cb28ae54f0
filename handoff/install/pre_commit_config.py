"""Our local entry in `.pre-commit-config.yaml`. It is spliced in as text, so comments and layout stay as they are."""

import re
import textwrap
from typing import Any

from handoff import files
from handoff.install.hook_parts import START, block, insert_block, one_line_shim, remove_block
from handoff.install.plan import Plan

CONFIG = ".pre-commit-config.yaml"
_ENTRY = """\
- repo: local
  hooks:
    - id: handoff-check
      name: handoff notes
      entry: >-
        sh -c '{shim}'
      language: system
      stages: [pre-commit]
      pass_filenames: false
      always_run: true
      verbose: true
"""


def entry() -> str:
    return _ENTRY.format(shim=one_line_shim("pre-commit"))


def has_entry(text: str) -> bool:
    """Ours, or the published hook that the user added."""
    return bool(re.search(r"^[^#\n]*\bid: *[\"']?handoff-check\b", text, re.MULTILINE))


def plan_install(plan: Plan, path: str) -> bool:
    """False if there is no config, or none that can be edited safely."""
    text = plan.read(path)
    if text is None:
        return False
    if has_entry(text):
        return True
    old = _load(text)
    # Up to the first item, whose dash gives the indent. Comments above that item stay with it.
    opening = re.search(r"^\ufeff?repos:[^\n]*\n(?=(?:[ \t]*(?:#.*)?\r?\n)*( *)-)", text, re.MULTILINE)
    if not opening or not isinstance(old, dict) or not isinstance(old.get("repos"), list):
        return False
    marked = textwrap.indent(block(entry()), opening[1]).replace("\n", files.line_end(text))
    edited = insert_block(text, opening.end(), marked)
    if _load(edited) != {**old, "repos": _load(entry()) + old["repos"]}:
        return False
    plan.write(path, edited)
    plan.advice.append(f"Stage {CONFIG}: pre-commit refuses to run while it has unstaged changes.")
    return True


def plan_uninstall(plan: Plan, path: str) -> None:
    text = plan.read(path)
    if text and START in text:
        plan.write(path, remove_block(text, CONFIG))


def _load(text: str) -> Any:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        return YAML(typ="safe").load(text)
    except YAMLError:
        return None
