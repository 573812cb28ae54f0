"""From a recorded event, or from the work tree as it is now, to the `Update` that a card shows."""

import os
import re
from typing import Any

from handoff import config, git
from handoff.hook.commit_event import CARD_PATHS
from handoff.notes.tree import Notes
from handoff.notify import remotes
from handoff.notify.update import Commit, Summary, Update, shown, summarize

_IN_ENGLISH = {"LC_ALL": "C"}
_SIZE = ("--shortstat", "--no-ext-diff", "--no-textconv", "--no-color")


def committed(event: dict[str, Any], earlier: Summary | None) -> Update:
    """`earlier` is the state at the commit before, for notes that git does not have."""
    # Not the work tree, which may be gone by now.
    folder, commit, secrets = event["git_dir"], event["commit"], config.secret_values()
    rewritten = event.get("rewritten") or []
    options = ("--no-show-signature", "--encoding=UTF-8", "--root", "--diff-merges=first-parent", *_SIZE)
    log = git.Call(folder, "log", "-1", *options, "--format=%P%x00%aN%x00%s%x00", commit, "--", env=_IN_ENGLISH)
    url = remotes.ask_url(folder)
    now, then = tracked_notes(folder, commit, rewritten[-1][0] if rewritten else f"{commit}^")
    parents, author, subject, size = log.text().split("\0")
    if rewritten:
        size = git.ask(folder, "diff", *_SIZE, f"{rewritten[0][1]}^", commit, "--", env=_IN_ENGLISH) or size
    on_disk = {path: text.encode(errors="surrogateescape") for path, text in event["notes"].items()}
    untracked = on_disk.keys() - now.keys()
    name, link = remotes.name_and_link(url.text_or_none() or "", commit)
    replaces = event.get("replaces", "")
    files, added, removed = (
        int(found[1]) if (found := re.search(rf"(\d+) {word}", size)) else 0 for word in ("file", "ins", "del")
    )
    details = Commit(
        commit,
        "rebase" if rewritten else "amend" if replaces else "merge" if " " in parents else "commit",
        shown(subject, secrets)[:2000],
        # Some people give their address as their name.
        shown(re.sub(r"@\S*", "", author), secrets)[:200],
        files,
        added,
        removed,
        link,
        replaces,
        len({new for _, new in rewritten}),
    )
    state = summarize(Notes(event["root"], on_disk | now), secrets)
    before = earlier if untracked else summarize(Notes(event["root"], then), secrets)
    return Update(shown(name or _folder_name(folder), secrets), shown(event["branch"], secrets), state, before, details)


def present(root: str) -> Update:
    secrets = config.secret_values()
    url, branch = remotes.ask_url(root), git.Call(root, "branch", "--show-current")
    name = remotes.name_and_link(url.text_or_none() or "")[0] or _folder_name(git_dir(root) or root)
    return Update(shown(name, secrets), shown(branch.text_or_none() or "", secrets), summarize(Notes(root), secrets))


def git_dir(root: str) -> str | None:
    return git.ask(root, "rev-parse", "--path-format=absolute", "--git-common-dir")


def tracked_notes(folder: str, *revisions: str, prefix: str = "") -> list[dict[str, bytes]]:
    """The notes in each revision. A symlink's blob is one line without an end, and is left out."""
    blobs = iter(git.read_blobs(folder, [f"{each}:{prefix}{path}" for each in revisions for path in CARD_PATHS]))
    return [
        {path: blob for path in CARD_PATHS if (blob := next(blobs)) is not None and not re.fullmatch(rb"\S+", blob)}
        for _ in revisions
    ]


def _folder_name(folder: str) -> str:
    parent, name = os.path.split(os.path.normpath(folder))
    return os.path.basename(parent) if name == ".git" else name.removesuffix(".git")
