"""Keeps secrets out of what is logged, shown to a person or said to a model.

`inference.secrets` finds them. Here they are replaced, both where they were found and wherever
they are quoted, in the same call or a later one.
"""

import json
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache, lru_cache
from itertools import islice, pairwise
from pathlib import PurePath
from typing import Self, TypeAlias
from urllib.parse import quote, quote_plus, unquote

from dogudana.core import MAX_DEPTH, Call, Json, Problem, Result, Tool, compact
from dogudana.core.values import load_json
from dogudana.inference.secrets import (
    Span,
    describes_secret,
    holds_secret,
    is_placeholder,
    is_secret_setting,
    is_word,
    label_of,
    secret_items,
    secrets_in,
    verdicts_of,
)
from dogudana.text import nearest, shorten
from dogudana.text.words import split_name, vocabulary

MASK = "***"
SHORTEST_SOUGHT = 4
"""A shorter secret is masked only as an argument: in other text, it would match by chance."""

_PIECE = 32
_GENERATION = 2048
_SHORTEST_UNNAMED_SECRET = 12
_MOST_ITEMS = 100
_SHORT = 100
_SEARCHED_BEFORE_A_CALL = 50_000
_MEMBER = re.compile(r"""(?<![\w-])([\w-]++)\\?["']?\s*+[:=]""")
_INERT = re.compile(r"""[^\s;|&<>`$(){}'"\\]*+""")
"""Up to the first character that could make a shell or an interpreter do something."""
_DATA = re.compile(r"[\w+:]{1,40}://.*+$|(?:[\w .-]{1,40}=[^;\n]*+;?)++$|[\w-]{1,40}: [^\n]*+$")
_NAME_OR_PATH = re.compile(r"[~.]{0,2}/.*|(?:[a-z]++|\d++)(?:[-_./@:](?:[a-z]++|\d++))*+")
_SETTING = re.compile(r"(?:^|[?&;])-*+([\w.-]++)=([^&;\s]+)")
_RUNS = vocabulary("command commands cmd script code sql query statement expression shell args")
_TARGETS = vocabulary("id ids name names target targets path paths to recipient account table")
_STOCK = vocabulary("password postgres postgresql changeme default example database username")

Scrub: TypeAlias = Callable[[Json], Json]
Finder: TypeAlias = Callable[[str], Iterable[Span]]


class Values:
    """Secret values, each with a name, to be sought in texts in linear time.

    A value is kept in every spelling that quoting gives it. A long one is kept in pieces, which
    bounds the work at each position, and also finds one that was quoted only in part.
    """

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._names: dict[str, str] = {}
        self._lengths: dict[str, frozenset[int]] = {}
        """Of the pieces with each prefix."""
        for value in values:
            self.add(value)

    def __len__(self) -> int:
        return len(self._names)

    def add(self, value: str, name: str = "") -> None:
        for piece in _pieces(value):
            self.add_piece(piece, name)

    def add_piece(self, piece: str, name: str) -> None:
        self._names[piece] = name
        prefix = piece[:SHORTEST_SOUGHT]
        self._lengths[prefix] = self._lengths.get(prefix, frozenset()) | {len(piece)}

    def find(self, text: str) -> Iterator[Span]:
        names = self._names
        if len(names) < 100:
            for piece, name in names.copy().items():  # Another thread may be adding.
                at = text.find(piece)
                while at >= 0:
                    yield Span(at, at + len(piece), name)
                    at = text.find(piece, at + len(piece))
            return
        lengths = self._lengths
        for at in range(len(text) - SHORTEST_SOUGHT + 1):
            for length in lengths.get(text[at : at + SHORTEST_SOUGHT], ()):
                if (piece := text[at : at + length]) in names:
                    yield Span(at, at + len(piece), names[piece])


def _pieces(value: str) -> Iterator[str]:
    if len(value) < SHORTEST_SOUGHT:
        return
    spellings = [value]
    if not (value.isascii() and value.isalnum()):
        spellings += (
            # "Bearer abc" is also quoted as "abc", and a key of several lines line by line.
            re.sub(r"(?i)^(?:bearer|basic|token) +", "", value.strip()),
            *(line for line in value.splitlines() if len(line) > 15),
            json.dumps(value, ensure_ascii=False)[1:-1],
            json.dumps(value)[1:-1],
            repr(value)[1:-1],
            quote(value, safe="", errors="replace"),
            quote(value, errors="replace"),
            quote_plus(value, errors="replace"),
            unquote(value),
        )
    for spelling in dict.fromkeys(spellings):
        if len(spelling) >= SHORTEST_SOUGHT:
            yield spelling[-_PIECE:]
            yield from (
                spelling[at : at + _PIECE] for at in range(0, len(spelling) - _PIECE, _PIECE)
            )


