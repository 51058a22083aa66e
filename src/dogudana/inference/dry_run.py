"""Which arguments ask for a dry run."""

import re
import unicodedata

from dogudana.core import Json

_NAME = re.compile("(?:is)?dryrun(?:mode|only)?|ドライラン")
_SEPARATORS = re.compile(r"[\W_]+")


def means_dry_run(name: str) -> bool:
    """In any case or width, and with any separators."""
    return bool(_NAME.fullmatch(_SEPARATORS.sub("", unicodedata.normalize("NFKC", name).lower())))


def is_off(value: Json) -> bool:
    """Only a plain no lets a write go ahead."""
    word = value.strip().lower() if isinstance(value, str) else value
    return word in (None, False, "false", "no", "off", "0")


def is_on(value: Json) -> bool:
    """Only a plain yes goes without a key, since a tool may take "maybe" for a no and write."""
    return value is True or value == "true"
