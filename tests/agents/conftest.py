from tests.support.driving import start  # noqa: F401  (fixture)
