"""A working task-level tool to start from, as Python source, for tools that go together."""

import keyword
import re
from collections.abc import Collection, Sequence
from typing import Protocol

from dogudana.core import Definition, Policy
from dogudana.schema.walk import required_of, resolve, types_of

_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
_TYPES |= {"array": "list", "object": "dict"}


class Step(Protocol):
    """A tool of a shelf, or of an audit."""

    @property
    def key(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def definition(self) -> Definition: ...
    @property
    def policy(self) -> Policy: ...


def task_template(steps: Sequence[Step]) -> str:
    """Steps share a parameter of one name and type. Tools' names are written only as literals."""
    variables: dict[tuple[str, str], str] = {}
    body = []
    for tool in steps:
        schema, arguments = tool.definition.input_schema, []
        for name in required_of(schema):
            kinds = types_of(resolve(tool.definition.parameters.get(name), schema))
            kind = _TYPES.get(kinds[0], "object") if len(kinds) == 1 else "object"
            taken = {*variables.values(), "context"}
            variable = variables.setdefault((name, kind), _identifier(name, taken))
            arguments.append(f"{name!r}: {variable}")
        call = f"context.call({(tool.key or tool.name)!r}, {{{', '.join(arguments)}}})"
        body.append(f"        {tool.name!r}: (await {call}).unwrap(),")
    parameters = [f"{variable}: {kind}" for (_, kind), variable in variables.items()]
    name = _identifier(f"{steps[0].name}_and_{steps[-1].name}"[:60], ())
    risk = max((tool.policy.risk for tool in steps), key=lambda risk: risk.level)
    uses = [tool.key or tool.name for tool in steps]
    signature = ", ".join([*parameters, "context: Context"])
    return "\n".join(
        [
            "from dogudana import Context, Shelf\n",
            "shelf = Shelf('tasks')\n\n",
            f"@shelf.tool(risk={risk.value!r}, uses={uses!r})",
            f"async def {name}({signature}) -> dict[str, object]:",
            '    """Say here which task this does, and name the function for it."""',
            "    return {",
            *body,
            "    }",
        ]
    )


def _identifier(name: str, taken: Collection[str]) -> str:
    word = re.sub(r"\W", "_", name, flags=re.ASCII).strip("_")
    word = word if word[:1].isalpha() else f"value_{word}".rstrip("_")
    while word in taken or keyword.iskeyword(word):
        word += "_"
    return word