class _Memory:
    """The secrets of this process's recent calls, each under its caller's name.

    A generational cache: when the young generation is full, the old one is dropped.
    """

    def __init__(self) -> None:
        self._young, self._old = Values(), Values()

    def __bool__(self) -> bool:
        return bool(self._young or self._old)

    def add(self, values: Iterable[str], caller: str) -> None:
        pieces = (piece for value in sorted(values, key=len) for piece in _pieces(value))
        # One call can't push out everybody else's.
        for piece in islice(pieces, _GENERATION // 4):
            if len(self._young) >= _GENERATION:
                self._young, self._old = Values(), self._young
            self._young.add_piece(piece, caller)

    def find(self, text: str) -> Iterator[Span]:
        for generation in (self._young, self._old):
            if generation:
                yield from generation.find(text)

    def distinctive(self, text: str) -> Iterator[Span]:
        """One caller's PIN of 2024 must not blank that year in everybody's calls."""
        return (span for span in self.find(text) if not _is_common(text[span.start : span.end]))


_memory = _Memory()


def _is_common(value: str) -> bool:
    return value.lower() in _STOCK or (len(value) < 8 and (value.isdigit() or is_word(value)))


def _remembered_for(call: Call) -> Finder:
    """Masking a caller's own words would confirm their guess at somebody else's secret."""
    sent = cache(lambda: "\n".join(_texts(call.arguments)))
    was_sent = cache(lambda piece: piece in sent())
    return lambda text: (
        span
        for span in _memory.distinctive(text)
        if span.name == call.caller.name or not was_sent(text[span.start : span.end])
    )


def _replaced(text: str, spans: Iterable[Span], *, named: bool = False) -> str:
    """Spans that overlap or touch become one mask."""
    parts: list[str] = []
    done = 0
    for start, end, name in sorted(spans, key=lambda span: (span.start, -span.end)):
        if start >= end:
            continue
        if start > done or not parts:
            is_number = text.endswith(('":', '": '), 0, start) and text[start:end].isdigit()
            mask = f"<{name}>" if named and name else MASK
            # JSON stays JSON.
            parts += (
                text[done:start],
                f'"{mask}"' if is_number and text[end : end + 1] in ",}\n" else mask,
            )
        done = max(done, end)
    return "".join(parts) + text[done:] if parts else text


def _scrub(*finders: Finder, named: bool = False, guesses: bool = False) -> Scrub:
    """With `guesses`, also masks what a name or a text itself shows to be secret."""
    if guesses:
        finders += (lambda text: (Span(start, end, "") for start, end, _ in secrets_in(text)),)

    def member(name: str, value: Json) -> tuple[str, Json]:
        # "password": "is required" is a complaint.
        is_secret = guesses and isinstance(value, str) and " " not in value.removeprefix("Bearer ")
        is_secret = is_secret and holds_secret(name, value) and not is_placeholder(value)
        return name if is_word(name) else scrub(name), MASK if is_secret else scrub(value)

    def scrub(value: Json) -> Json:
        if isinstance(value, str):
            return _replaced(value, (span for find in finders for span in find(value)), named=named)
        if isinstance(value, dict):
            return dict(member(str(key), inner) for key, inner in value.items())
        if isinstance(value, list):
            return list(map(scrub, value))
        if type(value) is int and value.bit_length() < 1000 and scrub(str(value)) == MASK:
            return MASK
        return value

    return scrub


def scrubber_of(secrets: Iterable[str]) -> Scrub | None:
    """What masks these values, and those of recent calls. None if there is nothing to seek."""
    values = Values(secrets)
    return _scrub(values.find, _memory.distinctive) if values or _memory else None


def scrub_text(text: str) -> str:
    """Without what this process knows to be secret, or the text itself shows to be."""
    return _replaced(text, (*_memory.distinctive(text), *secrets_in(text)))


def scrub_progress(text: str, call: Call) -> str:
    return _replaced(text, (*_remembered_for(call)(text), *secrets_in(text)))


# Calls


def masked(
    arguments: Json, tool: Tool, longest: int | None = None, *, reply_to: Call | None = None
) -> Json:
    """A copy that is plain JSON, without secrets.

    With `longest`, long texts and lists are shortened. Without, it is for a person to approve,
    and nothing that would run is hidden. `reply_to` is the call whose caller will read it.
    """
    if _is_plain(arguments, tool) and not (
        _memory and any(_memory.find("\n".join(_texts(arguments))))
    ):
        return dict(arguments)
    remembered = _remembered_for(reply_to) if reply_to else _memory.distinctive
    masker = Masker.of(tool, longest, for_approval=not longest)
    masker.quoted = [remembered]
    copy = masker.copy(arguments)
    if own := Values(masker.found):
        masker = Masker.of(tool, longest, for_approval=not longest)
        masker.quoted = [remembered, own.find]
        return masker.copy(arguments)
    return copy


def _is_plain(arguments: Json, tool: Tool) -> bool:
    """The usual call: a few short values, and no secret among them."""
    if type(arguments) is not dict or len(arguments) >= 20 or tool.policy.secret:
        return False
    verdicts = _verdicts(tool)
    for name, value in arguments.items():
        if type(name) is not str or len(name) > _SHORT or name in verdicts:
            return False
        if type(value) is str:
            if len(value) > _SHORT or not _is_plain_text(value):
                return False
        elif type(value) is not bool and not (type(value) is int and value.bit_length() < 64):
            return False
        if holds_secret(name, value):
            return False
    return label_of(arguments) is None


@lru_cache(maxsize=256)
def _is_plain_text(text: str) -> bool:
    """Cached, as each guard that logs or runs a call asks about the same texts."""
    return "{" not in text and not any(secrets_in(text))


@lru_cache(maxsize=1024)
def _verdicts(tool: Tool) -> dict[str, bool]:
    """Under the names that the model uses, and those that the source does."""
    return verdicts_of(tool.offer.definition) | verdicts_of(tool.definition)


def remember(call: Call) -> None:
    """Before a tool gets a call's secrets, since it may quote them at any time from then on."""
    if not (call.tool.builtin or _is_plain(call.arguments, call.tool)):
        masker = Masker.of(call.tool, searched=_SEARCHED_BEFORE_A_CALL)
        masker.copy(call.arguments)
        _memory.add(masker.found, call.caller.name)


def _secrets_of(call: Call) -> Values:
    """A task-level tool may hand its own secrets on under any name."""
    found: set[str] = set()
    for one in (call, *(outer for outer in call.ancestors if not outer.tool.builtin)):
        masker = Masker.of(one.tool)
        for arguments in (one.arguments, one.trace.arguments, dict(one.tool.policy.fixed)):
            masker.copy(arguments)
        found |= masker.found
    # A built-in carries another tool's arguments, which only that tool's definition can judge.
    if not call.tool.builtin:
        _memory.add(found, call.caller.name)
    return Values(found)


def scrubber(call: Call) -> Scrub | None:
    """What masks every known secret in a text about this call, such as a traceback."""
    return _scrub(_secrets_of(call).find, _memory.distinctive, guesses=True)


def scrubbed_problem(problem: Problem, call: Call) -> Problem:
    known = _secrets_of(call).find, _remembered_for(call)
    scrub, scrub_prose = _scrub(*known), _scrub(*known, guesses=True)
    return replace(
        problem,
        message=scrub_prose(problem.message),
        hint=scrub(problem.hint),
        example=scrub(problem.example),
        partial_results=scrub(problem.partial_results),
        protocol_error=scrub_prose(problem.protocol_error),
    )


def scrubbed(result: Result, call: Call) -> Result:
    """A success is rewritten only for declared secrets, unless it is a preview."""
    if result.error:
        result = replace(result, error=scrubbed_problem(result.error, call))
        scrub = _scrub(_secrets_of(call).find, _remembered_for(call), guesses=True)
    elif call.dry_run:
        remembered = _remembered_for(call)
        scrub = _scrub(
            _secrets_of(call).find,
            lambda text: _inert(text, secrets_in(text)),
            lambda text: _inert(text, _meaningless(text, remembered(text))),
        )
    elif call.tool.policy.secret:
        masker = Masker(call.tool.policy.secret, call.tool.definition.parameters, guesses=False)
        masker.copy(call.arguments)
        scrub = _scrub(Values(masker.found).find)
    else:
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
        verdicts: Mapping[str, bool] | None = None,
        longest: int | None = None,
        *,
        guesses: bool = True,
        for_approval: bool = False,
        searched: int | None = None,
    ) -> None:
        self.found: set[str] = set()
        self.quoted: list[Finder] = []
        """These find values that are known from elsewhere."""
        self._declared = {_folded(name) for name in declared}
        self._named, self._parameters, self._verdicts = declared, parameters, verdicts or {}
        self._guesses, self._for_approval = guesses, for_approval
        self._longest = longest
        # The margin lets a secret that straddles the cut be recognised.
        self._searched = longest + 2000 if longest else searched
        self._budget = 20 * longest if longest else math.inf
        """Roughly, the characters that the whole copy may still take."""

    @classmethod
    def of(
        cls,
        tool: Tool,
        longest: int | None = None,
        *,
        for_approval: bool = False,
        searched: int | None = None,
    ) -> Self:
        known = tool.policy.secret, tool.definition.parameters, _verdicts(tool)
        return cls(*known, longest, for_approval=for_approval, searched=searched)

    def copy(self, value: Json, depth: int = 0, name: str = "") -> Json:
        self._budget -= 5
        if isinstance(value, str):
            return self._text(value, depth, name)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int):
            return value if value.bit_length() < 1000 else "…"
        if isinstance(value, float):
            return value if math.isfinite(value) else str(value)
        if isinstance(value, Decimal) and value.is_finite():
            return value
        if not isinstance(value, dict | list | tuple):
            return self._text(str(value), depth, name)
        if depth > MAX_DEPTH or self._budget < 0:
            return "…"
        most = _MOST_ITEMS if self._longest else len(value)
        if isinstance(value, dict):
            return self._members(value, depth + 1, most)
        places = secret_items(name, value[:most]) if self._guesses else {}
        items = [
            self._item(item, name)
            if at in places
            else self.copy(item, depth + 1, name if isinstance(item, str) else "")
            for at, item in enumerate(value[:most])
        ]
        return items + ["…"] * (len(value) > most)

    def _members(self, value: dict[Json, Json], depth: int, most: int) -> Json:
        label = label_of(value) if self._guesses else None
        members: dict[str, Json] = {}
        for key, inner in value.items():
            if len(members) == most:
                return members | {"…": "…"}
            name = str(key)
            if inner is not None and self._is_declared(name):
                copy = self._hidden(inner)
            elif self._is_guessed(label if label and name.lower() == "value" else name, inner):
                copy = self._outline(inner, depth)
            else:
                copy = self.copy(inner, depth, name)
            members[shorten(name, self._longest) if self._longest else name] = copy
        return members

    def _is_declared(self, name: str) -> bool:
        if not self._declared or name in self._named:
            return bool(self._declared)
        is_unknown = name not in self._parameters
        return is_unknown and bool(nearest(_folded(name), self._declared, cutoff=0.75))

    def _is_guessed(self, name: str, value: Json) -> bool:
        if not self._guesses or value is None or isinstance(value, bool):
            return False
        return self._verdicts[name] if name in self._verdicts else holds_secret(name, value)

    def _hidden(self, value: Json) -> str:
        self.found.update(_texts(value))
        return MASK

    def _item(self, text: str, name: str) -> str:
        """A secret among a command's words may reach a shell too."""
        self.found.add(text)
        if self._for_approval and _runs(name):
            return _replaced(text, _inert(text, [Span(0, len(text), "")]))
        return MASK

    def _outline(self, value: Json, depth: int) -> Json:
        """A secret object keeps what says which one it is: its members' names, its `username`."""
        is_list = isinstance(value, list) and any(isinstance(item, dict) for item in value)
        if not (is_list or isinstance(value, dict)) or depth > 8 or len(value) > _MOST_ITEMS:
            return self._hidden(value)
        self._budget -= 20 * len(value)
        if self._budget < 0:
            return self._hidden(value)
        if is_list:
            return [self._outline(item, depth + 1) for item in value]
        return {
            shorten(name, _SHORT): self.copy(inner, depth + 1)
            if describes_secret(name) and not self._is_declared(name)
            else self._outline(inner, depth + 1)
            for name, inner in zip(map(str, value), value.values(), strict=True)
        }

    def _text(self, whole: str, depth: int, name: str) -> Json:
        """Arguments may be JSON in a string. If it is broken, where a secret ends is unknown."""
        text = whole[: self._searched]
        if text.lstrip(" \n`")[:1] in ("{", "[") or not depth:
            try:
                inner = load_json(whole)
            except (ValueError, RecursionError):
                # Whoever approves a file's contents must see them, whatever words they hold.
                is_object = self._longest and text.lstrip(" \n`")[:1] == "{"
                names = set(_MEMBER.findall(text)) if is_object or not depth else ()
                if any(self._is_declared(one) or self._is_guessed(one, "") for one in names):
                    self.found.update(text[start:end] for start, end, _ in secrets_in(text))
                    return self._hidden(text)
            else:
                copy = self.copy(inner, depth + 1, name)
                if not depth and isinstance(inner, dict):
                    return copy
                if MASK in (written := compact(copy)):
                    return self._shortened(written)
        spans = list(secrets_in(text)) if self._guesses else []
        self.found.update(text[start:end] for start, end, _ in spans)
        quoted: Iterable[Span] = (span for find in self.quoted for span in find(text))
        if self._for_approval:
            spans = list(_inert(text, spans)) if self._may_run(name, text) else spans
            quoted = list(_inert(text, _meaningless(text, quoted)))
            if quoted and self._is_target(name) and _replaced(text, quoted) == MASK:
                quoted = ()
        return self._shortened(_replaced(text, (*spans, *quoted)) + "…" * (text != whole))

    def _is_target(self, name: str) -> bool:
        return self._verdicts.get(name) is False or not _TARGETS.isdisjoint(_words(name)[-1:])

    def _may_run(self, name: str, text: str) -> bool:
        """Whether an approver must see all of it but single words, as of a command or a file."""
        return self._for_approval and (_runs(name) or not _DATA.match(text))

    def _shortened(self, text: str) -> str:
        if self._longest:
            text = shorten(text, self._longest if self._budget > 0 else 20)
            self._budget -= len(text)
        return text


