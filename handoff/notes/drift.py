"""What git says about the notes: how far the code has moved since the snapshot was written. Light."""

from __future__ import annotations

from handoff import files, git
from handoff.notes import active_files, baseline, tree
from handoff.notes.baseline import Stamp
from handoff.notes.code import Code, Pending
from handoff.notes.state import State, read_state

NEWEST_SHOWN = 5
_MOST_ACTIVE_FILES = 200


class Drift:
    """`commits` is None when the snapshot's age is unknown, and a lower bound when `shallow`.

    `same_code` means that those commits hold only what was uncommitted when the snapshot was written.
    `check_is_current` is about the last passing check: None if there is none, or it has no fingerprint.
    `problem` says why git could not be asked.
    """

    def __init__(self) -> None:
        self.problem = ""
        self.head: str | None = None
        self.branch: str | None = None
        self.notes_branch = ""
        self.since: str | None = None
        self.commits: int | None = None
        self.shallow = False
        self.same_code = False
        self.newest: list[str] = []
        self.uncommitted: list[str] = []
        self.changed_files: list[str] = []
        self.missing_files: list[str] = []
        self.fingerprint = ""
        self.check_is_current: bool | None = None

    def as_json(self) -> dict[str, object]:
        return dict(vars(self))


def read(notes: tree.Notes) -> tuple[State, Drift]:
    """What the notes say, and what git says of it. git runs while the notes are parsed."""
    state, drift = None, Drift()
    try:
        if git.work_tree(notes.root):
            pending, history = Pending(notes.root), _history(notes, 0, 1)
            state = read_state(notes)
            changes = (history.text_or_none() or "").splitlines()
            _measure(notes, state, pending, changes, drift)
        else:
            drift.problem = "this folder is not a git repository"
    except git.GitError as error:
        drift.problem = str(error)
    state = state or read_state(notes)
    drift.missing_files = active_files.missing(notes.root, _active(state))
    return state, drift


def _active(state: State) -> list[str]:
    return active_files.paths_in(state.files[:_MOST_ACTIVE_FILES])


def _measure(notes: tree.Notes, state: State, pending: Pending, changes: list[str], drift: Drift) -> None:
    root = notes.root
    stamp, known = Stamp.of(state.snapshot), baseline.load(root)
    recorded = known if known and not stamp.updates(known.stamp) else None
    written = _writing_commit(notes, stamp, changes)
    if written:
        drift.since, _, parents = written.partition(" ")
        drift.shallow = not parents and git.ask(root, "rev-parse", "--is-shallow-repository") == "true"
    elif recorded:
        drift.since = recorded.head
    elif known or changes:
        drift.since = baseline.head_at_edit(notes)
    log = _commits(root, drift.since, rewritable=not written) if drift.since or recorded else None
    active = [f":(literal){path}" for path in _active(state)]
    diff = ("diff-tree", "-r", "-z", "--name-only", "--relative", drift.since or "", "HEAD", "--", *active)
    committed = git.Call(root, *diff) if active and drift.since else None
    subjects = _code_subjects(root, log.text_or_none()) if log else None
    code = pending.result()
    drift.head, drift.branch, drift.uncommitted = code.head, code.branch, list(code.uncommitted)
    drift.fingerprint = code.fingerprint()
    if subjects is not None or code.head is None:
        drift.commits, drift.newest = len(subjects or ()), (subjects or [])[:NEWEST_SHOWN]
    drift.same_code = bool(recorded and recorded.fingerprint == drift.fingerprint)
    named = _named_branch(state.branch, code.branch) or (recorded.branch if recorded else "")
    drift.notes_branch = named if named != code.branch else ""
    touched = (committed and committed.text_or_none()) or ""
    drift.changed_files = [] if drift.same_code else _changed(state, code, touched.split("\0")[:-1], recorded)
    if (passed := state.last_passing_check()) and passed.fingerprint:
        drift.check_is_current = passed.fingerprint == drift.fingerprint


def _history(notes: tree.Notes, skip: int, count: int) -> git.Call:
    """Commits that changed the snapshot's file, each with its parents."""
    options = ("--format=%H %P", "--no-show-signature", "--no-follow", f"--skip={skip}", f"--max-count={count}")
    return git.Call(notes.root, "log", *options, "HEAD", "--", notes.path_of("snapshot"))


def _writing_commit(notes: tree.Notes, stamp: Stamp, changes: list[str]) -> str | None:
    """The commit that made the snapshot say what it says, with its parents. None if it has uncommitted updates."""
    path, single = notes.path_of("snapshot"), notes.layout == "single"
    found, seen = None, 0
    while changes:
        names = [f"{line.partition(' ')[0]}{side}:./{path}" for line in changes for side in ("", "^")]
        blobs = git.read_blobs(notes.root, names)
        for line, after, before in zip(changes, blobs[::2], blobs[1::2], strict=True):
            if found is None and (
                after is None or (after != _bytes(notes, path) and stamp.updates_file(after, single))
            ):
                return None
            found = line
            if stamp.updates_file(before, single):
                return found
        seen += len(changes)
        changes = _history(notes, seen, seen * 4).text().splitlines()
    return found


def _bytes(notes: tree.Notes, path: str) -> bytes:
    try:
        return (notes.text(path) or "").encode()
    except files.Unreadable:
        return b""


def _commits(root: str, since: str | None, rewritable: bool) -> git.Call:
    # After a rebase, the rewritten copies of commits that the snapshot already knew are not news.
    span = ["HEAD"] if since is None else ["--cherry-pick", "--right-only", f"{since}...HEAD"]
    span = span if rewritable else [f"{since}..HEAD"]
    return git.Call(root, "rev-list", "--no-merges", *span, "--")


def _code_subjects(root: str, commits: str | None) -> list[str] | None:
    """Of the commits that change more than notes. Top-level names tell that, and spare git opening large folders."""
    if not commits:
        return None if commits is None else []
    depth = [] if git.work_tree(root) == root else ["-r", "--relative"]
    options = ("--stdin", "--root", "--name-only", "--format=%x00%h %s", "--abbrev", "--encoding=UTF-8", *depth)
    entries = git.run(root, "diff-tree", *options, stdin=f"{commits}\n".encode()).split("\0")[1:]
    notes = ("", tree.INDEX, tree.FOLDER)
    return [
        subject
        for subject, *paths in (entry.split("\n") for entry in entries)
        if any(path.lstrip('"').partition("/")[0] not in notes for path in paths)
    ]


def _named_branch(written: str, present: str | None) -> str:
    """The branch out of a field like "`main` (pushed)"."""
    words = "".join(c if c.isalnum() or c in "/-_.+" else " " for c in written.split("`")["`" in written]).split()
    return present if present and present in words else words[0].rstrip(".") if words else ""


def _changed(state: State, code: Code, committed: list[str], recorded: baseline.Baseline | None) -> list[str]:
    """Active files, or files in an active folder, that differ from what the snapshot's writer saw."""
    active = _active(state)
    folders = tuple(f"{path}/" for path in active)
    seen = recorded.entries if recorded else {}
    paths = dict.fromkeys([*committed, *code.uncommitted, *seen]) if active else {}
    changed = [path for path in paths if (path in active or path.startswith(folders)) and not tree.is_note(path)]
    gone = active_files.missing(code.root, active)
    return [path for path in changed if seen.get(path) != code.entry(path) and path not in gone]
