import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from tests.support import tools  # noqa: F401  (it notes the environment before the first test empties it)
from tests.support.agents import agents, model  # noqa: F401  (fixtures)
from tests.support.lark import lark  # noqa: F401  (fixture)
from tests.support.shell import clean_environment, init_repo

settings.register_profile(
    "suite", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("fuzz", settings.get_profile("suite"), derandomize=False, max_examples=20_000)
settings.load_profile("suite")


@pytest.fixture(autouse=True)
def home():
    """Every test has an empty environment and a HOME of its own, short enough for a Unix socket's path."""
    path = Path(tempfile.mkdtemp(prefix="ho")).resolve()
    with mock.patch.dict(os.environ, clean_environment(path), clear=True):
        yield path
    shutil.rmtree(path, ignore_errors=True)


@pytest.fixture
def repo(tmp_path):
    """A git repository with no commit."""
    return init_repo(tmp_path / "project")
