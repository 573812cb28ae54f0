"""Running the installed command and git as a user would."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import psutil

BIN = Path(sys.executable).parent
HANDOFF = str(BIN / "handoff")
PROJECT = Path(__file__).parents[2]
FIXTURES = PROJECT / "tests" / "fixtures"


def clean_environment(home):
    """Nothing of the developer's own: no settings, credentials or proxies."""
    return {
        "PATH": os.pathsep.join([str(BIN), os.environ["PATH"]]),
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_AUTHOR_NAME": "Test",
        "GIT_AUTHOR_EMAIL": "test@example.com",
        "GIT_COMMITTER_NAME": "Test",
        "GIT_COMMITTER_EMAIL": "test@example.com",
    }


def run(cwd, *command, code=0, stdin="", env=None):
    """Run a command and insist on its exit code; `code=None` takes any."""
    result = subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, **(env or {})},
    )
    assert code is None or result.returncode == code, f"exit {result.returncode}\n{result.stdout}\n{result.stderr}"
    return result


def processes(wanted):
    """Those for which `wanted` holds. One may end, or refuse to be looked at, meanwhile."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if wanted(process):
                found.append(process)
    return found


def handoff(cwd, *arguments, **options):
    return run(cwd, HANDOFF, *arguments, **options)


def git(cwd, *arguments, **options):
    return run(cwd, "git", *arguments, **options).stdout.strip()


def init_repo(path):
    path.mkdir(parents=True, exist_ok=True)
    git(path, "init", "-q", "-b", "main")
    return path


def write(root, relative, text):
    path = root / relative
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def commit(root, message="work", files=None):
    for relative, text in (files or {}).items():
        write(root, relative, text)
    git(root, "add", "-A")
    git(root, "commit", "-q", "--allow-empty", "-m", message)
    return git(root, "rev-parse", "HEAD")
