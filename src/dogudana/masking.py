"""Keeps secrets out of what is logged, shown to a person or said to a model.

A parameter is secret if the shelf says so, or if its name does, as `password` and `api_key` do.
"""

import json
import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from pathlib import PurePath
from typing import Self
from urllib.parse import quote, unquote

from dogudana.core import MAX_DEPTH, Call, Json, Problem, Result, Tool, compact
from dogudana.text import nearest, shorten

MASK = "***"
SHORTEST_SOUGHT = 4
"""A shorter secret is masked only as an argument: in other text, it would match by chance."""

_SECRET_NAME = re.compile(
    r"(?:passw(?:or)?d|passphrase|passcode|^pwd|secret|credentials?|authorization|cookies?"
    r"|(?:api|access|private|secret|signing|license)key|パスワード|暗証番号"
    r"|(?<!page)(?<!next)(?<!sync)(?<!continuation)(?<!pagination)(?<!max)token)$"
)
_MEMBER = re.compile(r"""([\w-]{1,60})\\?["']?\s*[:=]""")
_URL_PASSWORD = re.compile(r"(://[^/\s:@]{0,200}:)[^/\s@]{1,200}@")
# In a wallet's tool, `token` is a currency, which whoever approves must see.
_TICKER = re.compile(r"[A-Z]{2,6}")
_MOST_ITEMS = 100
_SHORT = 100


def masked(arguments: Json, tool: Tool, longest: int | None = None) -> Json:
    """A copy that is plain JSON. With `longest`, long texts and lists are shortened."""
    if type(arguments) is dict and not tool.policy.secret and _is_plain(arguments):
        return dict(arguments)
    return Masker.of(tool, longest).copy(arguments)


def _is_plain(arguments: dict[object, object]) -> bool:
    """The usual call: a few short values, and nothing to mask."""
    for name, value in arguments.items():
        if type(name) is not str or len(name) > _SHORT or _sounds_secret(name):
            return False
        if type(value) is str:
            if len(value) > _SHORT or "{" in value or "://" in value:
                return False
        elif type(value) is not bool and not (type(value) is int and value.bit_length() < 64):
            return False
    return len(arguments) < 20


def scrubber(call: Call) -> Callable[[Json], Json] | None:
    """What masks this call's secrets wherever they are quoted. None if it has none."""
    masker = Masker.of(call.tool)
    for arguments in (call.arguments, call.trace.arguments, call.tool.policy.fixed):
        masker.copy(arguments)
    return scrubber_of(masker.found)


def scrubbed_problem(problem: Problem, call: Call) -> Problem:
    scrub = scrubber(call)
    if scrub is None:
        return problem
    return replace(
        problem,
        message=scrub(problem.message),
        hint=scrub(problem.hint),
        example=scrub(problem.example),
        partial_results=scrub(problem.partial_results),
        protocol_error=scrub(problem.protocol_error),
    )


def scrubbed(result: Result, call: Call) -> Result:
    """A success is rewritten only for declared secrets, unless it is a preview."""
    if result.error:
        result = replace(result, error=scrubbed_problem(result.error, call))
    if result.error or call.dry_run:
        scrub = scrubber(call)
    elif call.tool.policy.secret:
        masker = Masker.of(call.tool, by_name=False)
        masker.copy(call.arguments)
        scrub = scrubber_of(masker.found)
    else:
        return result
    if scrub is None:
        return result
    content = tuple(
        block | {key: scrub(block[key]) for key in ("text", "resource", "uri") if key in block}
        for block in result.content
    )
    return replace(
        result, content=content, structured=scrub(result.structured), extra=scrub(result.extra)
    )


