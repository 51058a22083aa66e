"""Where each model is and how we sign in to it, from its settings and the environment."""

import os
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from dogudana.core import digest
from dogudana.providers import images
from dogudana.text import Phrase, SetupError

NO_KEY = Phrase(
    "The model {name} has no key. Set {variable}, or give `api_key` in its [models] entry.",
    "モデル {name} のキーがありません。{variable} を設定するか、"
    "[models] の項目に `api_key` を指定してください。",
)
BAD_KEY = Phrase(
    "The key of the model {name} holds a space or a character that no key has. Copy it again.",
    "モデル {name} のキーに、空白またはキーには使われない文字があります。コピーし直してください。",
)
NO_VERTEX_LOGIN = Phrase(
    "The model {name} has no Google Cloud credentials. Set GOOGLE_CLOUD_PROJECT and run "
    "`gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS, "
    "or GOOGLE_API_KEY for express mode.",
    "モデル {name} の Google Cloud 認証情報がありません。GOOGLE_CLOUD_PROJECT を設定して "
    "`gcloud auth application-default login` を実行するか、GOOGLE_APPLICATION_CREDENTIALS、"
    "またはエクスプレスモード用の GOOGLE_API_KEY を設定してください。",
)
NO_ADDRESS = Phrase(
    "The model {name} needs an address, such as http://127.0.0.1:8080/v1. "
    "Give `base_url` in its [models] entry, or set {variable}.",
    "モデル {name} には http://127.0.0.1:8080/v1 のようなアドレスが必要です。"
    "[models] の項目に `base_url` を指定するか、{variable} を設定してください。",
)


@dataclass(frozen=True, slots=True)
class Provider:
    dialect: str
    """The export target whose limits its tools must keep."""
    key_variables: tuple[str, ...]
    url_variable: str
    images: images.ImageLimits


PROVIDERS = {
    "gemini": Provider(
        "gemini-json", ("GEMINI_API_KEY", "GOOGLE_API_KEY"), "GOOGLE_GEMINI_BASE_URL", images.GEMINI
    ),
    "vertex": Provider("gemini-json", ("GOOGLE_API_KEY",), "GOOGLE_VERTEX_BASE_URL", images.GEMINI),
    "anthropic": Provider(
        "anthropic",
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        "ANTHROPIC_BASE_URL",
        images.ANTHROPIC,
    ),
    "openai": Provider("openai-responses", ("OPENAI_API_KEY",), "OPENAI_BASE_URL", images.OPENAI),
    # A local model that can't see would refuse the whole request.
    "openai-compatible": Provider(
        "openai", ("OPENAI_API_KEY",), "OPENAI_BASE_URL", images.NO_IMAGES
    ),
}


@dataclass(frozen=True, slots=True)
class Endpoint:
    """A name, and the keys of a `[models]` entry."""

    name: str
    provider: str
    model: str
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    project: str | None = None
    location: str | None = None
    temperature: float | None = None
    max_output_tokens: int | None = None
    timeout: float | None = None

    @property
    def account(self) -> str:
        """Identifies whose quota a request spends, and gives away no key."""
        return digest([self.provider, self.model, self.base_url, self.api_key, self.project])

    @property
    def has_bearer_token(self) -> bool:
        """Gateways to Claude take a token, which travels in another header than a key."""
        return self.provider == "anthropic" and self.api_key == _variable("ANTHROPIC_AUTH_TOKEN")

    def completed(self) -> "Endpoint":
        """With what the environment adds. Raises `SetupError` if that is not enough."""
        provider = PROVIDERS[self.provider]
        base_url = self.base_url or _variable(provider.url_variable)
        project = self.project or _variable("GOOGLE_CLOUD_PROJECT")
        key = (self.api_key or "").strip() or _variable(*provider.key_variables)
        if self.provider == "openai-compatible":
            if self.base_url and not self.api_key:
                # OPENAI_API_KEY is meant for OPENAI_BASE_URL or OpenAI, not for this server.
                key = None
        elif self.provider == "vertex":
            has_login = _variable("GOOGLE_APPLICATION_CREDENTIALS") or (
                project and not (key and base_url)
            )
            if has_login and not self.api_key:
                key = None
            elif not key:
                raise SetupError(NO_VERTEX_LOGIN(name=self.name))
        elif not key:
            raise SetupError(NO_KEY(name=self.name, variable=provider.key_variables[0]))
        if key and not all("!" <= character <= "~" for character in key):
            raise SetupError(BAD_KEY(name=self.name))
        if (base_url or self.provider == "openai-compatible") and not _is_address(base_url):
            raise SetupError(NO_ADDRESS(name=self.name, variable=provider.url_variable))
        # The newest Gemini models are served in no single region.
        location = self.location or _variable("GOOGLE_CLOUD_LOCATION") or "global"
        return replace(self, base_url=base_url, api_key=key, project=project, location=location)


def _variable(*names: str) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), None)


def _is_address(url: str | None) -> bool:
    try:
        parts = urlsplit(url or "")
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
