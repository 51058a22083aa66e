"""Keeps the credentials that a server was given out of what we repeat of its words."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import PurePath
from urllib.parse import unquote

_SECRET_NAME = re.compile(
    r"key|token(?!s|izer)|secret|pass|auth(?!or(?!iz))|credential|cookie|signature", re.IGNORECASE
)
_URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
_ASSIGNMENT = re.compile(r"(?:^|[?&;])-*([\w.-]+)=([^&;\s]+)")
_SHORTEST_SECRET = 4
_SHORTEST_UNNAMED_SECRET = 12


class Mask:
    """Replaces each value that may be a secret with its name, which says as much to its owner."""

    def __init__(self, named: Mapping[str, str], words: Sequence[str]) -> None:
        """`named` holds variables and headers; `words`, a command's arguments or a URL."""
        flags = {
            flag.lstrip("-"): value
            for flag, value in pairwise(words)
            if flag.startswith("-") and "=" not in flag and _SECRET_NAME.search(flag)
        }
        inner = [pair for text in (*named.values(), *words) for pair in _inner_values(text)]
        names = {
            form: name
            for name, value in (*inner, *flags.items(), *named.items())
            for form in _secret_forms(name, value)
            if len(form) >= _SHORTEST_SECRET
        }
        self._longest_first = sorted(names.items(), key=lambda pair: -len(pair[0]))

    def __call__(self, text: str) -> str:
        for value, name in self._longest_first:
            text = text.replace(value, f"<{name}>")
        return text


def _inner_values(text: str) -> Iterator[tuple[str, str]]:
    yield from (("password", found) for found in _URL_PASSWORD.findall(text))
    yield from (pair for pair in _ASSIGNMENT.findall(text) if _SECRET_NAME.search(pair[0]))


def _secret_forms(name: str, value: str) -> list[str]:
    if _SECRET_NAME.search(name) and value.lower() not in ("true", "false", "none"):
        # "Bearer abc" is also quoted as "abc", and a key of several lines line by line.
        return [value, unquote(value), *value.splitlines(), *value.split()[-1:]]
    is_long = len(value) >= _SHORTEST_UNNAMED_SECRET
    return [value] if is_long and not PurePath(value).is_absolute() else []
