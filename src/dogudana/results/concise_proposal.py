"""The `concise` fields that a real result suggests.

A record keeps what identifies it and what tells it from the next. Something that it refers to,
such as its author, keeps an id, a name, amounts and a state. Whatever a tool takes as an argument
stays.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dogudana.core import Definition, Json, Result
from dogudana.results.concise import keep
from dogudana.results.content import is_envelope, json_in, quotes_text, write_json
from dogudana.text import count_tokens
from dogudana.text.words import split_name, vocabulary

_Path = tuple[str, ...]
_Words = tuple[str, ...]

_SAMPLED_ITEMS = 200
_LONG_TEXT = 160
_URL = re.compile(r"(https?|git|ssh)://|git@")

_IDS = vocabulary("code gid id identifier iid key number sha sku ts uid uuid")
_NAMES = ("name", "login", "username", "title", "subject", "summary", "label", "email", "slug")
_AMOUNTS = vocabulary("amount currency price qty quantity total")
_STATES = vocabulary("error priority state status")
_PAGING = vocabulary("count cursor more next offset page total truncated")
_MACHINERY = vocabulary("""
    avatar cache checksum color colour debug etag expand fingerprint gravatar hash href html icon
    image internal latency links livemode mime node permissions reactions request self signature
    thumbnail trace typename verification
""")


@dataclass(frozen=True, slots=True)
class Proposal:
    fields: tuple[str, ...]
    dropped: tuple[str, ...]
    tokens_before: int
    tokens_after: int

    @property
    def saved(self) -> float:
        return 1 - self.tokens_after / self.tokens_before


def json_of(result: Result) -> Json:
    """The value that a result's `concise` paths apply to, or None."""
    data = result.structured
    if data is None or quotes_text(result):
        values = [value for block in result.content if (value := json_in(block)) is not None]
        return values[0] if len(values) == 1 else values or None
    return data["result"] if is_envelope(data) else data


def propose(value: Json, tools: Iterable[Definition] = ()) -> Proposal:
    """Tokens are those of compact JSON, with at most 200 items of each list."""
    sample = _sampled(value)
    columns: dict[_Path, list[Json]] = defaultdict(list)
    for path, leaf in _leaves(sample, ()):
        columns[path].append(leaf)
    columns.pop((), None)
    siblings: dict[_Path, list[str]] = defaultdict(list)
    for path in columns:
        siblings[path[:-1]].append(path[-1])
    arguments = {_words(name) for tool in tools for name in tool.parameters}
    kept = [path for path in columns if _earns_place(path, columns[path], siblings, arguments)]
    kept = [path for path in kept if not _repeats(path, kept, columns)]
    fields = tuple(".".join(path) for path in kept)
    shown = keep(sample, fields)
    staying = {*kept, *(path for path, _ in _leaves(shown, ()))}
    dropped = tuple(".".join(path) for path in columns if path not in staying)
    before, after = (count_tokens(write_json(v)) for v in (sample, shown))
    return Proposal(fields, dropped, before, after)


def _earns_place(
    path: _Path, values: list[Json], siblings: dict[_Path, list[str]], arguments: set[_Words]
) -> bool:
    words, beside = _words(path[-1]), siblings[path[:-1]]
    # 0 for the wrapper round the records, 1 for a record, more for what a record refers to.
    depth = sum(_has_identity(siblings.get(path[:end], ())) for end in range(len(path)))
    if depth == 0 and len(values) == 1 and _PAGING.intersection(words):
        return not _URL.match(str(values[0])) or "next" in words
    if len(words) == 1 and words[0] in _STATES and depth <= 1:
        return True
    if depth == 0 and values == [[]]:
        return True  # Another time, this list may hold the very records that were asked for.
    filled = [value for value in values if value not in (None, "", [], {})]
    if not filled:
        return False
    is_long = sum(len(str(value)) for value in filled) > _LONG_TEXT * len(filled)
    is_argument = not is_long and not arguments.isdisjoint(_argument_names(path, depth))
    if is_argument:
        return True
    if any(_MACHINERY.intersection(_words(key)) for key in path):
        return False
    if all(_URL.match(str(value)) for value in filled):
        return depth == 0 and words in (("url",), ("link",))
    identifies = (len(words) == 1 and words[0] in _IDS) or path[-1] == _best_name(beside)
    if depth > 1:
        return depth == 2 and (identifies or (len(words) == 1 and words[0] in _AMOUNTS | _STATES))
    if identifies:
        return True
    if len(values) > 1 and is_long:
        return _best_name(beside) is None  # With no title, as in a comment, the text is the point.
    varies = any(value != values[0] for value in values)
    return varies or words[-1] in _AMOUNTS or (len(values) < 3 and not isinstance(values[0], bool))


def _repeats(path: _Path, kept: list[_Path], columns: dict[_Path, list[Json]]) -> bool:
    """Whether a field nearer the top says the same in every record."""
    values = columns[path]
    return len(values) >= 3 and any(len(k) < len(path) and columns[k] == values for k in kept)


def _argument_names(path: _Path, depth: int) -> list[_Words]:
    """What a tool would call this field: `user.id` is `user_id`, and a record's is `id` too."""
    words = _words(path[-1])
    owner = tuple(word.removesuffix("s") for key in path[-2:-1] for word in _words(key))
    return [(*owner, *words), words] if depth <= 1 else [(*owner, *words)]


def _has_identity(keys: Iterable[str]) -> bool:
    return any(
        key.lstrip("_").lower() in ("id", "gid", "sha", "sku", "uuid", "name") for key in keys
    )


def _best_name(keys: list[str]) -> str | None:
    named = [key for key in keys if _words(key)[-1] in _NAMES]
    return min(named, key=lambda k: (_NAMES.index(_words(k)[-1]), len(k)), default=None)


def _words(key: str) -> _Words:
    return tuple(split_name(key)) or (key,)


def _sampled(value: Json) -> Json:
    if isinstance(value, list):
        return [_sampled(item) for item in value[:_SAMPLED_ITEMS]]
    if isinstance(value, dict):
        return {key: _sampled(field) for key, field in value.items()}
    return value


def _leaves(value: Json, path: _Path) -> Iterator[tuple[_Path, Json]]:
    if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for item in value:
            yield from _leaves(item, path)
    elif isinstance(value, dict) and value and not _is_keyed_by_data(value):
        for key, field in value.items():
            yield from _leaves(field, (*path, key))
    else:
        yield path, value


def _is_keyed_by_data(value: dict[str, Json]) -> bool:
    """Keys such as ids and dates will be others next time, so no path may name them."""
    return all(sum(map(str.isdigit, key)) >= 3 for key in value)
