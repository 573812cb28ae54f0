from tests.support.terminal import host, private_tmux, trae  # noqa: F401  (fixtures)
from tests.support.transfers import on_demand_daemon  # noqa: F401  (fixture)
