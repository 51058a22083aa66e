"""JWTs from a team's identity provider."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import jwt

from dogudana.config.settings import JwtSettings
from dogudana.core import Json, JsonObject
from dogudana.text import Message, Phrase, SetupError

CLOCK_SKEW_SECONDS = 30
FETCH_SECONDS = 5
"""How long a fetch of the keys may take, and how long none follows one that failed."""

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


class Jwts:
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
