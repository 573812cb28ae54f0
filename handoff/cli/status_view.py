"""The brief's facts for a person at a terminal, with how full each note is."""

import os

from handoff.notes import limits
from handoff.notes.brief import readable
from handoff.notes.facts import Facts, Topic

_BAR = 20
_ITEMS = 12
_CHARACTERS = 600
_STYLES = {"Blockers": "red", "Objective": "bold", "Needs attention": "yellow"}


def show(facts: Facts, unsent: list[str]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="cyan", no_wrap=True)
    grid.add_column(overflow="fold")
    for topic in facts.topics():
        grid.add_row(topic.title, Text(_lines(topic), style=_STYLES.get(topic.title, "")))
    if unsent:
        grid.add_row("Lark", Text(readable("\n".join(unsent)), style="red"))
    bars = Text()
    for gauge in limits.fullest(facts.notes):
        filled = min(_BAR, round(_BAR * gauge.used / gauge.limit))
        colour = "red" if gauge.over_hard else "yellow" if gauge.over else "green"
        name = "whole file" if gauge.kind == "snapshot" and facts.notes.layout == "single" else gauge.kind
        bars.append(f"{name:<11}").append("█" * filled, colour).append("░" * (_BAR - filled), "dim")
        bars.append(f" {gauge}\n")
    bars.rstrip()
    grid.add_row("Capacity", bars)
    Console(highlight=False).print(Text(readable(os.path.basename(facts.notes.root)), style="bold"), grid)


def _lines(topic: Topic) -> str:
    items = [readable(item[: _CHARACTERS * 4]) for item in topic.items[: topic.most or _ITEMS]]
    bullet = "• " if len(topic.items) > 1 else ""
    lines = [bullet + item[:_CHARACTERS] + "…" * (len(item) > _CHARACTERS) for item in items]
    hidden = len(topic.items) - len(items)
    return "\n".join(lines + [f"and {hidden} more in {topic.source}"] * bool(hidden))
