"""Bearer authentication over HTTP: our own tokens, and JWTs from an identity provider."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor

import jwt

from dogudana.config.settings import JwtSettings
from dogudana.core import Caller, Json, JsonObject
from dogudana.shelf import Shelf
from dogudana.store import tokens
from dogudana.store.database import StoreError
from dogudana.text import Message, Phrase, SetupError

RECHECK_SECONDS = 1
"""How soon an open server notices that the shelf's first token was created."""
COMPLAIN_SECONDS = 10
"""How often an outage, which fails every request, is reported."""
CLOCK_SKEW_SECONDS = 30
FETCH_SECONDS = 5
"""How long a fetch of the keys may take, and how long none follows one that failed."""

NEEDS_AUTH = Phrase(
    "{url} can be reached from other machines, so it needs authentication. Create a token with "
    "`dogudana tokens create NAME`, or add [http.jwt] to the shelf file.",
    "{url} は他のマシンから到達できるため、認証が必要です。`dogudana tokens create NAME` で"
    "トークンを作成するか、シェルフファイルに [http.jwt] を追加してください。",
)
NO_TOKEN = Phrase("Send a bearer token.", "Bearer トークンを送ってください。")
BAD_TOKEN = Phrase(
    "The token is unknown, expired or revoked, or is not meant for this server.",
    "トークンが不明、期限切れ、失効済み、またはこのサーバー向けではありません。",
)
NO_ROLE = Phrase(
    "The token names no role that is served here.",
    "トークンには、ここで提供されているロールがありません。",
)
CANNOT_CHECK = Phrase(
    "Tokens can't be checked just now. Try again shortly.",
    "現在トークンを確認できません。少し待ってからやり直してください。",
)
BAD_JWKS_URL = Phrase(
    "http.jwt.jwks_url must be an https:// or http:// URL.",
    "http.jwt.jwks_url は https:// か http:// の URL にしてください。",
)
NO_KEYS = Phrase(
    "The keys at http.jwt.jwks_url can't be fetched: {reason}",
    "http.jwt.jwks_url の鍵を取得できません: {reason}",
)

# None that uses a shared secret: a published key must not be able to sign.
_ALGORITHMS = {
    "RSA": ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"],
    "EC": ["ES256", "ES384", "ES512"],
    "OKP": ["EdDSA"],
}

logger = logging.getLogger("dogudana")


class RefusedError(Exception):
    def __init__(self, status: int, error: str, why: Phrase) -> None:
        super().__init__(error)
        self.status = status
        self.error = error
        """As OAuth names it."""
        self.why = why


class Authenticator:
    """With `role`, that is the only role served, and the role of tokens that name none."""

    def __init__(self, shelf: Shelf, role: str | None) -> None:
        self._shelf = shelf
        self._role = role
        self._jwts = shelf.settings.http.jwt and JwtVerifier(shelf.settings.http.jwt)
        self.is_open = not (self._jwts or self._has_tokens())
        self._checked_at = time.monotonic()
        self._quiet_until = 0.0

    async def identify(self, authorization: str) -> Caller | None:
        """None on a server that needs no token. Raises `RefusedError`."""
        scheme, _, secret = authorization.partition(" ")
        secret = secret.strip() if scheme.lower() == "bearer" else ""
        try:
            if self.is_open and await self._stays_open(bool(secret)):
                return None
            if not secret:
                raise RefusedError(401, "unauthorized", NO_TOKEN)
            return await self._holder_of(secret)
        except SetupError as error:
            if time.monotonic() > self._quiet_until:
                self._quiet_until = time.monotonic() + COMPLAIN_SECONDS
                logger.warning(error.message.say(self._shelf.language))
            raise RefusedError(503, "temporarily_unavailable", CANNOT_CHECK) from None

    def _has_tokens(self) -> bool:
        """Revoked ones count, or revoking the last would throw the server open."""
        return any(not token.console for token in tokens.find(self._shelf.store, self._shelf.name))

    async def _stays_open(self, was_sent_a_token: bool) -> bool:
        if was_sent_a_token or time.monotonic() > self._checked_at + RECHECK_SECONDS:
            self._checked_at = time.monotonic()
            try:
                if await asyncio.to_thread(self._has_tokens):
                    self.is_open = False
            except StoreError:
                if was_sent_a_token:
                    raise
        return self.is_open

    async def _holder_of(self, secret: str) -> Caller:
        if secret.startswith(tokens.PREFIX):
            shelf = self._shelf
            if token := await asyncio.to_thread(tokens.verify, shelf.store, shelf.name, secret):
                role = self._role if token.role is None else self._served([token.role])
                return Caller(token.name, role, token.claims)
        elif self._jwts and (claims := await self._jwts.verify(secret)):
            # On a shelf with roles, a JWT that names none is refused rather than given everything.
            has_roles = bool(self._shelf.settings.roles)
            role = self._served(self._jwts.roles(claims)) if has_roles else None
            return Caller(claims["sub"], role, claims)
        raise RefusedError(401, "invalid_token", BAD_TOKEN)

    def _served(self, claimed: list[Json]) -> str:
        """Of several, the first in the shelf file."""
        for role in [self._role] if self._role else self._shelf.settings.roles:
            if role in claimed:
                return role
        raise RefusedError(403, "insufficient_scope", NO_ROLE)


class JwtVerifier:
    def __init__(self, settings: JwtSettings) -> None:
        self._settings = settings
        try:
            self._keys = jwt.PyJWKClient(settings.jwks_url, timeout=FETCH_SECONDS)
        except jwt.PyJWKClientError:
            raise SetupError(BAD_JWKS_URL()) from None
        # A provider that hangs must not use up the threads that the store's work runs on.
        self._thread = ThreadPoolExecutor(1, "dogudana-jwt")
        self._failure: tuple[float, Message] | None = None

    async def verify(self, token: str) -> JsonObject | None:
        """Its claims, if it is good. Raises `SetupError` if the keys can't be had."""
        return await asyncio.wrap_future(self._thread.submit(self._claims, token))

    def _key(self, key_id: str | None) -> jwt.PyJWK | None:
        if self._failure and time.monotonic() < self._failure[0] + FETCH_SECONDS:
            raise SetupError(self._failure[1])
        known = []
        try:
            known = self._keys.get_signing_keys()
            return self._keys.get_signing_key(key_id) if key_id else known[0]
        except (jwt.PyJWTError, OSError, ValueError) as error:
            if known:
                return None
            self._failure = time.monotonic(), NO_KEYS(reason=error)
            raise SetupError(self._failure[1]) from None

    def _claims(self, token: str) -> JsonObject | None:
        try:
            if not (key := self._key(jwt.get_unverified_header(token).get("kid"))):
                return None
            claims: JsonObject = jwt.decode(
                token,
                key.key,
                algorithms=_ALGORITHMS.get(key.key_type or "", []),
                issuer=self._settings.issuer,
                audience=self._settings.audience,
                leeway=CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "sub"]},
            )
        except jwt.PyJWTError:
            return None
        return claims if claims["sub"] else None

    def roles(self, claims: JsonObject) -> list[Json]:
        """The claim's name may be a URL, dots and all, or a path such as `realm_access.roles`."""
        name = self._settings.role_claim
        value: Json = claims
        for step in [name] if name in claims else name.split("."):
            value = value.get(step) if isinstance(value, dict) else None
        return value if isinstance(value, list) else [value]
