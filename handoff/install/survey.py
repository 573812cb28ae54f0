"""What a repository's own files say about it, for a new workspace map. Each fact comes with its source."""

import json
import os
import re
import tomllib
from dataclasses import dataclass
from typing import Any

from handoff import files, git
from handoff.errors import HandoffError

Facts = list[tuple[str, str]]

_MOST = 20
_GENERATED = ("node_modules", "__pycache__", "venv")
# A file, what it must hold, and the command that this is evidence of.
_TEST_COMMANDS = (
    ("scripts/test", "", "scripts/test"),
    ("Makefile", r"(?m)^test\s*:(?!=)", "make test"),
    ("Makefile", r"(?m)^check\s*:(?!=)", "make check"),
    ("justfile", r"(?m)^test\b.*:", "just test"),
    ("pyproject.toml", r"\bpytest\b", "pytest"),
    ("pytest.ini", "", "pytest"),
    ("setup.cfg", r"\[tool:pytest\]", "pytest"),
    ("requirements-dev.txt", r"(?m)^pytest\b", "pytest"),
    ("requirements.txt", r"(?m)^pytest\b", "pytest"),
    ("tox.ini", r"\[(tox|testenv)\]", "tox"),
    ("noxfile.py", "", "nox"),
    ("Cargo.toml", "", "cargo test"),
    ("go.mod", "", "go test ./..."),
    ("pom.xml", "", "mvn test"),
    ("gradlew", "", "./gradlew test"),
    ("CMakeLists.txt", r"(?i)enable_testing|include\(CTest", "ctest"),
    ("Gemfile", r"\brspec\b", "bundle exec rspec"),
    ("mix.exs", "", "mix test"),
)
_NODE_RUNNERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun run", "bun.lockb": "bun run"}
_MAIN_FILES = ("main.py", "manage.py", "app.py", "main.go", "src/main.rs", "src/lib.rs")
_STYLE_FILES = (".editorconfig", ".pre-commit-config.yaml", "ruff.toml", "biome.json", ".prettierrc", "rustfmt.toml")


@dataclass
class Survey:
    folders: Facts
    entry_points: Facts
    tests: Facts
    docs: Facts
    conventions: Facts


def survey(root: str) -> Survey:
    names = sorted(name for name in os.listdir(root) if name.isprintable() and "`" not in name)
    package = _manifest(root, "package.json")
    docs = [name for name in names if re.match(r"(?i)(readme|contributing|architecture|changelog|docs?)\b", name)]
    return Survey(
        folders=[(f"{name}/", "") for name in _folders(root, names)][:_MOST],
        entry_points=_entry_points(root, package)[:_MOST],
        tests=_tests(root, package),
        docs=[(name + "/" * os.path.isdir(os.path.join(root, name)), "") for name in docs][:_MOST],
        conventions=[(name, "") for name in names if name in _STYLE_FILES or name.startswith("eslint.config.")],
    )


def _folders(root: str, names: list[str]) -> list[str]:
    folders = [name for name in names if name[0] != "." and os.path.isdir(os.path.join(root, name))]
    listed = os.fsencode("".join(f"./{name}\0" for name in folders))
    ignored = git.work_tree(root) and git.ask(root, "check-ignore", "--stdin", "-z", stdin=listed)
    return [name for name in folders if name not in _GENERATED and f"./{name}" not in (ignored or "").split("\0")]


def _read(root: str, name: str) -> str | None:
    """A file that cannot be read is no evidence, and no reason to stop."""
    try:
        data = files.read_bytes(files.inside(root, name))
    except (HandoffError, OSError):
        return None
    return None if data is None else data.decode("utf-8-sig", errors="replace")


def _manifest(root: str, name: str) -> Any:
    try:
        return (json.loads if name.endswith(".json") else tomllib.loads)(_read(root, name) or "")
    except (ValueError, RecursionError):
        return {}


def _table(manifest: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        manifest = manifest.get(key) if isinstance(manifest, dict) else None
    return manifest if isinstance(manifest, dict) else {}


def _tests(root: str, package: Any) -> Facts:
    found: dict[str, str] = {}
    script = str(_table(package, "scripts").get("test", ""))
    if script and "no test specified" not in script:
        runners = (runner for lock, runner in _NODE_RUNNERS.items() if os.path.exists(os.path.join(root, lock)))
        found[f"{next(runners, 'npm')} test"] = "package.json"
    for name, pattern, command in _TEST_COMMANDS:
        if (text := _read(root, name)) is not None and re.search(pattern, text):
            found.setdefault(command, "" if name == command else name)
    return list(found.items())


def _entry_points(root: str, package: Any) -> Facts:
    scripts = _table(_manifest(root, "pyproject.toml"), "project", "scripts")
    found = [(f"{name} = {target}", "pyproject.toml") for name, target in scripts.items()]
    targets = [_table(package).get("main"), _table(package).get("bin"), *_table(package, "bin").values()]
    found += [(target, "package.json") for target in targets if isinstance(target, str)]
    found += [(name, "") for name in _MAIN_FILES if os.path.isfile(os.path.join(root, name))]
    return [(fact, source) for fact, source in found if fact.isprintable() and "`" not in fact]
