import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice

from dogudana.audit.rule import Example, Hit, sample, shelf_rule
from dogudana.audit.rules.synonyms import FILLER
from dogudana.audit.subject import Scope, Subject
from dogudana.core import Failure, Severity
from dogudana.inference.verbs import RISK_OF_VERB
from dogudana.schema.parameters import Parameter, pieces_of
from dogudana.text import Phrase

FROM_TOOL = Phrase(
    "Its description is word for word that of `{other}`, which does another job.",
    "説明が、別の仕事をする `{other}` のものと一字一句同じです。",
)
FROM_TOOLS_PARAMETER = Phrase(
    "`{name}` is described as in `{other}`, and still speaks of “{word}”.",
    "`{name}` の説明が `{other}` のものと同じで、「{word}」のままになっています。",
)
FROM_OWN_TOOL = Phrase(
    "`{name}` has the tool's description, and none of its own.",
    "`{name}` の説明がツールの説明と同じで、この引数の説明になっていません。",
)
_FIRST = Phrase("The first day of the period", "集計する期間の最初の日")
_LAST = Phrase("The last day of the period", "集計する期間の最後の日")
_TO_READ = re.compile(
    r"\bto (?:retrieve|get|fetch|read|view)\.?$|^(?:取得|参照|表示)(?:する|したい)"
)
_ENDS = re.compile(
    r"\b(?:first|last|start|end|source|destination|earliest|latest)\b"
    "|最初|最後|開始|終了|出[発发]|到[着达]"
)
_ALTERING = ("delete", "remove", "cancel", "update", "edit", "archive")
_COMMAS = re.compile("[,、]")
_SHORTEST = 5
_FEW = 4


@shelf_rule(
    Severity.WARNING,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "`{name}` has the same description as `{other}`, so nothing tells them apart.",
        "`{name}` の説明が `{other}` と同じで、違いが分かりません。",
    ),
    why=Phrase(
        "Text was copied from another parameter or tool, and not changed. It describes the wrong "
        "thing, and the model believes it. It is only `info` when the text may hold for both.",
        "ほかのパラメーターやツールの説明を写したまま、直していません。別のものの説明を、"
        "モデルはそのまま信じます。どちらにも当てはまり得る説明なら `info` です。",
    ),
    cure=Phrase("Describe this one itself.", "それ自身の説明に書き直してください。"),
    bad=Example(sample("get_sales", start=_FIRST, end=_FIRST)),
    good=Example(sample("get_sales", start=_FIRST, end=_LAST)),
)
def copied_description(scope: Scope) -> Iterator[Hit]:
    for tools in scope.servers:
        authors: dict[str, Subject] = {}
        shared: dict[tuple[str, str], list[tuple[Subject, Parameter]]] = defaultdict(list)
        names: dict[str, set[str]] = defaultdict(set)
        for one in chain.from_iterable(tool.outer for tool in tools):
            names[one.description].add(one.name)
        for tool in tools:
            other = authors.setdefault(tool.description, tool)
            # With the same verb they are rivals, which `overlapping-tools` reports.
            if len(tool.description) >= _SHORTEST and other.verb != tool.verb:
                yield Hit("/description", tool=tool, says=FROM_TOOL, other=other.name)
            yield from _within(tool, names)
            for one in tool.outer:
                if one.description == tool.description and len(tool.outer) > 1 and one.description:
                    yield Hit(one.pointer, tool=tool, says=FROM_OWN_TOOL, name=one.name)
                shared[one.name, one.description].append((tool, one))
        for uses in shared.values():
            if copies := [*_from_a_read(uses)]:
                yield from copies
                continue
            if 1 < len(uses) <= _FEW:  # What many tools share is meant to be general.
                for tool, one in uses:
                    hits = (_across(tool, one, other) for other, _ in uses if other is not tool)
                    yield from islice(chain.from_iterable(hits), 1)


def _within(tool: Subject, names: dict[str, set[str]]) -> Iterator[Hit]:
    firsts: dict[str, Parameter] = {}
    for one in tool.outer:
        other = firsts.setdefault(one.description, one)
        if other is one or len(one.description) < _SHORTEST:
            continue
        if one.types != other.types and not _fits_only_one(one, other):
            continue
        # Among many, or between numbered ones, it is a note that holds for each. So is the text
        # of `target`, on `start_target` and `end_target`.
        is_pair = sum(each.description == one.description for each in tool.outer) == 2
        is_pair = is_pair and not (one.last == other.last and one.last in names[one.description])
        # A list of the forms that a value may take holds for both.
        is_pair = is_pair and len(_COMMAS.findall(one.description)) < 2
        is_pair = is_pair and not (one.description.isascii() and " " not in one.description)
        if is_pair and not any(map(str.isdigit, one.pieces)) and one.pieces != other.pieces:
            severity = None if _fits_only_one(one, other) else Severity.INFO
            yield Hit(one.pointer, tool=tool, severity=severity, name=one.name, other=other.name)


def _fits_only_one(one: Parameter, other: Parameter) -> bool:
    """Otherwise it is a note, such as a format, that holds for both."""
    said = {*pieces_of(one.description)}
    ours, theirs = {*one.pieces} - {*other.pieces}, {*other.pieces} - {*one.pieces}
    names_one = said.isdisjoint(ours - {"a"}) != said.isdisjoint(theirs - {"a"})
    return names_one or len({*_ENDS.findall(one.description.lower())}) == 1


def _from_a_read(uses: list[tuple[Subject, Parameter]]) -> Iterator[Hit]:
    """A read's "the order to retrieve", on a tool that deletes or updates the order."""
    reader = next((tool for tool, _ in uses if tool.reads), None)
    if reader and (said := _TO_READ.search(uses[0][1].description)):
        for tool, one in uses:
            if tool.verb in _ALTERING and not tool.reads:
                yield Hit(
                    one.pointer,
                    tool=tool,
                    says=FROM_TOOLS_PARAMETER,
                    name=one.name,
                    other=reader.name,
                    word=said[0].rstrip("."),
                )


def _across(tool: Subject, parameter: Parameter, other: Subject) -> Iterator[Hit]:
    """The text has the other's verb or object, and nothing else in this tool's definition does."""
    theirs, ours = {*other.pieces} - {*tool.pieces}, {*tool.pieces} - {*other.pieces}
    said = pieces_of(parameter.description)
    is_sibling = len(theirs) == len(ours) == 1
    swaps_verb = is_sibling and theirs | ours <= RISK_OF_VERB.keys()
    # As the purpose: "the order to update".
    swaps_verb = swaps_verb and not other.reads and "to" in said
    suspects = theirs if swaps_verb else theirs.intersection(other.pieces[-1:])
    for word in suspects.intersection(said) if ours.isdisjoint(said) else ():
        is_own = word in pieces_of(tool.description) or any(
            word in one.pieces for one in tool.outer
        )
        if not is_own and (swaps_verb or (word not in FILLER and word not in RISK_OF_VERB)):
            yield Hit(
                parameter.pointer,
                tool=tool,
                says=FROM_TOOLS_PARAMETER,
                severity=None if is_sibling else Severity.INFO,
                name=parameter.name,
                other=other.name,
                word=word,
            )
