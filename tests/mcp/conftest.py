from tests.support.driving import start  # noqa: F401  (fixture)
from tests.support.transfers import on_demand_daemon, project  # noqa: F401  (fixtures)
