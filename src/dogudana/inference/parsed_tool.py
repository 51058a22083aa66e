"""A definition, read once, for all the questions that `risk` asks of it."""

import re
from functools import cached_property
from typing import NamedTuple

from dogudana.core import Definition, Json, Risk
from dogudana.inference.effects import Effect, Sentence, effects, parse, sentences, stems
from dogudana.inference.verbs import PLAIN_READS, RISK_OF_VERB, name_verbs, opening, said_verbs
from dogudana.schema.parameters import described
from dogudana.schema.walk import alternatives, listed, properties_of, types_of, walk
from dogudana.text.words import split_name, stem, vocabulary

_LONGEST_BRIEF = 350
_FILTERS = vocabulary("""
    include exclude show hide is has only filter with sort by type kind status state event category
    side field column scope permission date time since until min max
""")
_GLOSSARY_ENTRY = re.compile(r"^[ \t]*[-*] (?![*]*(?:note|warning|caution))[\w`*]+:.*", re.I | re.M)
_THE_CALL = stems("call tool lookup read fetch retrieve your also then")
_REFERRAL = re.compile(
    r"(?:(?:to|for|if|when|before|after) [^,]+,? |then )?(?:use|call|see|prefer|try) (?:the )?"
    r"[`'\"]?([a-z]+(?:[_-]\w+)+)|[^、]*?(?:には|場合は|は)、? ?`?([a-z]+(?:[_-][a-z]+)+)`? ?を"
)


class Field(NamedTuple):
    """A property of the input schema, at any depth."""

    name: str
    words: list[str]
    note: Sentence
    """Its whole description."""
    values: list[str]
    is_switch: bool
    takes_text: bool
    is_nested: bool

    @property
    def is_filter(self) -> bool:
        opening = self.note.tokens[:2]
        return not _FILTERS.isdisjoint(self.words) or "filter" in opening or "return" in opening[:1]

    def sentences(self) -> list[Sentence]:
        parts = sentences(self.note.text)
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
        """A long description explains its whole field, so a stray word in it is no sign."""
        self.looks_up = not PLAIN_READS.isdisjoint(self.named[:1]) and all(
            RISK_OF_VERB[verb] is Risk.READ for verb in (*self.named, *self.said)
        )
        """Whether it is named as a plain look-up, and its first sentence does not disagree."""

    @cached_property
    def sentences(self) -> list[Sentence]:
        """Those of the description that may be about a call of this tool."""
        first, *later = map(parse, sentences(self.description) or [""])
        later = [one for one in later if not self._refers_elsewhere(one)]
        if self.looks_up and self.is_manual:
            # Its lists are a glossary of what it reads: "- billed: an invoice is sent".
            terms = "\n".join(_GLOSSARY_ENTRY.findall(self.description)).lower()
            later = [one for one in later if one.text not in terms or one.stems & _THE_CALL]
        return [first, *later]

    @cached_property
    def titles(self) -> list[Sentence]:
        titles = self.definition.extra.get("title"), self.definition.annotations.get("title")
        return [parse(title) for title in titles if isinstance(title, str)]

    @cached_property
    def effects(self) -> list[Effect]:
        return [effect for sentence in self.sentences for effect in effects(sentence)]

    @cached_property
    def outputs(self) -> list[list[str]]:
        """The words of each name at the top of the result. What lies deeper describes a record."""
        root = self.definition.output_schema
        return [split_name(key) for form in alternatives(root, root) for key in properties_of(form)]

    @cached_property
    def topic(self) -> frozenset[str]:
        """The stems of the name and the first sentence."""
        return self.opening.stems.union(map(stem, self.pieces))

    def _refers_elsewhere(self, sentence: Sentence) -> bool:
        found = _REFERRAL.match(sentence.text)
        if not found:
            return False
        own = [self.name, *(name for one in self.inputs for name in (one.name, *one.values))]
        return (found[1] or found[2]) not in map(str.lower, own)


def _fields_of(root: Json) -> list[Field]:
    found = []
    for _, holder in walk(root):
        for name, schema in properties_of(holder).items():
            forms = alternatives(schema, root)
            forms += [
                x for one in forms if "items" in one for x in alternatives(one["items"], root)
            ]
            given = [v for form in forms for v in (*listed(form, "enum"), form.get("const"))]
            values = [value for value in given if isinstance(value, str)]
            types = {kind.lower() for form in forms for kind in types_of(form)} - {"null", "array"}
            note = parse("\n".join(filter(None, map(described, forms))))
            is_text = not values and (not types or "string" in types)
            is_switch, is_nested = "boolean" in types, holder is not root
            found.append(Field(name, split_name(name), note, values, is_switch, is_text, is_nested))
    return found
