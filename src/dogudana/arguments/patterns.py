"""A short text that matches a regular expression, for examples."""

import re
import string
import warnings
from importlib import import_module
from typing import Any

# Python's own parser has no public name. Whatever is built from it is validated before use.
_parser = import_module("re._parser")
_ALPHABET = "a1A" + string.ascii_letters + string.digits + string.punctuation + " あア亜"
_CATEGORIES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}
_EXPLICIT = ("LITERAL", "RANGE")
_LONGEST = 500


def text_matching(pattern: str, repeats: int = 1) -> str:
    """Each open repetition is taken `repeats` times. Lookarounds are ignored, so it may miss."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _spell(_parser.parse(re.sub(r"\(\?<(?=\w)", "(?P<", pattern)), repeats)
    except (re.error, RecursionError, OverflowError):
        return ""


def _spell(nodes: Any, repeats: int) -> str:
    text = ""
    for operator, argument in nodes:
        match operator.name:
            case "LITERAL":
                text += chr(argument)
            case "ANY":
                text += "a"
            case "NOT_LITERAL":
                text += "b" if chr(argument) == "a" else "a"
            case "IN":
                text += _member(argument)
            case "BRANCH":
                text += _spell(argument[1][0], repeats)
            case "SUBPATTERN":
                text += _spell(argument[-1], repeats)
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, inner = argument
                times = least if most == 1 else min(max(least, repeats), most)
                text += _spell(inner, repeats) * min(times, _LONGEST)
    return text[:_LONGEST]


def _member(items: Any) -> str:
    negated = items[0][0].name == "NEGATE"
    own = [chr(a if op.name == "LITERAL" else a[0]) for op, a in items if op.name in _EXPLICIT]
    for character in [*_ALPHABET, *own]:
        if any(_holds(operator, argument, character) for operator, argument in items) != negated:
            return character
    return ""


def _holds(operator: Any, argument: Any, character: str) -> bool:
    match operator.name:
        case "LITERAL":
            return bool(ord(character) == argument)
        case "RANGE":
            return bool(argument[0] <= ord(character) <= argument[1])
        case "CATEGORY":
            category = _CATEGORIES[argument.name.rpartition("_")[2]]
            return bool(re.match(category, character)) != ("_NOT_" in argument.name)
    return False
