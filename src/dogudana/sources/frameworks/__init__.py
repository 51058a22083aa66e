"""Agent frameworks, both ways: their tools on a shelf, and a shelf's tools in their agents.

Each framework has one module, imported only when it is used, with two functions: `adopt` takes
one of its objects, and `native` makes one of its tools.
"""

import inspect
import re
from importlib import import_module
from types import ModuleType
from typing import Any

from dogudana.sources.frameworks.adopted import NOT_A_FUNCTION, Adopted, unusable
from dogudana.sources.frameworks.bridge import Bridge
from dogudana.text import Phrase, SetupError

UNKNOWN = Phrase(
    "There is no framework {name!r}. Choose from: {known}.",
    "フレームワーク {name!r} はありません。次から選んでください: {known}。",
)
NOT_INSTALLED = Phrase(
    "Tools for {name} need {module}. Install it with `pip install {name}`.",
    "{name} 用のツールには {module} が必要です。`pip install {name}` でインストールしてください。",
)

# By the name that users give, which is also the one to install.
_MODULES = {
    "langchain": "langchain",
    "openai-agents": "openai_agents",
    "pydantic-ai": "pydantic_ai",
}
_BY_PACKAGE = {
    "langchain_core": "langchain",
    "agents": "openai_agents",
    "pydantic_ai": "pydantic_ai",
}


def adopt(thing: object) -> list[Adopted]:
    """The tools in a framework's object. Empty if it belongs to no framework."""
    packages = (base.__module__.partition(".")[0] for base in type(thing).__mro__)
    module = next(filter(None, map(_BY_PACKAGE.get, packages)), None)
    # pydantic-ai takes bare functions, which only their context gives away.
    if inspect.isroutine(thing) and _takes_run_context(thing):
        module = "pydantic_ai"
    if module is None:
        return []
    tools: list[Adopted] = _adapter(module).adopt(thing)
    if not tools:
        raise unusable(None, type(thing).__name__, NOT_A_FUNCTION())
    return tools


def native_tools(framework: str, bridges: list[Bridge]) -> list[Any]:
    if framework not in _MODULES:
        raise SetupError(UNKNOWN(name=framework, known=", ".join(_MODULES)))
    return [*map(_adapter(_MODULES[framework]).native, bridges)]


def _takes_run_context(function: Any) -> bool:
    first = next(iter(inspect.signature(function).parameters.values()), None)
    return first is not None and bool(re.search(r"\bRunContext\b", str(first.annotation)))


def _adapter(module: str) -> ModuleType:
    try:
        return import_module(f"{__name__}.{module}")
    except ModuleNotFoundError as error:
        raise SetupError(NOT_INSTALLED(module=error.name, name=module.replace("_", "-"))) from None
