"""Runs the named areas, or all of them, each in an empty environment, and prints Markdown tables."""

import importlib
import os
import pkgutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

import benchmarks
from tests.support.shell import clean_environment


def number(value):
    return f"{value:,}" if isinstance(value, int) else f"{value:,.1f}"


def table_row(row):
    figure = row.value / row.floor if row.floor else row.value
    floor = f"{number(row.floor)} {row.unit}, {row.floor_name}" if row.floor else ""
    ratio = f"{figure:.2f}x" if row.floor else ""
    goal = "" if row.goal is None else f"{row.goal:g}{'x' if row.floor else ' ' + row.unit}"
    verdict = "" if row.goal is None else ", met" if figure <= row.goal else ", **missed**"
    memory = f"{row.peak_mb:.0f}" if row.peak_mb else ""
    return f"| {row.name} | {number(row.value)} {row.unit} | {floor} | {ratio} | {goal}{verdict} | {memory} |"


def main(names):
    for name in names or [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name[0] != "_"]:
        area = importlib.import_module(f"benchmarks.{name}")
        if not hasattr(area, "run"):
            continue
        print(f"\n### {name}\n\n| What | Measured | Floor | Ratio | Goal | Peak MB |\n{'| --- ' * 6}|")
        with tempfile.TemporaryDirectory(prefix="hb", ignore_cleanup_errors=True) as scratch:
            home = Path(scratch).resolve() / "home"
            home.mkdir()
            with mock.patch.dict(os.environ, clean_environment(home), clear=True):
                for row in area.run(home.parent):
                    print(table_row(row), flush=True)


main(sys.argv[1:])
