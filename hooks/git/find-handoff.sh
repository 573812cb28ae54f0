handoff_bin=$(git config handoff.executable) && [ -x "$handoff_bin" ] || handoff_bin=$(command -v handoff) || handoff_bin=
