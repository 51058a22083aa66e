"""OAuth towards a server. The SDK runs the flows; the tokens live in our store."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from mcp.client.oauth import (
    AuthorizationHandler,
    OAuthApp,
    OAuthError,
    PreRegistrationRequiredError,
    StoreKey,
    UserAuth,
    authorize_in_browser,
)

from dogudana.mcp.client.errors import TransportError
from dogudana.mcp.client.http import check_address
from dogudana.store import tables
from dogudana.text import Phrase, SetupError

if TYPE_CHECKING:
    from dogudana.store.database import Store

FAILED = Phrase(
    "The login to {name} failed: {reason}. Check its `url`, and try again.",
    "{name} へのログインに失敗しました: {reason}。`url` を確認して、やり直してください。",
)
NO_REGISTRATION = Phrase(
    "{name} takes only OAuth clients that were registered in advance. Get a token from its "
    'provider, and send it with `headers = {{ Authorization = "Bearer ${{TOKEN}}" }}`.',
    "{name} は事前登録済みの OAuth クライアントしか受け付けません。提供元でトークンを取得し、"
    '`headers = {{ Authorization = "Bearer ${{TOKEN}}" }}` で送ってください。',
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


def stored_login(url: str, store: Store, handler: AuthorizationHandler | None = None) -> UserAuth:
    """Sends and refreshes the stored token. Without a handler it never opens a browser."""
    check_address(url)
    app = OAuthApp("Dogudana", store=_Vault(store), authorization_handler=handler)
    return app.auth(url, user_id="shelf")


async def log_in(
    name: str, url: str, store: Store, open_url: Callable[[str], Awaitable[object]] | None = None
) -> None:
    """Have the person at this machine's browser authorize us."""
    try:
        await stored_login(url, store, partial(authorize_in_browser, open_url=open_url)).authorize()
    except PreRegistrationRequiredError:
        raise SetupError(NO_REGISTRATION(name=name)) from None
    except OAuthError as error:
        raise SetupError(FAILED(name=name, reason=str(error).rstrip("."))) from None
    except TransportError as error:
        raise SetupError(error.reason) from None


async def log_out(url: str, store: Store) -> None:
    """Forget the tokens, and revoke them if their issuer allows."""
    await stored_login(url, store).delete_tokens()
