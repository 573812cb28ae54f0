if [ -n "$handoff_bin" ] && handoff_stdin=$(cat) && [ -n "$handoff_stdin" ]; then
    printf '%s\n' "$handoff_stdin" | "$handoff_bin" hook git post-rewrite "$@" || true
    # The rest of the hook gets the same input.
    exec <<HANDOFF_STDIN
$handoff_stdin
HANDOFF_STDIN
fi
