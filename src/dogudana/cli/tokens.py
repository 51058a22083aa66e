"""`dogudana tokens`."""

from dataclasses import asdict

import click

from dogudana.cli.options import format_option, with_shelf
from dogudana.cli.output import say, show, show_json, show_table
from dogudana.core import JsonObject
from dogudana.shelf import Shelf
from dogudana.store import tokens
from dogudana.text import Phrase, SetupError, moment

LONGEST_NAME = 100

BAD_NAME = Phrase(
    "A token's name must be 1 to {limit} visible characters, such as support-bot.",
    "トークンの名前は、support-bot のような 1〜{limit} 文字の表示できる文字にしてください。",
)
CONSOLE_HAS_NO_ROLE = Phrase(
    "A console login calls no tools, so it has no role or claims. Drop those, or --console.",
    "コンソールのログインはツールを呼ばないため、ロールもクレームも持ちません。"
    "それらか --console を外してください。",
)
BAD_CLAIM = Phrase(
    "Write each claim once, as KEY=VALUE, such as customer_id=cus_1.",
    "クレームは customer_id=cus_1 のように KEY=VALUE の形で、一度ずつ指定してください。",
)
CREATED = Phrase(
    "Created {id} for {name} ({use}) on the shelf {shelf}. Copy the token now: it is not kept.",
    "シェルフ {shelf} に {name} 用の {id} ({use}) を作成しました。"
    "トークンは保存されないので、今すぐ控えてください。",
)
REVOKED = Phrase("Revoked {id} of {name}.", "{name} の {id} を失効させました。")
NO_SUCH_TOKEN = Phrase(
    "The shelf {shelf} has no live token with the id or name {wanted}. See `dogudana tokens list`.",
    "シェルフ {shelf} に、ID か名前が {wanted} の有効なトークンはありません。"
    "`dogudana tokens list` で確認してください。",
)
NO_TOKENS = Phrase("The shelf {shelf} has no tokens.", "シェルフ {shelf} にトークンはありません。")
AS_CONSOLE = Phrase("console login", "コンソールのログイン")
AS_ROLE = Phrase("role {role}", "ロール {role}")
AS_ANY_ROLE = Phrase("every tool", "すべてのツール")
HEADINGS = (
    Phrase("Id", "ID"),
    Phrase("Name", "名前"),
    Phrase("For", "用途"),
    Phrase("Created", "作成"),
    Phrase("Revoked", "失効"),
)


@click.group()
def command() -> None:
    """Create, list and revoke bearer tokens for `serve --http` and the console."""


@command.command()
@click.argument("name")
@click.option("--role", metavar="ROLE", help="The role that its calls are made under.")
@click.option(
    "--claim",
    "claims",
    multiple=True,
    metavar="KEY=VALUE",
    help="A fact about the caller, for `bind` and guards. May be repeated.",
)
@click.option("--console", is_flag=True, help="A person's console login, not an agent's token.")
@format_option()
@with_shelf()
def create(
    shelf: Shelf,
    name: str,
    role: str | None,
    claims: tuple[str, ...],
    console: bool,
    output_format: str,
) -> None:
    """Print a new token for the caller NAME."""
    name = name.strip()
    if not (0 < len(name) <= LONGEST_NAME and name.replace("\u3000", " ").isprintable()):
        raise SetupError(BAD_NAME(limit=LONGEST_NAME))
    if console and (role is not None or claims):
        raise SetupError(CONSOLE_HAS_NO_ROLE())
    shelf.catalog.role(role)
    token, secret = tokens.create(
        shelf.store, shelf.name, name, role=role, console=console, claims=_parsed(claims)
    )
    if output_format == "json":
        show_json(_as_json(token) | {"token": secret})
    else:
        say(CREATED(id=token.id, name=name, use=_use(token, shelf), shelf=shelf.name))
        show(secret)


@command.command("list")
@format_option()
@with_shelf()
def list_(shelf: Shelf, output_format: str) -> None:
    """List the shelf's tokens, without their secrets."""
    found = tokens.find(shelf.store, shelf.name)
    if output_format == "json":
        show_json([_as_json(token) for token in found])
    elif found:
        rows = ((t.id, t.name, _use(t, shelf), *_times(t).values()) for t in found)
        show_table(HEADINGS, rows)
    else:
        say(NO_TOKENS(shelf=shelf.name))


@command.command()
@click.argument("wanted", metavar="ID|NAME")
@with_shelf()
def revoke(shelf: Shelf, wanted: str) -> None:
    """Revoke one token, or all that have this name. Running servers refuse it at once."""
    revoked = tokens.revoke(shelf.store, shelf.name, wanted)
    if not revoked:
        raise SetupError(NO_SUCH_TOKEN(shelf=shelf.name, wanted=wanted))
    for token in revoked:
        say(REVOKED(id=token.id, name=token.name))


def _parsed(written: tuple[str, ...]) -> JsonObject:
    claims = {
        key.strip(): value.strip() for key, _, value in (one.partition("=") for one in written)
    }
    if len(claims) < len(written) or not all([*claims, *claims.values()]):
        raise SetupError(BAD_CLAIM())
    return claims


def _use(token: tokens.Token, shelf: Shelf) -> str:
    phrase = AS_CONSOLE if token.console else AS_ROLE if token.role else AS_ANY_ROLE
    claims = (f"{key}={value}" for key, value in token.claims.items())
    return ", ".join([phrase.say(shelf.language, role=token.role), *claims])


def _as_json(token: tokens.Token) -> JsonObject:
    return asdict(token) | _times(token)


def _times(token: tokens.Token) -> JsonObject:
    revoked_at = token.revoked_at and moment(token.revoked_at)
    return {"created_at": moment(token.created_at), "revoked_at": revoked_at}
