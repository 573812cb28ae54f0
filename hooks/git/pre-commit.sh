[ -z "$handoff_bin" ] || "$handoff_bin" hook git pre-commit </dev/null || [ $? -ne 2 ] || exit 1
