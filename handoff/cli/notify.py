"""`handoff notify`."""

from typing import Annotated

import typer

from handoff.cli.common import Repo, print_json

app = typer.Typer()


@app.command()
def notify(
    repo: Repo = ".",
    to: Annotated[str | None, typer.Option(metavar="NAME", help="A destination other than the repository's.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the card and send nothing.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the card's payload.")] = False,
    flush: Annotated[bool, typer.Option("--flush", help="Send the cards that are waiting, and no new one.")] = False,
    retry: Annotated[bool, typer.Option("--retry", help="Like --flush, with this repository's failed cards.")] = False,
    discard: Annotated[bool, typer.Option("--discard", help="Give up this repository's unsent cards.")] = False,
) -> None:
    """Post the present handoff state to Lark."""
    from handoff.lark import cards
    from handoff.notes.tree import find_root
    from handoff.notify import card, manual

    if sum([bool(to or dry_run or as_json), flush or retry, discard]) > 1:
        raise typer.BadParameter("--flush, --retry and --discard go with no other option but --repo.")
    root = find_root(repo)
    if discard:
        print(f"Discarded: {manual.discard(root)}.")
    elif flush or retry:
        manual.flush(root, retry)
        print("Nothing is waiting any more.")
    else:
        shown = manual.preview(root, to)
        outcome = card.as_text(shown) if dry_run else f"Sent to {manual.send(root, to)}."
        if as_json:
            print_json(cards.payload(shown))
        else:
            print(outcome)
