"""What is wrong with arguments, in words that never repeat a value."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from dogudana.arguments.repair import Repaired
from dogudana.arguments.spelling import folded, respelled
from dogudana.core import Json, Language, compact
from dogudana.schema.budget import TooComplexError, time_limit
from dogudana.schema.errors import MOST_ERRORS, Error, errors_in
from dogudana.schema.validator import Validator
from dogudana.schema.variants import InputSchema, Path, Variant, dotted, kind_of
from dogudana.text import Phrase, nearest, shorten

_MOST_LISTED = 50

TOO_COMPLEX = Phrase(
    "These arguments and the tool's input schema are too complex to check within the limit.",
    "この引数とツールの入力スキーマは複雑すぎて、制限内に検証できません。",
)
FAULT = Phrase("`{place}` {what}.", "`{place}` {what}。")
WHOLE = Phrase("The arguments as a whole {what}.", "引数全体{what}。")
OR = Phrase(" or ", "または")
REQUIRED = Phrase("is required", "は必須です")
UNKNOWN = Phrase("is not a known key{guess}", "というキーはありません{guess}")
GUESS = Phrase(" (did you mean `{key}`?)", " (`{key}` の誤りですか?)")
ALLOWED = Phrase("{unknown}; the keys are {keys}", "{unknown}。使えるキーは {keys} です")
NONE_ALLOWED = Phrase("{unknown}; send no keys here", "{unknown}。ここにはキーを指定できません")
WRONG_TYPE = Phrase("must be {wanted}, not {given}", "は{given}ではなく{wanted}にしてください")
ONE_OF = Phrase("must be one of {choices}", "は {choices} のいずれかにしてください")
EITHER_KEY = Phrase("must include {keys}", "には {keys} が必要です")
OTHER = Phrase("must meet the schema's `{keyword}`", "がスキーマの `{keyword}` を満たしていません")
_TYPES = {
    "string": Phrase("a string", "文字列"),
    "integer": Phrase("an integer", "整数"),
    "number": Phrase("a number", "数値"),
    "boolean": Phrase("a boolean (true or false)", "真偽値 (true か false)"),
    "array": Phrase("a JSON array", " JSON の配列"),
    "object": Phrase("a JSON object", " JSON のオブジェクト"),
    "null": Phrase("null", " null "),
}
_BY_KEYWORD = {
    "minimum": Phrase("must be at least {limit}", "は {limit} 以上にしてください"),
    "maximum": Phrase("must be at most {limit}", "は {limit} 以下にしてください"),
    "exclusiveMinimum": Phrase("must be more than {limit}", "は {limit} より大きくしてください"),
    "exclusiveMaximum": Phrase("must be less than {limit}", "は {limit} 未満にしてください"),
    "multipleOf": Phrase("must be a multiple of {limit}", "は {limit} の倍数にしてください"),
    "minLength": Phrase(
        "must have {limit} or more characters", "は {limit} 文字以上にしてください"
    ),
    "maxLength": Phrase(
        "must have {limit} or fewer characters", "は {limit} 文字以内にしてください"
    ),
    "minItems": Phrase("must have {limit} or more items", "の要素は {limit} 個以上にしてください"),
    "maxItems": Phrase("must have {limit} or fewer items", "の要素は {limit} 個までにしてください"),
    "minProperties": Phrase("must have {limit} or more keys", "のキーは {limit} 個以上必要です"),
    "maxProperties": Phrase("must have {limit} or fewer keys", "のキーは {limit} 個までです"),
    "pattern": Phrase("must match the pattern {limit}", "はパターン {limit} に合わせてください"),
    "format": Phrase("must be in the format {limit}", "は {limit} 形式にしてください"),
    "uniqueItems": Phrase("must not repeat an item", "の要素が重複しています"),
    "false": Phrase("must be left out", "は指定できません"),
    "oneOf": Phrase("must fit only one of the forms in `oneOf`", "が `oneOf` の複数の形に合います"),
}


@dataclass(frozen=True, slots=True)
class Fault:
    path: Path
    what: str

    def sentence(self, language: Language) -> str:
        phrase = FAULT if self.path else WHOLE
        return phrase.say(language, place=shorten(dotted(self.path), 100), what=self.what)


def faults_of(repaired: Repaired, inputs: InputSchema, language: Language) -> list[Fault]:
    """Every fault that repair has left, each once."""
    arguments = repaired.value
    explainer = _Explainer(repaired, inputs, language)
    faults = list(islice(explainer.explain(errors_in(arguments, inputs.validator)), MOST_ERRORS))
    for *parent, key in islice(repaired.near_misses, MOST_ERRORS):
        faults += explainer.unknown(tuple(parent), [str(key)])
    # A barred key is unknown, whatever else the schema has to say of its value.
    barred = barred_keys(arguments, inputs)
    faults = [fault for fault in faults if not (fault.path and fault.path[0] in barred)]
    faults += explainer.unknown((), barred)
    faults = faults or [Fault((), OTHER.say(language, keyword="$ref"))]  # One in a cycle.
    return explainer.with_allowed_keys(list(dict.fromkeys(faults)))


def first_fault(value: Json, validator: Validator, language: Language) -> str | None:
    """For a value that is not to be repaired. None if it is valid."""
    try:
        with time_limit():
            if validator.is_valid(value):
                return None
            faults = faults_of(Repaired(value), InputSchema(validator), language)
    except TooComplexError:
        return TOO_COMPLEX.say(language)
    return faults[0].sentence(language)


def barred_keys(arguments: Json, inputs: InputSchema) -> list[str]:
    """In any spelling, since a tool that takes extra keys may be as lenient as we are."""
    if not inputs.barred:
        return []
    barred = set(map(folded, inputs.barred))
    declared = {key for variant in inputs.root.variants for key in variant.properties}
    return [key for key in arguments if key not in declared and folded(key) in barred]


def type_of(value: Json) -> Phrase:
    return _TYPES[kind_of(value)]


class _Explainer:
    def __init__(self, repaired: Repaired, inputs: InputSchema, language: Language) -> None:
        self._repaired = repaired
        self._inputs = inputs
        self._language = language
        self._explained: set[Error] = set()
        self._allowed: dict[Fault, list[str]] = {}

    def explain(self, errors: Iterable[Error]) -> Iterator[Fault]:
        for error in errors:
            if error in self._explained:
                continue
            self._explained.add(error)
            path, keyword = error.path, error.keyword
            if keyword == "required":
                yield self._fault((*path, error.detail), REQUIRED)
            elif keyword == "additionalProperties":
                yield from self.unknown(path, [error.detail])
            elif keyword in ("type", "enum", "const"):
                yield self._wrong_kind([error])
            elif error.branches:
                yield from self._union(error)
            elif keyword in _BY_KEYWORD:
                limit = shorten(str(error.detail), 500)
                yield self._fault(path, _BY_KEYWORD[keyword], limit=limit)
            else:
                yield self._fault(path, OTHER, keyword=keyword)

    def unknown(self, path: Path, keys: Sequence[str]) -> Iterator[Fault]:
        known = list(
            dict.fromkeys(key for variant in self._variants(path) for key in variant.properties)
        )
        for key in keys[:MOST_ERRORS]:
            guesses = respelled(key, known) or nearest(key, known, limit=1, cutoff=0.7)
            meant = self._repaired.near_misses.get((*path, key)) or next(iter(guesses), None)
            guess = GUESS(key=meant) if meant and meant != key else ""
            fault = self._fault((*path, key), UNKNOWN, guess=guess)
            self._allowed[fault] = known
            yield fault

    def with_allowed_keys(self, faults: list[Fault]) -> list[Fault]:
        """An object's keys are listed once, with the first of its unknown ones."""
        firsts = {fault.path[:-1]: fault for fault in reversed(faults) if fault in self._allowed}
        for fault in firsts.values():
            keys = _listed([f"`{shorten(key, 100)}`" for key in self._allowed[fault]])
            phrase = ALLOWED if keys else NONE_ALLOWED
            longer = self._fault(fault.path, phrase, unknown=fault.what, keys=keys)
            faults[faults.index(fault)] = longer
        return faults

    def _union(self, error: Error) -> Iterator[Fault]:
        """Explains the branch that the caller was aiming at, where that can be told."""
        path = error.path
        possible = [one for one in error.branches if one[0].keyword not in ("not", "false")]
        branches = possible or error.branches

        def mismatches(branch: list[Error], depth: int) -> list[Error]:
            kinds = ("type", "enum", "const") if depth == 0 else ("enum", "const")
            return [e for e in branch if e.keyword in kinds and len(e.path) == len(path) + depth]

        aimed = [branch for branch in branches if not mismatches(branch, 0)]
        if not aimed:
            yield self._wrong_kind([mismatches(branch, 0)[-1] for branch in branches])
            return
        tags = [mismatches(branch, 1) for branch in aimed]
        if len(aimed) > 1 and all(tags) and len({t[0].path for t in tags}) == 1:
            yield self._wrong_kind([tag[0] for tag in tags])
        elif len(aimed) > 1 and all(_only_lacks_keys(branch, path) for branch in aimed):
            groups = (" + ".join(f"`{e.detail}`" for e in b) for b in aimed)
            keys = shorten(OR.say(self._language).join(groups), 1000)
            yield self._fault(path, EITHER_KEY, keys=keys)
        else:
            yield from self.explain(min(aimed, key=lambda b: (len(mismatches(b, 1)), len(b))))

    def _wrong_kind(self, errors: list[Error]) -> Fault:
        """One fault for the types and choices that any of `errors` would have taken."""
        path = errors[0].path
        kinds: list[str] = []
        choices: list[Json] = []
        for error in errors:
            is_several = error.keyword != "const" and isinstance(error.detail, list)
            found = kinds if error.keyword == "type" else choices
            found += error.detail[: _MOST_LISTED + 1] if is_several else [error.detail]
        wanted = [_TYPES[kind].say(self._language) for kind in dict.fromkeys(kinds)]
        if choices or not wanted:
            spelled = list(dict.fromkeys(shorten(compact(choice), 100) for choice in choices))
            return self._fault(path, ONE_OF, choices=_listed(spelled + wanted))
        either = OR.say(self._language).join(wanted)
        return self._fault(path, WRONG_TYPE, wanted=either, given=type_of(errors[0].value))

    def _variants(self, path: Path) -> list[Variant]:
        variants = self._inputs.root.variants
        for key in path:
            schemas = {
                f.field(key) if isinstance(key, str) else f.item(key): None for f in variants
            }
            variants = [variant for schema in schemas for variant in schema.variants]
        return variants

    def _fault(self, path: Path, phrase: Phrase, **values: object) -> Fault:
        return Fault(path, phrase.say(self._language, **values))


def _only_lacks_keys(branch: list[Error], path: Path) -> bool:
    return all(error.keyword == "required" and error.path == path for error in branch)


def _listed(words: list[str]) -> str:
    return ", ".join(words[:_MOST_LISTED]) + (", …" if len(words) > _MOST_LISTED else "")
