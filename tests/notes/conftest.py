import pytest

from tests.support.diary import bootstrap


@pytest.fixture
def fresh(repo):
    """A repository with blank notes and no commit."""
    bootstrap(repo)
    return repo
