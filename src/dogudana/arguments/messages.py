"""What is wrong with arguments, in words that never repeat a value."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from jsonschema_rs import ValidationError

from dogudana.arguments.repair import Repaired
from dogudana.arguments.spelling import folded, respelled
from dogudana.core import Json, Language, compact
from dogudana.schema.variants import InputSchema, Path, Variant, dotted, kind_of
from dogudana.text import Phrase, nearest, shorten

_MOST_ERRORS = 200
_MOST_LISTED = 50
_MOST_ITEMS = 500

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
    "falseSchema": Phrase("must be left out", "は指定できません"),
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
    faults = list(explainer.tell(_errors(arguments, inputs)))
    for *parent, key in repaired.near_misses:
        faults += explainer.unknown(tuple(parent), [str(key)])
    # A barred key is unknown, whatever else the schema has to say of its value.
    barred = barred_keys(arguments, inputs)
    faults = [fault for fault in faults if not (fault.path and fault.path[0] in barred)]
    faults += explainer.unknown((), barred)
    return explainer.with_allowed_keys(list(dict.fromkeys(faults)))


def _errors(arguments: Json, inputs: InputSchema) -> Iterator[ValidationError]:
    """The validator builds all its errors at once, so a very long list is judged by its start."""
    start = _clipped(arguments)
    yield from islice(inputs.validator.iter_errors(start), _MOST_ERRORS)
    if start != arguments:
        try:
            inputs.validator.validate(arguments)
        except ValidationError as first:
            yield first


def _clipped(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _clipped(item) for key, item in value.items()}
    return list(map(_clipped, value[:_MOST_ITEMS])) if isinstance(value, list) else value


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
        self._outline = inputs
        self._language = language
        self._allowed: dict[Fault, list[str]] = {}

    def tell(self, errors: Iterable[ValidationError]) -> Iterator[Fault]:
        for error in errors:
            path, keyword, details = (
                tuple(error.instance_path),
                error.kind.name,
                error.kind.as_dict(),
            )
            if keyword == "required":
                yield self._fault((*path, details["property"]), REQUIRED)
            elif keyword in ("additionalProperties", "unevaluatedProperties"):
                yield from self.unknown(path, details["unexpected"])
            elif keyword in ("type", "enum", "const"):
                yield self._wrong_kind([error])
            elif (branches := _branches(error)) and all(branches):
                yield from self._union(error, branches)
            elif keyword in _BY_KEYWORD and "error" not in details:
                limit = next(iter(details.values()), None)
                yield self._fault(path, _BY_KEYWORD[keyword], limit=limit)
            else:
                yield self._fault(path, OTHER, keyword=keyword)

    def unknown(self, path: Path, keys: Sequence[str]) -> Iterator[Fault]:
        known = list(
            dict.fromkeys(key for variant in self._variants(path) for key in variant.properties)
        )
        for key in keys[:_MOST_ERRORS]:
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
            keys = _listed([f"`{key}`" for key in self._allowed[fault]])
            phrase = ALLOWED if keys else NONE_ALLOWED
            longer = self._fault(fault.path, phrase, unknown=fault.what, keys=keys)
            faults[faults.index(fault)] = longer
        return faults

    def _union(
        self, error: ValidationError, branches: list[list[ValidationError]]
    ) -> Iterator[Fault]:
        """Speaks of the branch that the caller was aiming at, where that can be told."""
        path = error.instance_path
        branches = [b for b in branches if b[0].kind.name not in ("not", "falseSchema")] or branches

        def mismatches(branch: list[ValidationError], depth: int) -> list[ValidationError]:
            kinds = ("type", "enum", "const") if depth == 0 else ("enum", "const")
            return [
                each
                for each in branch
                if each.kind.name in kinds and len(each.instance_path) == len(path) + depth
            ]

        aimed = [branch for branch in branches if not mismatches(branch, 0)]
        if not aimed:
            yield self._wrong_kind([mismatches(branch, 0)[-1] for branch in branches])
            return
        tags = [mismatches(branch, 1) for branch in aimed]
        if len(aimed) > 1 and all(tags) and len({tuple(t[0].instance_path) for t in tags}) == 1:
            yield self._wrong_kind([tag[0] for tag in tags])
        elif len(aimed) > 1 and all(_only_lacks_keys(branch, path) for branch in aimed):
            groups = (" + ".join(f"`{e.kind.as_dict()['property']}`" for e in b) for b in aimed)
            yield self._fault(tuple(path), EITHER_KEY, keys=OR.say(self._language).join(groups))
        else:
            yield from self.tell(min(aimed, key=lambda b: (len(mismatches(b, 1)), len(b))))

    def _wrong_kind(self, errors: list[ValidationError]) -> Fault:
        """One fault for the types and choices that any of `errors` would have taken."""
        path, kinds, choices = tuple(errors[0].instance_path), [], []
        for details in (error.kind.as_dict() for error in errors):
            kinds += details.get("types", [])
            choices += details.get("options", [])
            choices += [details["expected_value"]] if "expected_value" in details else []
        wanted = [_TYPES[kind].say(self._language) for kind in dict.fromkeys(kinds)]
        if choices or not wanted:
            spelled = list(dict.fromkeys(shorten(compact(choice), 100) for choice in choices))
            return self._fault(path, ONE_OF, choices=_listed(spelled + wanted))
        either = OR.say(self._language).join(wanted)
        return self._fault(path, WRONG_TYPE, wanted=either, given=type_of(errors[0].instance))

    def _variants(self, path: Path) -> list[Variant]:
        variants, value = self._outline.root.variants, self._repaired.value
        for step in path:
            # The validator reports a key made of digits as a number.
            key: Json = str(step) if isinstance(value, dict) else step
            schemas = {
                f.field(key) if isinstance(key, str) else f.item(key): None for f in variants
            }
            variants = [variant for schema in schemas for variant in schema.variants]
            value = value.get(key) if isinstance(value, dict) else value[key]
        return variants

    def _fault(self, path: Path, phrase: Phrase, **values: object) -> Fault:
        return Fault(path, phrase.say(self._language, **values))


def _branches(error: ValidationError) -> list[list[ValidationError]]:
    return getattr(error.kind, "context", [])


def _only_lacks_keys(branch: list[ValidationError], path: list[str | int]) -> bool:
    return all(error.kind.name == "required" and error.instance_path == path for error in branch)


def _listed(words: list[str]) -> str:
    return ", ".join(words[:_MOST_LISTED]) + (", …" if len(words) > _MOST_LISTED else "")
