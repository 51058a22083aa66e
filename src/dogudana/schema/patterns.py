"""The regular expressions in a schema: matching them, and how much work that may be."""

import re
from dataclasses import dataclass
from functools import lru_cache

import jsonschema_rs

from dogudana.schema.budget import TooComplexError, allowed_steps, check_time

OPTIONS = jsonschema_rs.FancyRegexOptions(backtrack_limit=100_000)

_TOKEN = re.compile(
    r""" (?P<reference>\\[1-9k]) | \\[pPu]\{[^}]*+\} | \\. | \[(?:\\.|[^\]\\])*+\]
       | (?P<look>\(\?(?:<?[=!]|>)) | \{(?P<least>\d{1,9}),?(?P<most>\d{0,9})\} | .""",
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class Pattern:
    validator: jsonschema_rs.Validator
    size: int
    """With its counted repeats written out. Matching takes up to this many steps a character."""
    backtracks: bool
    """Whether it needs the backtracking engine, whose time is not linear in the text."""

    def steps(self, length: int) -> int:
        return length * self.size + (length * length // 10 if self.backtracks else 0)

    def matches(self, text: str) -> bool:
        """Raises `TooComplexError` where the engine would give up, or take too long."""
        check_time()
        if self.steps(len(text)) > allowed_steps():
            raise TooComplexError
        try:
            self.validator.validate(text)
        except jsonschema_rs.ValidationError as error:
            if "error" in error.kind.as_dict():
                raise TooComplexError from None
            return False
        return True


@lru_cache(maxsize=1024)
def compile_pattern(source: str) -> Pattern:
    """Raises `ValueError` for an invalid one."""
    validator = jsonschema_rs.validator_for({"pattern": source}, pattern_options=OPTIONS)
    sizes, last, backtracks = [0], 0, False
    # Lookaheads straight after `^` run once, as in `^(?!\s*$).+`, so they keep it linear.
    at_start = source.startswith("^")
    for token in _TOKEN.finditer(source.removeprefix("^")):
        at_top = len(sizes) == 1
        at_start &= not at_top or bool(token["look"])
        backtracks |= bool(token["reference"] or (token["look"] and not (at_start and at_top)))
        if token[0].startswith("("):
            sizes.append(0)
        elif token["least"]:
            sizes[-1] += last * max(int(token["most"] or token["least"]) - 1, 0)
        else:
            last = sizes.pop() if token[0] == ")" and not at_top else 1
            sizes[-1] += last
    return Pattern(validator, max(sum(sizes), 1), backtracks)
