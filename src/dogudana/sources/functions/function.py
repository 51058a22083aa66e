"""A user's function, read once and then called with JSON arguments."""

import asyncio
import functools
import inspect
import math
from collections.abc import Callable, Iterator
from decimal import Decimal
from inspect import Parameter
from typing import Any, cast, get_origin

from pydantic import Secret, SecretBytes, SecretStr, TypeAdapter, ValidationError
from pydantic_core import PydanticCustomError, to_json

from dogudana.core import JsonObject
from dogudana.core.threads import in_thread
from dogudana.core.values import tag_numbers
from dogudana.sources.functions.context import Context
from dogudana.sources.functions.docstrings import read_docstring
from dogudana.sources.functions.hints import (
    is_frameworks_context,
    origin_of,
    parts,
    resolve,
    underlying,
)
from dogudana.sources.functions.schemas import schema_of, without_null_default
from dogudana.text import Message, Phrase, SetupError

UNUSABLE = Phrase("{place}: {name}: {reason}", "{place}: {name}: {reason}")
NOT_A_FUNCTION = Phrase(
    "Expected a function, not {given}. Give settings by keyword, as in @shelf.tool(name=...).",
    "{given} は関数ではありません。設定は @shelf.tool(name=...) のように渡してください。",
)
VARIADIC = Phrase(
    "a model can't be told what `{parameter}` takes. Name each parameter, or take a list or dict.",
    "`{parameter}` はモデルに示せません。引数を個別に書くか、list か dict にしてください。",
)
UNBOUND = Phrase(
    "`{parameter}` has no value yet. Add the method of an instance: shelf.tool(instance.method).",
    "`{parameter}` の値がありません。shelf.tool(instance.method) の形で登録してください。",
)
FRAMEWORKS_CONTEXT = Phrase(
    "`{parameter}` is for a framework to fill in, not the model. Make the function a tool of that "
    "framework, and give the tool or its server to shelf.add.",
    "`{parameter}` はモデルではなくフレームワークが渡す引数です。この関数をそのフレームワークの"
    "ツールにして、ツールかそのサーバーを shelf.add に渡してください。",
)
GENERATOR = Phrase(
    "a generator has no single result. Return a list or a Page.",
    "ジェネレーターは結果が一つに定まりません。list か Page を返してください。",
)
UNDEFINED = Phrase(
    "the annotation of `{parameter}` can't be read ({reason}). Define or import its types above "
    "the function, outside `if TYPE_CHECKING`.",
    "`{parameter}` の型注釈を読めません ({reason})。関数より前、`if TYPE_CHECKING` の外で型を定義"
    "またはインポートしてください。",
)
NOT_JSON = Phrase(
    "the type of `{parameter}` has no JSON form ({reason}). Use plain types, a dataclass, a "
    "TypedDict or a pydantic model.",
    "`{parameter}` の型は JSON で表せません ({reason})。基本の型、dataclass、TypedDict、pydantic "
    "のモデルのいずれかを使ってください。",
)


