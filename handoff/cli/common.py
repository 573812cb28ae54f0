"""Options and output that several commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from handoff.install.plan import Plan

Repo = Annotated[str, typer.Option("--repo", metavar="PATH", help="The repository, or any folder in it.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and write nothing.")]


def print_json(value: object) -> None:
    import json

    from handoff.redact import mask_all

    print(json.dumps(mask_all(value), ensure_ascii=False, indent=2))


def print_table(columns: tuple[str, ...], cells: list[list[str]], empty: str) -> None:
    lines = [[column.upper() for column in columns], *cells]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines) if cells else empty)


def carry_out(plan: "Plan", dry_run: bool = False) -> None:
    """Apply an install plan, or show its diff, and tell the user what is left for them."""
    from handoff.install.plan import apply, diff, summary

    if not dry_run:
        apply(plan)
    print((diff(plan) if dry_run else "\n".join(summary(plan))) or "Nothing to change.")
    for line in plan.advice:
        print(line)