class Masker:
    """Copies arguments without their secrets, which it gathers in `found`."""

    def __init__(
        self,
        declared: Collection[str],
        parameters: Collection[str] = (),
        longest: int | None = None,
        *,
        by_name: bool = True,
    ) -> None:
        self._by_name = by_name
        self.found: set[str] = set()
        self._declared, self._parameters = declared, parameters
        self._longest = longest
        self._budget = 20 * longest if longest else math.inf
        """Roughly, the characters that the whole copy may still take."""

    @classmethod
    def of(cls, tool: Tool, longest: int | None = None, *, by_name: bool = True) -> Self:
        return cls(tool.policy.secret, tool.definition.parameters, longest, by_name=by_name)

    def copy(self, value: Json, depth: int = 0) -> Json:
        self._budget -= 5
        if isinstance(value, str):
            return self._text(value, depth)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int):
            return value if value.bit_length() < 1000 else "…"
        if isinstance(value, float):
            return value if math.isfinite(value) else str(value)
        if not isinstance(value, dict | list | tuple):
            return self._text(str(value), depth)
        if depth > MAX_DEPTH or self._budget < 0:
            return "…"
        most = _MOST_ITEMS if self._longest else len(value)
        if not isinstance(value, dict):
            items = [self.copy(item, depth + 1) for item in value[:most]]
            return items + ["…"] * (len(value) > most)
        members: dict[str, Json] = {}
        for key, inner in value.items():
            if len(members) == most:
                return members | {"…": "…"}
            name = shorten(str(key), self._longest) if self._longest else str(key)
            members[name] = self._member(name, inner, depth + 1)
        return members

    def _member(self, name: str, value: Json, depth: int) -> Json:
        if value is None or not self._is_secret(name, value):
            return self.copy(value, depth)
        self.found.update(_texts(value))
        return MASK

    def _is_secret(self, name: str, value: Json) -> bool:
        if secret := self._declared:
            is_misspelt = name not in self._parameters and nearest(
                _folded(name), map(_folded, secret), cutoff=0.75
            )
            if name in secret or is_misspelt:
                return True
        if not self._by_name or isinstance(value, bool) or not _sounds_secret(name[-_SHORT:]):
            return False
        return not (name.lower().endswith("token") and _TICKER.fullmatch(str(value)))

    def _text(self, text: str, depth: int) -> Json:
        """Arguments may be JSON in a string. If it is broken, where a secret ends is unknown."""
        if text.lstrip(" \n`")[:1] == "{" or not depth:
            try:
                inner = json.loads(text)
            except (ValueError, RecursionError):
                # Whoever approves a file's contents must see them, whatever words they hold.
                names = set(_MEMBER.findall(text)) if self._longest or not depth else ()
                if any(self._is_secret(name, "") for name in names):
                    self.found.add(text)
                    return MASK
            else:
                before = len(self.found)
                copy = self.copy(inner, depth + 1)
                if not depth and isinstance(inner, dict):
                    return copy
                if len(self.found) > before or MASK in compact(copy):
                    text = compact(copy)
        if "://" in text:
            text = _URL_PASSWORD.sub(rf"\1{MASK}@", text)
        if self._longest:
            text = shorten(text, self._longest if self._budget > 0 else 20)
            self._budget -= len(text)
        return text


def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name[:200]).lower()


@lru_cache(maxsize=4096)
def _sounds_secret(name: str) -> bool:
    return _SECRET_NAME.search(_folded(name)) is not None


def _texts(value: Json, depth: int = 0) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in (value.values() if isinstance(value, dict) else value) if depth < 8 else ():
            yield from _texts(inner, depth + 1)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield str(value)


def scrubber_of(secrets: set[str]) -> Callable[[Json], Json] | None:
    spellings = {
        spelling
        for secret in secrets
        if len(secret) >= SHORTEST_SOUGHT
        for spelling in (
            secret,
            compact(secret)[1:-1],
            json.dumps(secret)[1:-1],
            repr(secret)[1:-1],
            quote(secret, safe="", errors="replace"),
        )
    }
    longest_first = sorted(spellings, key=len, reverse=True)

    def scrub(value: Json) -> Json:
        if isinstance(value, str):
            for spelling in longest_first:
                if spelling.isdigit():  # JSON stays JSON.
                    value = re.sub(rf'(?<=":) ?{spelling}(?=\s*[,}}])', f'"{MASK}"', value)
                value = value.replace(spelling, MASK)
        elif type(value) is int and str(value) in spellings:
            return MASK
        elif isinstance(value, dict):
            return {key: scrub(inner) for key, inner in value.items()}
        elif isinstance(value, list):
            return list(map(scrub, value))
        return value

    return scrub if spellings else None


_SETTING_NAME = re.compile(
    r"key|token(?!s|izer)|secret|pass|auth(?!or(?!iz))|credential|cookie|signature", re.IGNORECASE
)
_LOGIN = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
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
            if flag.startswith("-") and "=" not in flag and _SETTING_NAME.search(flag)
        }
        inner = [pair for text in (*named.values(), *words) for pair in _inner_values(text)]
        names = {
            form: name
            for name, value in (*inner, *flags.items(), *named.items())
            for form in _secret_forms(name, value)
            if len(form) >= _SHORTEST_SECRET
        }
        self._longest_first = sorted(names.items(), key=lambda pair: -len(pair[0]))

    def __call__(self, value: Json) -> Json:
        return self.credentials(value)

    def credentials(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {key: self.credentials(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(self.credentials, value))
        for secret, name in self._longest_first if isinstance(value, str) else ():
            value = value.replace(secret, f"<{name}>")
        return value


def _inner_values(text: str) -> Iterator[tuple[str, str]]:
    yield from (("password", found) for found in _LOGIN.findall(text))
    yield from (pair for pair in _ASSIGNMENT.findall(text) if _SETTING_NAME.search(pair[0]))


def _secret_forms(name: str, value: str) -> list[str]:
    if _SETTING_NAME.search(name) and value.lower() not in ("true", "false", "none"):
        # "Bearer abc" is also quoted as "abc", and a key of several lines line by line.
        return [value, unquote(value), *value.splitlines(), *value.split()[-1:]]
    is_long = len(value) >= _SHORTEST_UNNAMED_SECRET
    return [value] if is_long and not PurePath(value).is_absolute() else []
