"""A definition, read once, for all the questions that `risk` asks of it."""

import re
from functools import cached_property, lru_cache

from dogudana.core import Definition, Json, Risk
from dogudana.inference import scorer
from dogudana.inference.effects import Sentence, parse, sentences
from dogudana.inference.verbs import PLAIN_READS, RISK_OF_VERB, name_verbs, opening, said_verbs
from dogudana.schema.parameters import described
from dogudana.schema.walk import alternatives, listed, properties_of, types_of, walk
from dogudana.text.words import split_name, stem, vocabulary

_LONGEST_BRIEF = 350
_FILTERS = vocabulary("""
    include exclude show hide is has only filter with sort by type kind status state event category
    side field column scope permission date time since until min max
""")
_SAYS_FILTER = re.compile(r"\W*(?:return|(?:\w+\W+)?filter)\b")
_BRANCHING = vocabulary("$ref allOf anyOf oneOf items enum const")
_STRUCTURE = vocabulary("type $schema $id $ref format required")
_OF_A_FIELD = _STRUCTURE | {"description", "title"}
_PROSE = vocabulary("description $comment markdownDescription enumDescriptions")
_OF_GENERATORS = vocabulary("arguments args input request params parameters schema tool")
_WRAPPING = vocabulary("null array")
_GLOSSARY_ENTRY = re.compile(r"[-*] (?![*]*(?:note|warning|caution))[\w`*]+:")
_THE_CALL = re.compile(r"\b(?:call|tool|lookup|read|fetch|retriev|your|also|then)")
_THIS_CALL = re.compile(
    r"\bthis (?:call|request|look-?up|check|search|query)|\b(?:we|was|were|been) (?:just|now)\b"
    r"|\bnow been|\bjust now|\bon return\b|\bactually\b|本処理|今回の"
    r"|この(?:検索|取得|照会|操作|処理|呼び出し)|の際に"
)
_REFERRAL = re.compile(
    r"(?:(?:to|for|if|when|before|after) [^,]+,? |then )?(?:use|call|see|prefer|try) (?:the )?"
    r"[`'\"]?([a-z]+(?:[_-]\w+)+)|[^、]*?(?:には|場合は|は)、? ?`?([a-z]+(?:[_-][a-z]+)+)`? ?を"
)


class Field:
    """A property of a schema."""

    def __init__(
        self, name: str, text: str, values: tuple[str, ...], types: frozenset[str], is_nested: bool
    ) -> None:
        self.name, self.words, self.values, self.is_nested = (
            name,
            split_name(name),
            values,
            is_nested,
        )
        self.text = text.lower()
        """Its whole description, in lower case."""
        self.is_switch = "boolean" in types
        self.takes_text = not values and (not types or "string" in types)
        self._scores: dict[bool, float] = {}

    @cached_property
    def note(self) -> Sentence:
        return parse(self.text)

    @cached_property
    def is_filter(self) -> bool:
        return not _FILTERS.isdisjoint(self.words) or bool(_SAYS_FILTER.match(self.text))

    def score(self, *, of_a_read: bool) -> float:
        if of_a_read not in self._scores:
            shown = self.name, self.text[:300], self.values[:12], self.is_switch
            self._scores[of_a_read] = scorer.score(scorer.parameter_features(*shown, of_a_read))
        return self._scores[of_a_read]

    def sentences(self) -> list[Sentence]:
        parts = sentences(self.text)
        return [self.note] if len(parts) == 1 else [*map(parse, parts)]


