"""A case's expectation in another shelf's words, found through both shelves' overlays."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from dogudana.core import JsonObject, Tool
from dogudana.evals.argument_match import accepts, is_default
from dogudana.evals.cases import ExpectedCall


def translate(
    expected: ExpectedCall, tools: Sequence[Tool], others: Sequence[Tool] = ()
) -> list[ExpectedCall]:
    """The calls among `tools` that do what is expected; none if no tool can.

    A case may use the names of `tools`, of `others` or of the servers behind them.
    """
    home = _home(expected, [*tools, *others])
    if home and home in tools:
        return [_with_defaults(expected, home)]
    at_source = _to_source(expected, home) if home else expected
    kin = [tool for tool in tools if tool.offer.definition.name == at_source.tool]
    if home:
        # Two servers may each have a tool of this name.
        kin = [tool for tool in kin if tool.server == home.server] or kin
    if not kin:
        return [expected] if any(tool.name == expected.tool for tool in tools) else []
    return [_from_source(at_source, tool) for tool in kin if _can_do(at_source, tool)]


def names_of(tool: Tool) -> tuple[str, str, str]:
    """The model's, the shelf file's and the server's."""
    return tool.name, tool.key, tool.offer.definition.name


def canned_results(
    results: JsonObject, tools: Sequence[Tool], others: Sequence[Tool]
) -> JsonObject:
    """A case's results under the names of `tools`, so that both shelves of a pair get them."""
    canned = {
        kin.tool: result
        for name, result in results.items()
        for kin in translate(ExpectedCall(name), tools, others)
    }
    for tool in tools:
        for name in reversed(names_of(tool)):
            if name in results:
                canned[tool.name] = results[name]
    return canned


def _home(expected: ExpectedCall, tools: Sequence[Tool]) -> Tool | None:
    """The tool whose names the case uses. None if it uses a server's own."""
    named = [tool for tool in tools if tool.name == expected.tool]
    for tool in named:
        if expected.arguments.keys() <= tool.definition.parameters.keys():
            return tool
    return next((tool for tool in named if tool.offer.definition.name != expected.tool), None)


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
        accepts(expected.arguments[name], value, exact=True)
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
    implied = {n for n, value in sent.items() if accepts(expected.arguments.get(n, []), value)}
    return replace(expected, optional=expected.optional | implied)


def _renamed(expected: ExpectedCall, tool: str, names: Mapping[str, str]) -> ExpectedCall:
    return replace(
        expected,
        tool=tool,
        arguments={names.get(name, name): v for name, v in expected.arguments.items()},
        optional=frozenset(names.get(name, name) for name in expected.optional),
    )