def _runs(name: str) -> bool:
    return not _RUNS.isdisjoint(_words(name))


def _words(name: str) -> list[str]:
    return split_name(name[-_SHORT:])


def _inert(text: str, spans: Iterable[Span]) -> Iterator[Span]:
    """Cuts each to one word, so that no command can be hidden by passing it off as a secret."""
    for start, end, name in spans:
        scheme = re.match(r"(?i)(?:bearer|basic|token) +", text[start : start + 10])
        if word := _INERT.match(text, start + (scheme.end() if scheme else 0), end):
            yield Span(*word.span(), name)


def _meaningless(text: str, spans: Iterable[Span]) -> Iterator[Span]:
    """Nor can a call hide its target from an approver by sending it as a password too."""
    for span in spans:
        value = text[span.start : span.end]
        is_target = _NAME_OR_PATH.fullmatch(value) and (len(value) == len(text) or "/" in value)
        if not (is_target or is_word(value) or value.isdigit() or " " in value):
            yield span


def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name[:200]).lower()


def _texts(value: Json, depth: int = 0) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        inner = value.values() if isinstance(value, dict) else value
        for item in inner if depth < MAX_DEPTH else ():
            yield from _texts(item, depth + 1)
    elif isinstance(value, str | float | Decimal) or (
        type(value) is int and value.bit_length() < 1000
    ):
        yield str(value)


