"""How everything is timed. An area is a module with `run(scratch)`, which yields `Row`s."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace

PYTHON_PASS = [sys.executable, "-c", "pass"]
PYTHON_JSON = [sys.executable, "-c", "import json"]
EMPTY_TYPER = [sys.executable, "-c", "import typer; app = typer.Typer(); app.command('x')(lambda: None); app([])"]


@dataclass
class Row:
    """One figure. With a `floor`, `goal` bounds the ratio to it; without one, the value itself."""

    name: str
    value: float
    unit: str = "ms"
    floor: float | None = None
    floor_name: str = ""
    goal: float | None = None
    peak_mb: float | None = None


@dataclass
class Command:
    argv: list
    cwd: object = None
    stdin: str = ""
    before: object = None  # Called, untimed, before each run.
    codes: tuple = (0,)
    output: str = ""  # Of the latest run.


def run_once(command):
    """Milliseconds for the whole process."""
    if command.before:
        command.before()
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as output:
        stdin.write(command.stdin.encode())
        stdin.seek(0)
        started = time.perf_counter()
        code = subprocess.call(list(map(str, command.argv)), cwd=command.cwd, stdin=stdin, stdout=output, stderr=output)
        elapsed = time.perf_counter() - started
        output.seek(0)
        command.output = output.read().decode(errors="replace")
    assert code in command.codes, f"{command.argv} exited {code}: {command.output}"
    return elapsed * 1000


def peak_mb(command):
    """Peak memory. A child inherits its parent's peak, so the command is started from a bare interpreter."""
    probe = (
        "import os, sys; _, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0);"
        "open(sys.argv[1], 'w').write(str(usage.ru_maxrss)); sys.exit(os.waitstatus_to_exitcode(status))"
    )
    with tempfile.NamedTemporaryFile("r") as report:
        argv = [sys.executable, "-S", "-c", probe, report.name, *command.argv]
        run_once(probed := replace(command, argv=argv))
        command.output = probed.output
        return int(report.read()) / (1024 * 1024 if os.uname().sysname == "Darwin" else 1024)


def medians(*commands, runs=21):
    """The median time of each command. They take turns, so that a busy moment hits them all alike."""
    rounds = [[run_once(command) for command in commands] for _ in range(runs + 1)][1:]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def against(name, command, floor, floor_name, goal=None, runs=21):
    value, floor_value = medians(command, floor if isinstance(floor, Command) else Command(floor), runs=runs)
    return Row(name, value, floor=floor_value, floor_name=floor_name, goal=goal, peak_mb=peak_mb(command))


def percentile(values, share):
    ordered = sorted(values)
    return ordered[min(len(ordered) - 1, int(len(ordered) * share))]
