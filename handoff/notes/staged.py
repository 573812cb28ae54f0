"""What is wrong with the notes that a commit is about to record."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress

from handoff import files, git, redact
from handoff.notes import check, drift, limits, tree
from handoff.notes.nested import root_folder
from handoff.notes.outline import lines_of


def review(root: str, changed: list[str], env: dict[str, str]) -> tuple[list[str], list[str], int]:
    """Reasons to refuse, warnings, and how many commits the staged snapshot is behind."""
    changed = [path for path in changed if "\n" not in path]
    refusals = [str(finding) for finding in _added_faults(root, changed, env)]
    warnings: list[str] = []
    behind = 0
    for folder in dict.fromkeys(root_folder(path) for path in changed):
        blobs = git.read_blobs(root, [f":./{folder}{path}" for path in tree.LIVE_PATHS], env)
        contents = {path: blob for path, blob in zip(tree.LIVE_PATHS, blobs, strict=True) if blob is not None}
        notes = tree.Notes(files.inside(root, folder), contents)
        for kind in limits.limited_kinds(notes):
            if folder + notes.path_of(kind) in changed:
                with suppress(files.Unreadable):
                    found = check.capacity(notes, kind)
                    warnings += (f"{folder}{each.path}:{each.line}: warning: {each.message}" for each in found)
        if not folder and notes.layout:
            behind = drift.read(notes)[1].commits or 0
    return refusals, warnings, behind


def _added_faults(root: str, paths: list[str], env: dict[str, str]) -> list[check.Finding]:
    """What is in a parent commit already is not added, even if rotation has moved it to another file."""
    staged = _faults(root, "", paths, env)
    if not staged:
        return []
    committed: Counter[str] = Counter()
    for parent in ("HEAD", "MERGE_HEAD"):
        committed += Counter(text for text, _ in _faults(root, parent, paths, env))
    added = []
    for text, finding in staged:
        committed[text] -= 1
        if committed[text] < 0:
            added.append(finding)
    return added


def _faults(root: str, revision: str, paths: list[str], env: dict[str, str]) -> list[tuple[str, check.Finding]]:
    """Each secret and conflict marker, with its own text."""
    found: list[tuple[str, check.Finding]] = []
    for path, blob in zip(paths, git.read_blobs(root, [f"{revision}:./{path}" for path in paths], env), strict=True):
        text = (blob or b"").decode(errors="replace")
        secrets = (text[start:end] for start, end, _ in redact.find_secrets(text))
        found += zip(secrets, check.secrets(path, text), strict=True)
        if conflicts := check.conflicts(path, text):
            lines = lines_of(text)
            found += ((lines[finding.line - 1].strip(), finding) for finding in conflicts)
    return found
