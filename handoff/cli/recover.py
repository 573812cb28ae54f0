"""`handoff resume`, `status` and `search`."""

import sys
from typing import Annotated

import typer

from handoff.cli.common import Json, Repo, print_json
from handoff.notes import tree

app = typer.Typer()


def _open(repo: str) -> tree.Notes:
    root = tree.find_root(repo)
    if tree.Notes(root).layout is None:
        from handoff.errors import HandoffError
        from handoff.notes.brief import without_notes

        if hints := without_notes(root):
            raise HandoffError(f"no handoff notes in {root}. {' '.join(hints)}")
    return tree.open_notes(root)


@app.command()
def resume(repo: Repo = ".", as_json: Json = False) -> None:
    """Print the recovery brief: the working state, checked against git, in at most 8,000 bytes."""
    from handoff.notes.brief import render_brief
    from handoff.notes.facts import Facts

    facts = Facts(_open(repo))
    if as_json:
        print_json({**facts.as_json(), "brief": render_brief(facts)})
    else:
        print(render_brief(facts), end="")


@app.command()
def status(repo: Repo = ".", as_json: Json = False) -> None:
    """Show the working state, what git says of it, and how full each note is."""
    from handoff.cli import status_view
    from handoff.notes import limits
    from handoff.notes.facts import Facts
    from handoff.notify.failures import failures

    facts = Facts(_open(repo))
    unsent = failures(facts.notes.root)
    if as_json:
        print_json({**facts.as_json(), "capacity": list(map(vars, limits.fullest(facts.notes))), "unsent": unsent})
    else:
        status_view.show(facts, unsent)


@app.command()
def search(
    text: Annotated[list[str], typer.Argument(metavar="TEXT...", help="Words that a record must all hold.")],
    limit: Annotated[int, typer.Option(min=0, help="How many records to show; 0 for all.")] = 20,
    repo: Repo = ".",
    as_json: Json = False,
) -> None:
    """Find whole records in the notes and their archives, newest first."""
    from handoff.notes.brief import readable
    from handoff.notes.search import search as search_notes

    matches, total, problems = search_notes(_open(repo), " ".join(text), limit or None)
    if as_json:
        return print_json({"total": total, "matches": [vars(match) for match in matches], "problems": problems})
    lines = [f"{match.path}:{match.line}\n" + "\n".join(match.text.splitlines()) for match in matches]
    lines += [f"{total - len(matches)} older records match too: see --limit."] * (total > len(matches))
    print(readable("\n\n".join(lines)) or "No record holds that text.")
    for problem in problems:
        print(f"handoff: not searched: {problem}", file=sys.stderr)
    return None
