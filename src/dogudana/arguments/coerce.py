"""What a value that its schema refuses may have been meant as."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal

from dogudana.arguments.decode import UnreadableError, decode
from dogudana.arguments.spelling import is_same_choice, respelled
from dogudana.core import Json, compact
from dogudana.core.values import read_number
from dogudana.schema.variants import ValueSchema

_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: ord("-")}
# A leading zero may mean octal or a code, except before a single digit, as in a month.
_NUMBER = re.compile(
    r"[-+]?(0?[0-9]|[1-9][0-9]{1,99}|(?=\.))(\.[0-9]{1,99})?([eE][-+]?[0-9]{1,2})?"
)
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}")
_YEAR_FIRST = re.compile(r"([0-9]{4})[-/.年]([0-9]{1,2})[-/.月]([0-9]{1,2})日?(?:[ T](.+))?")
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_LARGEST_EXACT_INTEGER = 2**53


def readings(value: Json, schema: ValueSchema) -> Iterator[tuple[str, Json]]:
    """Each with the kind of repair that it would be. The schema has yet to judge them."""
    if isinstance(value, str):
        yield from _from_text(value, schema)
    elif isinstance(value, bool):
        yield from _choices(compact(value), schema)
    elif isinstance(value, int):
        # A larger number may have been rounded on its way here, and 1.10 has become 1.1.
        if abs(value) <= _LARGEST_EXACT_INTEGER:
            yield "string_from_number", str(value)
        if value in (0, 1):
            yield "boolean_from_number", bool(value)
    elif isinstance(value, Decimal):
        yield "string_from_number", str(value)
    elif isinstance(value, float):
        # 3.10 has become 3.1, so it names a choice only if no other has that value.
        equal = [choice for choice in _words(schema) if _number(choice) == value]
        if equal == [str(value)]:
            yield "choice_spelling", str(value)
    elif value is not None:
        if isinstance(value, dict) and value and list(value) == list(map(str, range(len(value)))):
            yield "list_from_object", list(value.values())
        if _wants_json_text(schema):
            yield "string_from_json", compact(value)


def means_nothing(value: Json, schema: ValueSchema) -> bool:
    """Whether a refused value is how models say that they have none to give."""
    if not isinstance(value, str):
        return value is None
    word = value.strip()
    if word and respelled(word, _words(schema)):
        return False
    # Among words, "None" could be meant as a choice, such as no access at all.
    return word in ("", "null", "undefined") or (word == "None" and not schema.taking("string"))


def may_stand_alone(value: Json) -> bool:
    """Whether a value sent for a list can only be its one item, not several or a broken list."""
    if isinstance(value, str):
        several_or_encoded = re.search(r"""[,、，;\n]|^\s*[\[({`"']""", value)
        return not several_or_encoded and value.strip() not in ("", "null", "None", "undefined")
    return value is not None and value != {} and not isinstance(value, list)


def _from_text(text: str, schema: ValueSchema) -> Iterator[tuple[str, Json]]:
    if text.lstrip().startswith(("{", "[", '"', "'", "`")):
        with suppress(UnreadableError):
            yield "decoded_json", decode(text)[0]
        return
    if respelled(text, _words(schema)):
        # It is aimed at a choice, so `no` beside the choice `NO` is not read as false.
        yield from _choices(text, schema)
        return
    narrow = text.translate(_HALF_WIDTH).strip()
    if (number := _number(narrow)) is not None:
        yield "number_from_string", number
    if narrow.lower() in _BOOLEANS and not (number is not None and schema.accepts(number)):
        yield "boolean_from_string", _BOOLEANS[narrow.lower()]
    if narrow and means_nothing(narrow, schema):
        yield "null_from_string", None
    # Only where the text is a code of some kind: prose is never rewritten to fit a length.
    if any(variant.get("pattern") or variant.get("format") for variant in schema.taking("string")):
        yield "text_form", text.strip() if schema.accepts(text.strip()) else narrow
    formats = {variant.get("format") for variant in schema.taking("string")}
    if formats & {"date", "date-time"} and (date := _YEAR_FIRST.fullmatch(narrow)):
        year, month, day, clock = date.groups()
        yield "date_form", f"{year}-{month:0>2}-{day:0>2}" + (f"T{clock}" if clock else "")


def _number(text: str) -> float | Decimal | None:
    # "1.500" is fifteen hundred in much of the world.
    if not _NUMBER.fullmatch(text) or _GROUPED.fullmatch(text):
        return None
    exact = Decimal(text)
    if exact == exact.to_integral_value():
        return int(exact)
    return read_number(str(exact))


def _words(schema: ValueSchema) -> list[str]:
    choices = (choice for variant in schema.variants for choice in variant.choices)
    return list(dict.fromkeys(choice for choice in choices if isinstance(choice, str)))


def _choices(text: str, schema: ValueSchema) -> Iterator[tuple[str, Json]]:
    spellings = respelled(text, _words(schema))
    if len(spellings) == 1 and is_same_choice(text, spellings[0]):
        yield "choice_spelling", spellings[0]


def _wants_json_text(schema: ValueSchema) -> bool:
    """Some clients parse a string that holds JSON, though the tool wants it as a string."""
    return any(
        "json" in f"{variant.get('contentMediaType')} {variant.get('description')}".lower()
        for variant in schema.taking("string")
    )
