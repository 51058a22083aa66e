"""`${NAME}` and `${NAME:-default}` in the shelf file."""

import os
import re

from dogudana.core import Json
from dogudana.text import Phrase, SetupError

UNSET = Phrase(
    "{place}: the environment variable {name} is not set. Set it, or write ${{{name}:-default}}.",
    "{place}: 環境変数 {name} が設定されていません。設定するか、${{{name}:-既定値}} と"
    "書いてください。",
)

_VARIABLE = re.compile(r"\$\{(?P<name>\w+)(?::-(?P<default>[^{}]*))?\}")


def expanded(value: Json, place: str) -> Json:
    """A copy with the variables in every string replaced. `place` is named if one is unset."""
    if isinstance(value, dict):
        return {key: expanded(inner, f"{place}.{key}") for key, inner in value.items()}
    if isinstance(value, list):
        return [expanded(inner, place) for inner in value]
    if not isinstance(value, str):
        return value

    def replace(match: re.Match[str]) -> str:
        name, default = match["name"], match["default"]
        if default is None and name not in os.environ:
            raise SetupError(UNSET(place=place, name=name))
        return os.environ.get(name) or default or ""

    return _VARIABLE.sub(replace, value)


def variable_name(words: str) -> str:
    return re.sub(r"^(?=\d|$)", "VAR_", re.sub(r"[^A-Z0-9]+", "_", words.upper()).strip("_"))
