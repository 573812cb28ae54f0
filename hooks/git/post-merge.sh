[ -z "$handoff_bin" ] || "$handoff_bin" hook git post-merge "$@" </dev/null || true
