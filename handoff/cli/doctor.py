"""`handoff doctor`."""

import typer

from handoff.cli.common import Json, Repo, print_json

app = typer.Typer()


@app.command()
def doctor(repo: Repo = ".", as_json: Json = False) -> None:
    """Check the notes, hooks, settings, credentials, outbox and daemon. Changes nothing. Exits 2 on a failure."""
    from handoff.chat import settings as chat
    from handoff.daemon import logs
    from handoff.doctor import checks
    from handoff.notes.brief import readable
    from handoff.notes.tree import find_root

    results = checks.run(find_root(repo), {"chat": chat.Settings, "daemon": logs.Settings})
    if as_json:
        print_json(list(map(vars, results)))
    else:
        for each in results:
            print(readable(f"{each.status:<5} {each.name:<18} {each.detail} {each.fix}").rstrip())
    raise typer.Exit(2 if any(each.status == "fail" for each in results) else 0)
