from tests.support.bridge import daemon, phone  # noqa: F401  (fixtures)
from tests.support.notifying import quick  # noqa: F401  (fixture)
from tests.support.transfers import on_demand_daemon  # noqa: F401  (fixture)
