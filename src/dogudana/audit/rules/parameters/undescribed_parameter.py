from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from dogudana.audit.rule import Example, Hit, listing, sample, shelf_rule
from dogudana.audit.rules.parameters import (
    TEXT,
    is_ambiguous,
    is_paired,
)
from dogudana.audit.subject import Scope, Subject
from dogudana.core import Failure, Severity
from dogudana.schema.parameters import Parameter
from dogudana.text import Phrase
from dogudana.text.words import vocabulary

# As a name's last word, these leave little to ask.
_EVIDENT = vocabulary("""
    id path file filename directory dir folder url uri query keyword name title description text
    content body message subject comment note email phone address city country zip limit offset
    page count cursor password username host hostname port latitude longitude lat lon lng year
    month day width height owner repo branch source destination label tag reason question prompt
    firstname lastname website domain company quantity number term
    author token index size color emoji emojis
    result symbol slug language assignee category date time
    pid idx ticker version ms second key position min max skip
    row col column pos left top explanation line after before since until image environment
    link code script revision yaml identifier secret jql sql reference topic task instruction
""")
# The values of these are particular to each API, so their names never say enough.
_CODED = vocabulary("""
    type kind mode format status state sort level filter scope option flag style method strategy
    alignment unit indice
""")
_UNITS = vocabulary("s sec minute hour hz cm mm km kg percent cent px byte")
# A switch with one of these words decides whether a call acts, or lifts a check.
_GATES = vocabulary("confirm apply force allow purge")
_FEW = 5
PLACEHOLDER = Phrase(
    "The text of {names} is a template around the name (“{text}”), and says nothing of what to "
    "send.",
    "{names} の説明は名前を型にはめただけ (「{text}」) で、何を渡すのか分かりません。",
)


@shelf_rule(
    Severity.WARNING,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "Nothing says what to send as {names}.",
        "{names} に何を渡すのか、どこにも書かれていません。",
    ),
    why=Phrase(
        "A parameter is explained neither in the schema nor in the tool's description. The model "
        "guesses its meaning and its form. It is only `info` when the name says enough.",
        "スキーマにもツールの説明にも、パラメーターの説明がありません。モデルは意味と形式を"
        "推測します。名前だけで十分に分かる場合は `info` です。",
    ),
    cure=Phrase(
        "Describe each one: its meaning, its form and an example.",
        "それぞれに意味、形式、例を書いてください。",
    ),
    bad=Example(sample("search_orders", scope=TEXT)),
    good=Example(
        sample(
            "search_orders", scope=Phrase("A shop's code, such as TYO-1", "店舗コード (例: TYO-1)")
        )
    ),
)
def undescribed_parameter(scope: Scope) -> Iterator[Hit]:
    for tools in scope.servers:
        yield from _placeholders(tools)
        open_ended = [(t, one) for t in tools for one in t.outer if not _is_self_evident(one)]
        silent = [(tool, one) for tool, one in open_ended if not (one.text or is_ambiguous(one))]
        unclear = [(tool, one) for tool, one in silent if _is_unclear(one, tool)]
        # One odd name is a slip, but a code or a gate can't be guessed.
        if len(_names(unclear)) == 1 and not any(_is_decisive(one) for _, one in unclear):
            unclear = []
        # Plain names excuse a few gaps, but not a server that explains next to nothing.
        if len(_names(silent)) >= _FEW and len(silent) >= 0.9 * len(open_ended):
            unclear = unclear or silent
        grave: dict[Subject, list[Parameter]] = defaultdict(list)
        for tool, one in unclear:
            grave[tool].append(one)
        # The finding is filed under the first tool, which should be the one most in need.
        for tool in sorted(tools, key=lambda tool: -len(grave[tool])):
            if shown := grave[tool] or [*filter(_is_bare, tool.parameters)]:
                yield Hit(
                    shown[0].pointer,
                    tool=tool,
                    severity=None if grave[tool] else Severity.INFO,
                    names=listing(one.label for one in shown),
                )


def _names(uses: list[tuple[Subject, Parameter]]) -> set[str]:
    return {one.name.rstrip("0123456789") for _, one in uses}


def _is_bare(parameter: Parameter) -> bool:
    return not (parameter.text or parameter.has("properties", "const") or is_ambiguous(parameter))


def _is_unclear(parameter: Parameter, tool: Subject) -> bool:
    """Whether neither its name, its schema nor the words of the description say what it is."""
    if all(piece in tool.description.lower() for piece in parameter.pieces):
        return False
    if parameter.types == {"boolean"}:
        return not (tool.reads or _GATES.isdisjoint(parameter.pieces))
    items = parameter.keywords.get("items")
    has_shape = isinstance(items, dict) and items.keys() & {"properties", "enum", "$ref", "items"}
    is_query = parameter.name == "q" and tool.verb in ("search", "find")
    is_named = parameter.last in _EVIDENT or parameter.last in _UNITS
    return not (is_named or has_shape or is_query or is_paired(parameter, tool))


def _is_decisive(parameter: Parameter) -> bool:
    is_code = parameter.last in _CODED and not parameter.has_default
    return is_code or parameter.types == {"boolean"}


def _placeholders(tools: list[Subject]) -> Iterator[Hit]:
    """Most of a server's parameters have one sentence, with only the name changed."""
    frames: dict[str, list[tuple[Subject, Parameter]]] = defaultdict(list)
    for tool in tools:
        for one in tool.outer:
            text, name = _entry(one).lower(), one.name.lower()
            frame = text.replace(name, "\0").replace(name.replace("_", " "), "\0")
            if text and not _is_self_evident(one):
                frames[frame].append((tool, one))
    total = sum(map(len, frames.values()))
    for frame, uses in frames.items():
        if "\0" in frame and len(uses) > total / 2 and len({one.name for _, one in uses}) >= _FEW:
            for tool, group in groupby(uses, key=lambda use: use[0]):
                own = [one for _, one in group]
                names = listing(one.name for one in own)
                yield Hit(
                    own[0].pointer, tool=tool, says=PLACEHOLDER, names=names, text=_entry(own[0])
                )


def _entry(parameter: Parameter) -> str:
    """Its text, without the "(str):" of a docstring."""
    return parameter.description or parameter.passage.partition(":")[2].strip()


def _is_self_evident(parameter: Parameter) -> bool:
    is_bounded = parameter.has("minimum") and parameter.has("maximum")
    return is_bounded or parameter.has(
        "enum", "const", "format", "pattern", "properties", "examples"
    )
