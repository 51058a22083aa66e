"""From the names of models to a chain of them."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from dogudana.config.settings import ModelSettings
from dogudana.config.variables import expanded
from dogudana.models import Chain, Endpoint
from dogudana.models.endpoints import PROVIDERS
from dogudana.shelf import Shelf
from dogudana.text import Phrase, SetupError

ModelName: TypeAlias = str | Mapping[str, Any]
"""A `[models]` entry's name, `provider:model`, or the keys of such an entry."""

NO_MODEL = Phrase(
    "No model was named. Give --model PROVIDER:MODEL, or `models` in an [agents] entry. "
    "The providers are {providers}.",
    "モデルが指定されていません。--model PROVIDER:MODEL か、[agents] の項目の `models` を"
    "指定してください。プロバイダーは {providers} です。",
)
UNKNOWN_MODEL = Phrase(
    'The model "{name}" is neither an entry of [models] ({entries}) nor PROVIDER:MODEL '
    "with one of {providers}.",
    "モデル「{name}」は、[models] の項目（{entries}）でも、{providers} のいずれかを使った "
    "PROVIDER:MODEL でもありません。",
)
NO_ENTRIES = Phrase("there are none", "項目なし")


def chain_for(shelf: Shelf, names: Sequence[ModelName], *, persistent: bool = False) -> Chain:
    """With no names, the shelf's only model. Raises `SetupError` before any request."""
    entries = shelf.settings.models
    if not names and len(entries) != 1:
        raise SetupError(NO_MODEL(providers=", ".join(PROVIDERS)))
    endpoints = [_endpoint(name, entries) for name in names or entries]
    return Chain(
        endpoints, store=lambda: shelf.store, language=shelf.language, persistent=persistent
    )


def _endpoint(name: ModelName, entries: Mapping[str, ModelSettings]) -> Endpoint:
    if not isinstance(name, str):
        settings = ModelSettings.model_validate(name)
        # Not `provider:model`, under which a resumed run would lose the address.
        return Endpoint(f"{settings.model} ({settings.provider})", **settings.model_dump())
    if name in entries:
        return Endpoint(name, **expanded(entries[name].model_dump(), f"models.{name}"))
    provider, _, model = name.partition(":")
    if provider not in PROVIDERS or not model:
        known = ", ".join(entries) or NO_ENTRIES
        raise SetupError(UNKNOWN_MODEL(name=name, entries=known, providers=", ".join(PROVIDERS)))
    return Endpoint(name, provider, model)
