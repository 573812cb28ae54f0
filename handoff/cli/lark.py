"""`handoff lark`."""

import re
import sys
from typing import Annotated

import typer

from handoff import config
from handoff.errors import HandoffError
from handoff.lark import settings

app = typer.Typer()
lark = typer.Typer(no_args_is_help=True, help="Connect to Feishu or Lark.")
app.add_typer(lark, name="lark")

_SECRET_HELP = "Read the secret, or a ${NAME} that stands for it, from standard input."
_MOST_SECRET = 1000


@lark.command()
def webhook(
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="The bot's address, or a ${NAME}.")] = None,
    secret_stdin: Annotated[bool, typer.Option("--secret-stdin", help=_SECRET_HELP)] = False,
    name: Annotated[str, typer.Option(help="What `handoff hooks install --to` calls it.")] = "default",
    no_test: Annotated[bool, typer.Option("--no-test", help="Store it without sending a test card.")] = False,
) -> None:
    """Post to a group through its custom bot. No app is needed."""
    import asyncio

    from handoff.lark.webhook import post
    from handoff.notify import card
    from handoff.notify import settings as notify

    name = notify.folded(name)
    if not re.fullmatch(r"[\w-]{1,40}", name) or name == notify.OWNER or notify.is_id(name):
        raise typer.BadParameter("a name is up to 40 letters, digits, _ and -, and is neither `owner` nor an id.")
    if url is None and not sys.stdin.isatty():
        raise typer.BadParameter("there is no terminal to ask in. Give --url.")
    url = settings.as_typed(typer.prompt("Webhook address") if url is None else url)
    address = settings.webhook_url(config.expand(url))
    secret = _read_secret() if secret_stdin else ""
    if not secret_stdin and sys.stdin.isatty():
        secret = settings.as_typed(typer.prompt("Signing secret, if any", "", hide_input=True, show_default=False))
    if not no_test:
        asyncio.run(post(settings.Webhook(address, config.expand(secret)), card.greeting(settings.language(address))))
    settings.store_webhook(name, url, secret)
    option = "--notify" if notify.name_of("") == name else f"--to {name}"
    print(f"Stored the webhook {name}{'' if no_test else ', and sent a test card'}.")
    print(f"Next, in a repository: handoff hooks install {option}")


@lark.command()
def init(
    app_id: Annotated[str | None, typer.Option(metavar="ID", help="An app that exists, instead of a QR code.")] = None,
    secret_stdin: Annotated[bool, typer.Option("--app-secret-stdin", help=_SECRET_HELP)] = False,
    owner: Annotated[str, typer.Option(metavar="OPEN_ID", help="Else pair with `handoff lark bind-code`.")] = "",
    domain: Annotated[str, typer.Option(metavar="feishu|lark|URL", help="Where the app lives.")] = "feishu",
) -> None:
    """Create or choose a Lark app by QR code, and become its owner."""
    import asyncio

    from handoff.chat import pairing
    from handoff.lark import client, register

    domain, owner, before = settings.as_typed(domain), settings.as_typed(owner), settings.load()
    domain = domain.lower() if domain.lower() in settings.BRANDS else settings.base_url(domain)
    if secret_stdin != (app_id is not None) or (owner and app_id is None):
        raise typer.BadParameter("--app-id and --app-secret-stdin go together, and --owner goes with them.")
    if owner and not re.fullmatch(r"ou_\w+", owner, re.ASCII):
        raise typer.BadParameter("--owner takes an open id, which begins with ou_.")
    if app_id is None:
        found = register.by_qr_code(domain, _show_code)
    else:
        app_id = settings.as_typed(app_id)
        owner = owner or (before.owner if app_id == before.app_id else "")
        found = register.Registered(app_id, _read_secret(), domain, owner)
        asyncio.run(client.bot_of(settings.App(app_id, config.expand(found.secret), settings.base_url(domain))))
    if (found.app_id, found.owner) != (before.app_id, before.owner):
        pairing.drop_pairings()
    settings.store_app(found.app_id, found.secret, found.domain, found.owner)
    print(f"Stored the app {found.app_id}, {f'owned by {found.owner}' if found.owner else 'which has no owner yet'}.")
    print("In Lark's developer console it needs these, by long connection and in a published version:")
    for what, names in (("scopes", register.SCOPES), ("events", register.EVENTS), ("callback", register.CALLBACKS)):
        print(f"  {what:<9}{', '.join(names)}")
    print(f"Next: handoff daemon start{'' if found.owner else ', then handoff lark bind-code'}")


@lark.command("bind-code")
def bind_code() -> None:
    """Print a one-use code that pairs a chat. Without an owner, whoever sends it becomes the owner."""
    from handoff import control
    from handoff.chat import pairing

    _require_app()
    control.ensure_daemon()
    print(f"Within {pairing.CODE_MINUTES} minutes, send the bot: /attach {pairing.new_bind_code()}")


@lark.command("reset-owner")
def reset_owner() -> None:
    """Forget the owner and every pairing. Nobody is heard until a new code is sent."""
    from handoff.chat import pairing

    _require_app()
    pairing.reset_owner()
    print("The bot has no owner. Run `handoff lark bind-code` to pair a new one.")


def _require_app() -> None:
    if not settings.load().app_id:
        raise HandoffError("no Lark app is set up. Run `handoff lark init`.")


def _read_secret() -> str:
    secret = settings.as_typed(sys.stdin.read(_MOST_SECRET + 1))
    if not re.fullmatch(rf"[!-~]{{1,{_MOST_SECRET}}}", secret):
        raise HandoffError("standard input must hold the secret alone, on one line. Copy it again.")
    return secret


def _show_code(url: str) -> None:
    import segno

    segno.make(url, error="L").terminal(compact=True)
    print(f"Scan this with Feishu or Lark, or open:\n{url}\nWaiting…", flush=True)
