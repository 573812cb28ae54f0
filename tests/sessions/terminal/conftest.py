from tests.support.terminal import host, private_tmux  # noqa: F401  (fixtures)
