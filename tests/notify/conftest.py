from tests.support.notifying import quick  # noqa: F401  (fixture)
