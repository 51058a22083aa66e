"""OAuth towards a server. The SDK runs the flows; the tokens live in our store."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING

from mcp.client.oauth import (
    AuthorizationHandler,
    Challenge,
    Discovery,
    OAuthApp,
    OAuthError,
    OAuthSteps,
    PreRegistrationRequiredError,
    RegisteredClient,
    ServerSettings,
    StepContext,
    StoreKey,
    UserAuth,
    authorize_in_browser,
)

from dogudana.core import JsonObject, compact
from dogudana.mcp.client.errors import TransportError
from dogudana.mcp.client.http import check_address
from dogudana.store import tables
from dogudana.text import Phrase, SetupError

if TYPE_CHECKING:
    from dogudana.store.database import Store

FAILED = Phrase(
    "The login to {name} failed: {reason}. Check its `url` and `oauth`, and try again.",
    "{name} へのログインに失敗しました: {reason}。`url` と `oauth` を確認してください。",
)
NO_REGISTRATION = Phrase(
    "{name} takes only OAuth clients that were registered in advance. Register one with its "
    'provider, and write `oauth = {{ client_id = "…", redirect_uri = "…" }}`.',
    "{name} は事前登録済みの OAuth クライアントしか受け付けません。提供元で登録し、"
    '`oauth = {{ client_id = "…", redirect_uri = "…" }}` と書いてください。',
)
CONFIRM_ISSUER = Phrase(
    "{name} asks for the client secret to be sent to {issuer}. If that is where the client is "
    "registered, add `issuer = {issuer}` to its `oauth` table.",
    "{name} はクライアントシークレットの送信先として {issuer} を指定しています。クライアントの"
    "登録先であれば、`oauth` テーブルに `issuer = {issuer}` を追加してください。",
)
BAD_TABLE = Phrase(
    "The `oauth` table can't be used: {reason}.", "`oauth` テーブルを使えません: {reason}。"
)


class _Vault:
    """The SDK's `OAuthStore`, on a store that replicas share."""

    def __init__(self, store: Store) -> None:
        self._store = store

    async def get(self, key: StoreKey, /) -> str | None:
        return await asyncio.to_thread(tables.logins.get, self._store, str(key))

    async def compare_and_set(
        self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /
    ) -> bool:
        return await asyncio.to_thread(
            tables.logins.swap, self._store, str(key), expected, value, ttl
        )


class _PublicClient(OAuthSteps):
    """A client with no secret may be used with whichever issuer the server names."""

    def __init__(self, client_id: str) -> None:
        self._client_id = client_id

    async def get_client(
        self, ctx: StepContext, discovery: Discovery, scopes: Sequence[str], /
    ) -> RegisteredClient:
        issuer = discovery.authorization_server.issuer
        return RegisteredClient(issuer=issuer, client_id=self._client_id)


def stored_login(
    url: str, store: Store, keys: JsonObject, handler: AuthorizationHandler | None = None
) -> UserAuth:
    """Sends and refreshes the stored token. Without a handler it never opens a browser.

    `keys` are those of the server's `oauth` table.
    """
    check_address(url)
    client_id, issuer = keys.get("client_id"), keys.get("issuer")
    try:
        client = None
        if client_id and issuer:
            secret = keys.get("client_secret") or None
            client = RegisteredClient(issuer=issuer, client_id=client_id, client_secret=secret)
        settings = ServerSettings(
            client=client,
            issuer=issuer,
            scopes=keys.get("scopes"),
            redirect_uri=keys.get("redirect_uri"),
            allow_fixed_redirect_uri=bool(keys.get("redirect_uri")),
        )
        app = OAuthApp(
            "Dogudana",
            store=_Vault(store),
            authorization_handler=handler,
            client_metadata_url=keys.get("client_metadata_url"),
            server_settings={url: settings},
            steps=_PublicClient(client_id) if client_id and not issuer else None,
        )
    except ValueError as error:
        raise TransportError(BAD_TABLE(reason=str(error).rstrip(".")), sent=False) from None
    return app.auth(url, user_id="shelf")


async def log_in(
    name: str,
    url: str,
    store: Store,
    keys: JsonObject,
    open_url: Callable[[str], Awaitable[object]] | None = None,
    *,
    more_scopes: Sequence[str] = (),
) -> None:
    """Have the person at this machine's browser authorize us. `more_scopes` makes it a step-up."""
    lacking = {"error": "insufficient_scope", "scope": " ".join(more_scopes)}
    challenge = Challenge(server_url=url, params=lacking) if more_scopes else None

    async def in_browser(auth: UserAuth, _: Challenge | None) -> None:
        await authorize_in_browser(auth, challenge, open_url=open_url)

    try:
        auth = stored_login(url, store, keys, in_browser)
        if keys.get("client_secret") and not keys.get("issuer"):
            issuer = (await auth.discover()).authorization_server.issuer
            raise SetupError(CONFIRM_ISSUER(name=name, issuer=compact(issuer)))
        await auth.authorize()
    except PreRegistrationRequiredError:
        raise SetupError(NO_REGISTRATION(name=name)) from None
    except OAuthError as error:
        raise SetupError(FAILED(name=name, reason=str(error).rstrip("."))) from None
    except TransportError as error:
        raise SetupError(error.reason) from None


async def log_out(url: str, store: Store, keys: JsonObject) -> None:
    """Forget the tokens, and revoke them if their issuer allows."""
    try:
        await stored_login(url, store, keys).delete_tokens()
    except TransportError as error:
        raise SetupError(error.reason) from None
