"""A callable's annotations, as types that pydantic can use."""

import functools
import inspect
import operator
import sys
import typing
from collections.abc import Callable, Iterator
from types import SimpleNamespace, UnionType
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

import typing_extensions
from pydantic import Field
from pydantic.fields import FieldInfo

from dogudana.core import Origin

_DESCRIBING = ("documentation", "description", "help")
_CONTEXTS = {
    "agents": {"RunContextWrapper"},
    "fastmcp": {"Context"},
    "langchain_core": {"InjectedToolArg", "RunnableConfig", "_DirectlyInjectedToolArg"},
    "mcp": {"Context"},
    "pydantic_ai": {"RunContext"},
}


def underlying(function: Callable[..., Any]) -> Any:
    """What was written with `def`, beneath partials, decorators and callable objects."""
    inner = inspect.unwrap(function)
    if isinstance(inner, functools.partial):
        return underlying(inner.func)
    if inspect.isroutine(inner) or inspect.isclass(inner):
        return inner
    return underlying(type(inner).__call__)


def origin_of(function: Callable[..., Any]) -> Origin | None:
    code = getattr(underlying(function), "__code__", None)
    return code and Origin(code.co_filename, code.co_firstlineno, dialect="python")


def resolve(annotation: Any, function: Any) -> Any:
    """The type that an annotation of `function` means. Raises `NameError` for an unknown name."""
    if annotation is inspect.Parameter.empty:
        return Any
    holder = SimpleNamespace(__annotations__={"hint": annotation})
    module = getattr(function, "__globals__", {})
    hints = typing.get_type_hints(holder, module, _enclosing_names(function), include_extras=True)
    hint = _portable(hints["hint"])
    described = description_in(hint)
    return Annotated[hint, Field(description=described)] if described else hint


def description_in(hint: Any) -> str | None:
    """What `Annotated` says of a value in another library's way, which pydantic ignores."""
    if get_origin(hint) in (Union, UnionType, Required, NotRequired):
        return next(filter(None, map(description_in, get_args(hint))), None)
    notes = get_args(hint)[1:] if get_origin(hint) is Annotated else ()
    if any(isinstance(note, FieldInfo) and note.description for note in notes):
        return None
    for note in reversed(notes):
        # Plain text; `Doc`; msgspec's `Meta`; Typer's and Cyclopts's parameters.
        for text in (note, *(getattr(note, key, None) for key in _DESCRIBING)):
            if isinstance(text, str) and text.strip():
                return inspect.cleandoc(text)
    return None


def parts(hint: Any) -> Iterator[Any]:
    """A type, and all that it is made of: `list[int] | None` includes `int`."""
    yield hint
    for argument in get_args(hint):
        yield from parts(argument)


def is_frameworks_context(hint: Any) -> bool:
    """Whether an agent framework would fill in a parameter of this type, unseen by the model."""
    kinds = (get_origin(part) or part for part in parts(hint))
    return any(
        base.__name__ in _CONTEXTS.get(base.__module__.partition(".")[0], ())
        for kind in kinds
        for base in (kind if isinstance(kind, type) else type(kind)).__mro__
    )


def _enclosing_names(function: Any) -> dict[str, Any]:
    """The locals of the running code that defines `function`, which its annotations may name."""
    code = getattr(function, "__code__", None)
    frame = inspect.currentframe()
    while frame and not any(constant is code for constant in frame.f_code.co_consts):
        frame = frame.f_back
    return dict(frame.f_locals) if frame and code else {}


def _portable(hint: Any, within: tuple[Any, ...] = ()) -> Any:
    """Before Python 3.12, pydantic takes a `TypedDict` only from `typing_extensions`."""
    if sys.version_info >= (3, 12) or hint in within:
        return hint
    if typing.is_typeddict(hint):
        fields = {
            name: _portable(field, (*within, hint))
            for name, field in typing.get_type_hints(hint, include_extras=True).items()
        }
        make: Any = typing_extensions.TypedDict
        twin = make(hint.__name__, fields, total=hint.__total__)
        twin.__doc__, twin.__required_keys__ = hint.__doc__, hint.__required_keys__
        return twin
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal or not any(map(typing.is_typeddict, parts(hint))):
        return hint
    if origin is Annotated:
        return Annotated[_portable(arguments[0], within), *arguments[1:]]
    ported = tuple(_portable(argument, within) for argument in arguments)
    if origin in (Union, UnionType):
        return functools.reduce(operator.or_, ported)
    return origin[ported if len(ported) > 1 else ported[0]]