class Function:
    """Raises `SetupError` for a signature that a model could not call."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise SetupError(NOT_A_FUNCTION(given=repr(function)))
        self._function = function
        self._written = written = underlying(function)
        self._is_async = inspect.iscoroutinefunction(function)
        name = getattr(function, "__name__", written.__name__)
        self.name: str = type(function).__name__ if name == "__call__" else name
        self.origin = origin_of(function)
        if inspect.isgeneratorfunction(written) or inspect.isasyncgenfunction(written):
            raise self.unusable(GENERATOR())

        self._signature = inspect.signature(function)
        # What a partial has bound is the author's choice, and not for the model to change.
        bound = function.keywords if isinstance(function, functools.partial) else {}
        typed = [self._typed(p) for p in self._signature.parameters.values() if p.name not in bound]
        self._positional = [p.name for p in typed if p.kind is Parameter.POSITIONAL_ONLY]
        self._contexts = [p.name for p in typed if Context in parts(p.annotation)]
        self.parameters = {p.name: p for p in typed if p.name not in self._contexts}

        self._adapter, self.schema = self._read_parameters()
        properties = self.schema["properties"]
        self.keys = dict(zip(self.parameters, properties, strict=False))
        """Each parameter's key in the schema, which differs if it has an alias."""
        self.secret = [self.keys[p.name] for p in self.parameters.values() if _is_secret(p)]
        docstring = inspect.getdoc(written) or (name == "__call__" and function.__doc__) or ""
        self.description, described = read_docstring(docstring, self.parameters)
        for parameter, key in self.keys.items():
            properties[key] = without_null_default(properties[key])
            if key in self.secret:
                properties[key].pop("default", None)
            if parameter in described:
                properties[key]["description"] = described[parameter]

    @property
    def takes_context(self) -> bool:
        return bool(self._contexts)

    @property
    def returns(self) -> Any:
        return self._hint("return", self._signature.return_annotation)

    def unusable(self, reason: Message) -> SetupError:
        place = f"{self.origin.file}:{self.origin.line}" if self.origin else "Python"
        return SetupError(UNUSABLE(place=place, name=self.name, reason=reason))

    def bind(self, arguments: JsonObject) -> dict[str, Any]:
        """Typed values by parameter name. Raises pydantic's `ValidationError`."""
        if tag_numbers(arguments) is arguments:
            # Read as JSON, so that a strict type still takes a date as text and a tuple as a list.
            values: dict[str, Any] = self._adapter.validate_json(to_json(arguments))
        else:
            # pydantic's JSON parser would round a Decimal.
            values = self._adapter.validate_python(arguments, strict=False)
            self._check_float_range(arguments, values)
        return values

    def _check_float_range(self, arguments: JsonObject, values: dict[str, Any]) -> None:
        """A `float` parameter asks for rounding, but not for 1e400 as infinity or 1e-400 as 0."""
        extremes = [
            (name, number)
            for name, argument in arguments.items()
            for number in _leaves(argument)
            if isinstance(number, Decimal) and number and abs(float(number)) in (0, math.inf)
        ]
        if not extremes:
            return
        bound = _leaves(self._adapter.dump_python(values, warnings=False))
        floats = {value for value in bound if isinstance(value, float)}
        for name, number in extremes:
            if float(number) in floats:
                error = PydanticCustomError("float_range", "Input is outside the range of a float")
                raise ValidationError.from_exception_data(
                    self.name, [{"type": error, "loc": (name,), "input": number}]
                )

    async def run(self, values: dict[str, Any], context: Context | None = None) -> Any:
        keywords = values | dict.fromkeys(self._contexts, context)
        leading = [keywords.pop(name) for name in self._positional]
        try:
            if self._is_async:
                return await self._function(*leading, **keywords)
            value = await in_thread(lambda: self._function(*leading, **keywords))
            return await value if inspect.isawaitable(value) else value
        except SystemExit as exit_:
            raise RuntimeError(f"{self.name} tried to exit the process.") from exit_
        except asyncio.CancelledError as cancelled:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise RuntimeError(f"Something that {self.name} awaited was cancelled.") from cancelled
        finally:
            if context:
                context._end()

    def _typed(self, parameter: Parameter) -> Parameter:
        if parameter.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD):
            raise self.unusable(VARIADIC(parameter=str(parameter).partition(":")[0]))
        if parameter.name in ("self", "cls") and parameter.annotation is Parameter.empty:
            raise self.unusable(UNBOUND(parameter=parameter.name))
        hint = self._hint(parameter.name, parameter.annotation)
        if is_frameworks_context(hint):
            raise self.unusable(FRAMEWORKS_CONTEXT(parameter=parameter.name))
        return parameter.replace(annotation=hint)

    def _hint(self, name: str, annotation: Any) -> Any:
        try:
            return resolve(annotation, self._written)
        except (NameError, AttributeError, SyntaxError, TypeError) as error:
            raise self.unusable(UNDEFINED(parameter=name, reason=error)) from None

    def _read_parameters(self) -> tuple[TypeAdapter[Any], JsonObject]:
        try:
            return _adapter_and_schema(*self.parameters.values())
        except Exception:
            for parameter in self.parameters.values():  # Pydantic doesn't say which it was.
                try:
                    _adapter_and_schema(parameter)
                except Exception as error:
                    raise self.not_json(parameter.name, error) from None
            raise

    def not_json(self, parameter: str, error: Exception) -> SetupError:
        reason = str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
        return self.unusable(NOT_JSON(parameter=parameter, reason=reason))


def _adapter_and_schema(*parameters: Parameter) -> tuple[TypeAdapter[Any], JsonObject]:
    """Pydantic validates a function by calling it, so it is given one that only collects."""

    def collect(**values: Any) -> dict[str, Any]:
        return values

    by_keyword = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in parameters]
    vars(collect)["__signature__"] = inspect.Signature(by_keyword)
    collect.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    adapter: TypeAdapter[Any] = TypeAdapter(cast(Any, collect))
    return adapter, schema_of(adapter, "validation")


def _is_secret(parameter: Parameter) -> bool:
    kinds = (get_origin(part) or part for part in parts(parameter.annotation))
    return any(kind in (SecretStr, SecretBytes, Secret) for kind in kinds)


def _leaves(value: object) -> Iterator[object]:
    if isinstance(value, dict | list | tuple | set | frozenset):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value
