"""Prepares cases for one shelf: the tools to offer, and the expected calls in its names."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

from dogudana.core import Definition, JsonObject, Tool
from dogudana.evals.argument_match import accepts, is_default, is_valid
from dogudana.evals.cases import Case, ExpectedCall
from dogudana.evals.scoring import PreparedCase
from dogudana.shelf import Shelf
from dogudana.text import Phrase, SetupError, nearest

NO_SUCH_TOOL = Phrase(
    'it expects "{tool}", which the model is not given. The nearest tools are: {names}.',
    "期待するツール「{tool}」は、モデルに渡されません。近い名前: {names}。",
)
STRAY_RESULT = Phrase(
    '"results" names "{tool}", which is no tool. The nearest are: {names}.',
    '"results" の「{tool}」というツールはありません。近い名前: {names}。',
)
NO_TOOLS = Phrase(
    'there are no tools to offer. Name a shelf with --shelf, or give the case "tools".',
    '渡すツールがありません。--shelf でシェルフを指定するか、ケースに "tools" を書いてください。',
)
CANNOT_PASS = Phrase(
    "Cases that expect a parameter which their tool lacks: {count}. The first is {place} ({name}).",
    "ツールにないパラメーターを期待するケースが {count} 件あります。最初は {place}（{name}）です。",
)

READ_MORE = "read_more"


def reachable_tools(shelf: Shelf, role: str | None) -> list[Tool]:
    """The tools that a model can reach, listed or found by search, without the built-in ones."""
    if failure := next(iter(shelf.catalog.failures.values()), None):
        # Its missing tools would be scored as the model's fault.
        raise SetupError(failure.message)
    return shelf.catalog.usable(role)


def prepare_cases(
    shelf: Shelf, cases: Sequence[Case], role: str | None, others: Sequence[Tool] = ()
) -> list[PreparedCase]:
    """`others` are the tools of a shelf that this one is compared with.

    Raises `SetupError` for a case that neither shelf could pass.
    """
    tools = reachable_tools(shelf, role)
    reachable = {tool.name: tool.definition for tool in tools}
    for_one_call, for_tasks = _offered(shelf, role)
    known = {name for tool in [*shelf.catalog.tools(), *others] for name in names_of(tool)}
    prepared_cases = []
    for case in cases:
        if case.tools is not None:
            prepared_cases.append(_with_own_tools(case, case.tools))
            continue
        if not tools:
            raise case.fault(NO_TOOLS())
        if stray := sorted(case.results.keys() - known):
            close = ", ".join(nearest(stray[0], known, cutoff=0))
            raise case.fault(STRAY_RESULT(tool=stray[0], names=close))
        steps = [translate(expected, tools, others) for expected in case.calls]
        for expected, step in zip(case.calls, steps, strict=True):
            if not step and not translate(expected, others, tools):
                raise _no_such_tool(case, expected.tool, list(reachable))
        offered = for_tasks if case.is_task else for_one_call
        results = canned_results(case.results, tools, others)
        prepared_cases.append(PreparedCase(case, offered, reachable, steps, results))
    return prepared_cases


def carried_over(
    prepared_cases: Sequence[PreparedCase], shelf: Shelf, redesign: Shelf, role: str | None
) -> list[PreparedCase]:
    """Cases that were prepared for `shelf`, expecting the same calls of the servers by `redesign`.

    No name is looked up again, so a design gains nothing by giving one tool another's name.
    """
    before = {tool.name: tool for tool in reachable_tools(shelf, role)}
    after = reachable_tools(redesign, role)
    successors = {
        name: [new for new in after if _origin(new) == _origin(old)] for name, old in before.items()
    }
    for_one_call, for_tasks = _offered(redesign, role)
    reachable = {tool.name: tool.definition for tool in after}

    def carried(step: Sequence[ExpectedCall]) -> list[ExpectedCall]:
        calls = ((_to_source(one, before[one.tool]), before[one.tool]) for one in step)
        return [
            _from_source(call, new)
            for call, old in calls
            for new in successors[old.name]
            if _can_do(call, new) and _still_takes(call, old, new)
        ]

    return [
        PreparedCase(
            one.case,
            for_tasks if one.case.is_task else for_one_call,
            reachable,
            [carried(step) for step in one.steps],
            {new.name: v for name, v in one.results.items() for new in successors.get(name, ())},
        )
        for one in prepared_cases
    ]


def _origin(tool: Tool) -> tuple[str, str]:
    return tool.server, tool.offer.definition.name


def _still_takes(call: ExpectedCall, old: Tool, new: Tool) -> bool:
    """Whether the new tool sends nothing unasked, and would not refuse what is expected."""

    def takes(tool: Tool, name: str) -> bool:
        seen_as = tool.policy.name_for_model(name)
        return any(is_valid(value, seen_as, tool.definition) for value in call.arguments[name])

    fixed, source = new.policy.fixed, new.offer.definition
    unasked = fixed.keys() - call.arguments.keys() - call.optional
    needed = call.arguments.keys() - call.optional - fixed.keys()
    return (call.open or all(is_default(fixed[name], name, source) for name in unasked)) and all(
        takes(new, name) for name in needed if takes(old, name)
    )


def _offered(shelf: Shelf, role: str | None) -> tuple[list[Definition], list[Definition]]:
    """For a single call, which has no result for `read_more` to page through, and for a task."""
    listed = shelf.catalog.listed(role)
    for_one_call = [t.definition for t in listed if not (t.builtin and t.name == READ_MORE)]
    return for_one_call, [tool.definition for tool in listed]


def warn_of_unknown_parameters(prepared_cases: Sequence[PreparedCase], shelf: Shelf) -> None:
    """A misspelt parameter makes a case fail whatever the model does."""
    stray = {
        prepared.case.place: name
        for prepared in prepared_cases
        for step in prepared.steps
        for expected in step[:1]
        for name in expected.arguments.keys() - expected.optional
        if name not in prepared.tools[expected.tool].parameters
    }
    for place, name in list(stray.items())[:1]:
        remark = CANNOT_PASS.say(shelf.language, count=len(stray), place=place, name=name)
        logging.getLogger("dogudana").warning("%s", remark)


def _with_own_tools(case: Case, tools: Sequence[Definition]) -> PreparedCase:
    by_name = {tool.name: tool for tool in tools}
    for expected in case.calls:
        if expected.tool not in by_name:
            raise _no_such_tool(case, expected.tool, list(by_name))
    return PreparedCase(case, tools, by_name, [[expected] for expected in case.calls])


def _no_such_tool(case: Case, tool: str, known: Sequence[str]) -> SetupError:
    return case.fault(
        NO_SUCH_TOOL(tool=tool, names=", ".join(nearest(tool, known, cutoff=0)) or "-")
    )


def translate(
    expected: ExpectedCall, tools: Sequence[Tool], others: Sequence[Tool] = ()
) -> list[ExpectedCall]:
    """The calls among `tools` that do what is expected; none if no tool can.

    A case may use the names of `tools`, of `others` or of the servers behind them.
    """
    named = _tool_named_by(expected, [*tools, *others])
    if named and named in tools:
        return [_with_defaults(expected, named)]
    at_source = _to_source(expected, named) if named else expected
    matching = [tool for tool in tools if tool.offer.definition.name == at_source.tool]
    if named:
        # Two servers may each have a tool of this name.
        matching = [tool for tool in matching if tool.server == named.server] or matching
    if not matching:
        return [expected] if any(tool.name == expected.tool for tool in tools) else []
    return [_from_source(at_source, tool) for tool in matching if _can_do(at_source, tool)]


def names_of(tool: Tool) -> tuple[str, str, str]:
    """The model's, the shelf file's and the server's."""
    return tool.name, tool.key, tool.offer.definition.name


