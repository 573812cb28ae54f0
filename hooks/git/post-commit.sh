[ -z "$handoff_bin" ] || "$handoff_bin" hook git post-commit </dev/null || true