class ParsedTool:
    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.name, self.description = definition.name, definition.description
        self.pieces = split_name(self.name)
        self.opening = parse(opening(self.description))
        self.named, self.said = name_verbs(self.name), said_verbs(self.description)
        self.inputs = _fields_of(definition.input_schema)
        self.is_manual = len(" ".join(self.description.split())) > _LONGEST_BRIEF
        """A long description explains its whole field, and not only what a call does."""
        self.looks_up = not PLAIN_READS.isdisjoint(self.named[:1]) and all(
            RISK_OF_VERB[verb] is Risk.READ for verb in (*self.named, *self.said)
        )
        """Whether it is named as a plain look-up, and its first sentence does not disagree."""

    @cached_property
    def job_score(self) -> float:
        return scorer.score(scorer.job_features(self.name, self.opening.text))

    @cached_property
    def notes(self) -> list[str]:
        """The sentences after the first that may be about a call of this tool."""
        later = (one for one in self._texts[1:] if not self._refers_elsewhere(one))
        if self.looks_up and self.is_manual:
            # Its lists are a glossary of what it reads: "- billed: an invoice is sent".
            later = (
                one for one in later if not _GLOSSARY_ENTRY.match(one) or _THE_CALL.search(one)
            )
        return list(dict.fromkeys(later))

    @cached_property
    def sentences(self) -> list[Sentence]:
        return [*map(parse, [self._texts[0], *self.notes])]

    @cached_property
    def _texts(self) -> list[str]:
        return [text.lower() for text in sentences(self.description)] or [""]

    @cached_property
    def titles(self) -> list[Sentence]:
        titles = self.definition.extra.get("title"), self.definition.annotations.get("title")
        return [parse(title) for title in titles if isinstance(title, str)]

    @cached_property
    def outputs(self) -> list[Field]:
        """The properties at the top of the result. What lies deeper describes a record."""
        root = self.definition.output_schema
        return [
            _field(name, *_facts(name, schema, root), False)
            for form in alternatives(root, root)
            for name, schema in properties_of(form).items()
        ]

    @cached_property
    def told_of_the_call(self) -> list[Sentence]:
        """What the result, at any depth, says that this very call did."""
        texts = (described(schema).lower() for _, schema in walk(self.definition.output_schema))
        return [parse(text) for text in dict.fromkeys(texts) if _THIS_CALL.search(text)]

    @cached_property
    def options(self) -> list[str]:
        """The other phrases in its input, which may name a job: values, examples, titles."""
        phrases = (split_name(text[:200]) for key, text in self._strewn if key not in _PROSE)
        own = {*self.pieces, *_OF_GENERATORS}
        kept = (words for words in phrases if len(words) > 1 and not own.issuperset(words))
        return list(dict.fromkeys(map(" ".join, kept)))

    @cached_property
    def asides(self) -> list[str]:
        """The sentences in its schemas that describe no property, such as a schema's own."""
        texts = [text for key, text in self._strewn if key in _PROSE]
        texts.append(described(self.definition.output_schema))
        said = (one.lower() for text in dict.fromkeys(texts) for one in sentences(text))
        return [one for one in said if one not in self._texts]

    @cached_property
    def _strewn(self) -> list[tuple[str, str]]:
        return _strewn_texts(self.definition.input_schema)

    @cached_property
    def topic(self) -> frozenset[str]:
        """The stems of the name and the first sentence."""
        return self.opening.stems.union(map(stem, self.pieces))

    def _refers_elsewhere(self, sentence: str) -> bool:
        found = _REFERRAL.match(sentence)
        if not found:
            return False
        own = [self.name, *(name for one in self.inputs for name in (one.name, *one.values))]
        return (found[1] or found[2]) not in map(str.lower, own)


_field = lru_cache(maxsize=512)(Field)
"""A server's tools share many of their parameters."""


def _strewn_texts(root: Json) -> list[tuple[str, str]]:
    """Each text that no `Field` holds, after its keyword. A model reads them all."""
    found = []
    waiting: list[tuple[str, Json, bool]] = [("", root, False)]
    for key, value, is_field in waiting:
        if isinstance(value, str):
            found.append((key, value))
        elif isinstance(value, list):
            waiting += [(key, item, is_field and key != "items") for item in value]
        elif isinstance(value, dict) and key == "properties":
            waiting += [("", schema, True) for schema in value.values()]
        elif isinstance(value, dict):
            held = _OF_A_FIELD if is_field and "const" not in value else _STRUCTURE
            inner = (one for one in value.items() if one[0] not in held)
            waiting += [(name, item, is_field and name in _BRANCHING) for name, item in inner]
    return found


def _fields_of(root: Json) -> list[Field]:
    return [
        _field(name, *_facts(name, schema, root), holder is not root)
        for _, holder in walk(root)
        if "properties" in holder
        for name, schema in properties_of(holder).items()
    ]


def _facts(name: str, schema: Json, root: Json) -> tuple[str, tuple[str, ...], frozenset[str]]:
    """A property's description, values and types, with those of its branches and items."""
    if isinstance(schema, dict) and _BRANCHING.isdisjoint(schema):
        types = frozenset(map(str.lower, types_of(schema))) - _WRAPPING
        return described(schema) or _own_title(name, schema), (), types
    forms = alternatives(schema, root)
    forms += [x for one in forms if "items" in one for x in alternatives(one["items"], root)]
    given = [v for form in forms for v in (*listed(form, "enum"), form.get("const"))]
    values = tuple(value for value in given if isinstance(value, str))
    types = frozenset(kind.lower() for form in forms for kind in types_of(form)) - _WRAPPING
    text = "\n".join(filter(None, map(described, forms))) or _own_title(name, schema)
    return text, values, types


def _own_title(name: str, schema: Json) -> str:
    """One that somebody wrote in place of a description, and not the name over again."""
    title = schema.get("title") if isinstance(schema, dict) else None
    is_own = isinstance(title, str) and title.lower().replace(" ", "_") != name.lower()
    return str(title) if is_own else ""
