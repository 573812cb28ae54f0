"""The first program in a new pane. It takes its environment from a private file, where `ps` does not show it."""

import json
import os
import signal
import sys

SPEC_FILE = "launch.json"

if __name__ == "__main__":
    path = os.path.join(sys.argv[1], SPEC_FILE)
    with open(path, encoding="utf-8") as file:
        spec = json.load(file)
    os.unlink(path)
    os.chdir(spec["cwd"])
    of_the_pane = {name: value for name, value in os.environ.items() if name.startswith(("TERM", "TMUX"))}
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the agent's commands would too.
    os.execve("/bin/sh", ["sh", "-c", spec["script"]], {**spec["env"], **of_the_pane, "PWD": spec["cwd"]})
