"""Outside programs that tests need."""

import os
import shutil
from pathlib import Path

import pytest

# Taken at import, before any test's environment is emptied. Only package installers may be given it.
INSTALLER_ENVIRONMENT = dict(os.environ)


def require(program):
    """The program's path. Without it a test is skipped on a developer's machine, and fails in CI."""
    found = str(program) if Path(program).is_absolute() and Path(program).exists() else shutil.which(program)
    if found:
        return found
    (pytest.fail if INSTALLER_ENVIRONMENT.get("CI") else pytest.skip)(f"{program} is missing: run scripts/test")
    raise AssertionError
