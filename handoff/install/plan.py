"""Installing is planned in full before anything is written, so a refusal changes nothing."""

import difflib
import os
from dataclasses import dataclass, field

from handoff import files, git


@dataclass
class FileChange:
    before: str | None
    after: str | None
    mode: int | None = None


@dataclass
class Plan:
    root: str
    # By real path, so that two names for one file get one change.
    changes: dict[str, FileChange] = field(default_factory=dict)
    git_config: dict[str, str | None] = field(default_factory=dict)
    advice: list[str] = field(default_factory=list)

    def read(self, path: str) -> str | None:
        """The file as it will be after the changes planned so far."""
        real = self._resolve(path)
        return self.changes[real].after if real in self.changes else files.read_text(real, self.name(real))

    def write(self, path: str, text: str | None, mode: int | None = None) -> None:
        """Plan the file's new text. None removes it."""
        real = self._resolve(path)
        before = self.changes[real].before if real in self.changes else self.read(path)
        if text == before:
            self.changes.pop(real, None)
        else:
            self.changes[real] = FileChange(before, text, mode)

    def set_git_config(self, key: str, value: str | None) -> None:
        if git.ask(self.root, "config", "--local", "--get", key) != value:
            self.git_config[key] = value

    def name(self, real: str) -> str:
        prefix = os.path.join(os.path.realpath(self.root), "")
        return real.removeprefix(prefix).replace(os.sep, "/") if real.startswith(prefix) else real

    def _resolve(self, path: str) -> str:
        # A relative path is the repository's own, and a cloned symlink must not lead it elsewhere.
        return os.path.realpath(path if os.path.isabs(path) else files.inside(self.root, path))


def apply(plan: Plan) -> None:
    for path, change in plan.changes.items():
        if change.after is None:
            os.unlink(path)
        else:
            before = None if change.before is None else change.before.encode()
            files.replace_if_unchanged(path, before, change.after.encode(), change.mode)
    for key, value in plan.git_config.items():
        git.run(plan.root, "config", "--local", *(("--unset-all", key) if value is None else (key, value)))


def summary(plan: Plan) -> list[str]:
    """One line for each change."""
    lines = []
    for path, change in plan.changes.items():
        verb = "created" if change.before is None else "removed" if change.after is None else "updated"
        lines.append(f"{verb} {plan.name(path)}")
    return lines + [f"{'unset' if value is None else 'set'} git config {key}" for key, value in plan.git_config.items()]


def diff(plan: Plan) -> str:
    lines: list[str] = []
    for path, change in plan.changes.items():
        name = plan.name(path)
        lines += difflib.unified_diff(
            (change.before or "").splitlines(),
            (change.after or "").splitlines(),
            "/dev/null" if change.before is None else f"a/{name}",
            "/dev/null" if change.after is None else f"b/{name}",
            lineterm="",
        )
    for key, value in plan.git_config.items():
        lines.append(f"git config --unset {key}" if value is None else f"git config {key} {value}")
    return "\n".join(lines)