def canned_results(
    results: JsonObject, tools: Sequence[Tool], others: Sequence[Tool]
) -> JsonObject:
    """A case's results under the names of `tools`, so that both shelves of a pair get them."""
    canned = {
        matching.tool: result
        for name, result in results.items()
        for matching in translate(ExpectedCall(name), tools, others)
    }
    for tool in tools:
        for name in reversed(names_of(tool)):
            if name in results:
                canned[tool.name] = results[name]
    return canned


def _tool_named_by(expected: ExpectedCall, tools: Sequence[Tool]) -> Tool | None:
    """The tool whose names the case uses. None if it uses a server's own."""
    namesakes = [tool for tool in tools if tool.name == expected.tool]
    for tool in namesakes:
        if expected.arguments.keys() <= tool.definition.parameters.keys():
            return tool
    return next((tool for tool in namesakes if tool.offer.definition.name != expected.tool), None)


def _to_source(expected: ExpectedCall, tool: Tool) -> ExpectedCall:
    source, fixed = tool.offer.definition, tool.policy.fixed
    called = _renamed(expected, source.name, tool.policy.renamed)
    implied = {name for name, value in fixed.items() if is_default(value, name, source)}
    return replace(
        called,
        arguments={**called.arguments, **{name: [value] for name, value in fixed.items()}},
        optional=called.optional | implied,
    )


def _can_do(expected: ExpectedCall, tool: Tool) -> bool:
    """Whether the values that the tool fixes are ones that the case accepts."""
    return all(
        accepts(expected.arguments[name], value)
        for name, value in tool.policy.fixed.items()
        if name in expected.arguments
    )


def _from_source(expected: ExpectedCall, tool: Tool) -> ExpectedCall:
    fixed = tool.policy.fixed
    free = {name: v for name, v in expected.arguments.items() if name not in fixed}
    names = {theirs: ours for ours, theirs in tool.policy.renamed.items()}
    return _with_defaults(_renamed(replace(expected, arguments=free), tool.name, names), tool)


def _with_defaults(expected: ExpectedCall, tool: Tool) -> ExpectedCall:
    """An argument may be left out if an overlay then sends an accepted value."""
    sent = {tool.policy.name_for_model(name): v for name, v in tool.policy.defaults.items()}
    accepted = expected.arguments
    implied = {n for n, v in sent.items() if accepts(accepted.get(n, []), v, expected.match)}
    return replace(expected, optional=expected.optional | implied)


def _renamed(expected: ExpectedCall, tool: str, names: Mapping[str, str]) -> ExpectedCall:
    return replace(
        expected,
        tool=tool,
        arguments={names.get(name, name): v for name, v in expected.arguments.items()},
        optional=frozenset(names.get(name, name) for name in expected.optional),
    )