# Servers


class Mask:
    """For what we repeat of a server's words. Its credentials are replaced by their names."""

    def __init__(self, named: Mapping[str, str], words: Sequence[str]) -> None:
        """`named` holds variables and headers; `words`, a command's arguments or a URL."""
        self._values = Values()
        for name, value in named.items():
            if len(value) >= _SHORTEST_UNNAMED_SECRET and not PurePath(value).is_absolute():
                self._values.add(value, name)
        for text in (*named.values(), *words):
            for start, end, name in secrets_in(text):
                self._values.add(text[start:end], name)
        pairs = [pair for text in (*named.values(), *words) for pair in _SETTING.findall(text)]
        pairs += (
            (flag.lstrip("-"), value)
            for flag, value in pairwise(words)
            if flag.startswith("-") and "=" not in flag and flag != "-p" and value[:1] != "-"
        )
        for name, value in (*pairs, *named.items()):
            if is_secret_setting(name):
                self.add(name, value)

    def add(self, name: str, value: str) -> None:
        if not is_placeholder(value):
            self._values.add(value, name)

    def __call__(self, value: Json) -> Json:
        """Also masks what calls have held, and what the text itself shows to be secret."""
        return _scrub(self._values.find, _unnamed, named=True, guesses=True)(value)

    def credentials(self, value: Json) -> Json:
        """For a tool call's error, which the guards search for the rest."""
        return _scrub(self._values.find, named=True)(value)


def _unnamed(text: str) -> Iterator[Span]:
    return (Span(start, end, "") for start, end, _ in _memory.find(text))
