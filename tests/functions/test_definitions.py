from __future__ import annotations

import functools
import socket
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Annotated, Literal, NotRequired, TypedDict

import pytest
from pydantic import BaseModel, Field, SecretStr, field_validator

from dogudana import Page, SetupError, ToolError
from dogudana.schema.validator import validator_for
from dogudana.sources.functions.docstrings import read_docstring
from tests.support.calling import offer_for, run

pytestmark = pytest.mark.anyio


class Size(Enum):
    SMALL = "small"
    LARGE = "large"


class Label(TypedDict):
    title: str
    copies: NotRequired[int]


@dataclass
class Box:
    size: Size


class Tree(BaseModel):
    name: str
    children: list[Tree] = []


def test_the_schema_is_strict_and_lean():
    def pack(
        box: Box,
        label: Label,
        n: Annotated[int, Field(ge=1)] = 1,
        by: Literal["a", "b"] | None = None,
    ):
        """Pack a box.

        Args:
            n: How many.
        """

    definition = offer_for(pack).definition
    closed = {"type": "object", "additionalProperties": False}
    size = {"type": "string", "enum": ["small", "large"]}
    label = {"title": {"type": "string"}, "copies": {"type": "integer"}}
    assert definition.input_schema == closed | {
        "required": ["box", "label"],
        "properties": {
            "box": closed | {"properties": {"size": size}, "required": ["size"]},
            "label": closed | {"properties": label, "required": ["title"]},
            "n": {"type": "integer", "minimum": 1, "default": 1, "description": "How many."},
            "by": {"type": "string", "enum": ["a", "b"]},
        },
    }
    assert (definition.name, definition.description) == ("pack", "Pack a box.")
    assert (definition.origin.file, definition.origin.dialect) == (__file__, "python")


async def test_the_function_gets_typed_values():
    class Local(BaseModel, strict=True):
        day: date

    got = []

    def take(a: Local, /, json: Box, _p: Path, cost: Decimal, size: Size = Field(Size.SMALL)):  # noqa: B008
        got.extend([a, json, _p, cost, size])

    await run(take, {"a": {"day": "2027-01-05"}, "json": {"size": "large"}, "_p": "x", "cost": 0.1})
    expected = [Local(day=date(2027, 1, 5)), Box(Size.LARGE), Path("x"), Decimal("0.1"), Size.SMALL]
    assert got == expected


async def test_a_recursive_type_is_closed_at_every_level():
    def echo(tree: Tree) -> list[Tree]:
        return [tree]

    tree = {"name": "a", "children": [{"name": "b", "children": []}]}
    assert (await run(echo, {"tree": tree})).data == [tree]
    tree["children"][0]["children"].append({"name": "c", "colour": 1})
    assert "tree.children.0.children.0.colour" in (await run(echo, {"tree": tree})).error.message


async def test_methods_partials_and_callable_objects():
    class Till:
        def add(self, a: int, b: int) -> int:
            return a + b

        async def __call__(self, a: int) -> int:
            return -a

    partial = functools.partial(Till().add, b=10)
    assert (await run(Till().add, {"a": 1, "b": 2})).data == 3
    assert (await run(partial, {"a": 1})).data == 11
    assert not (await run(partial, {"a": 1, "b": 2})).ok
    assert (await run(Till(), {"a": 1})).data == -1


async def test_a_validator_refuses_before_any_effect():
    class Stay(BaseModel):
        nights: int

        @field_validator("nights")
        @classmethod
        def even(cls, nights):
            raise ValueError("must be even")

    def book(stay: Stay):
        pytest.fail("ran")

    with pytest.raises(ToolError, match=r"INVALID_ARGUMENTS.*stay\.nights: must be even"):
        await run(book, {"stay": {"nights": 1}})


@pytest.mark.parametrize(
    ("annotation", "value", "data"),
    [
        ("Box", Box(Size.SMALL), {"size": "small"}),
        ("Box | None", Box(Size.SMALL), {"size": "small"}),
        ("Box | None", None, None),
        ("str | None", "text", "text"),
        ("list[int]", [1], [1]),
        ("datetime", datetime(2027, 1, 5), "2027-01-05T00:00:00"),
        ("dict[str, Decimal]", {"a": Decimal("1.10")}, {"a": "1.10"}),
    ],
)
async def test_a_result_conforms_to_the_output_schema(annotation, value, data):
    def give():
        return value

    give.__annotations__["return"] = annotation
    result, schema = await run(give), offer_for(give).definition.output_schema
    assert result.data == data
    assert schema["type"] == "object"
    assert validator_for(schema).is_valid(result.structured)


async def test_text_is_text_alone_and_a_broken_promise_is_a_crash():
    def greet() -> str:
        return "hi"

    def count() -> int:
        return "many"

    assert offer_for(greet).definition.output_schema is None
    assert ((result := await run(greet)).text, result.structured) == ("hi", None)
    with pytest.raises(TypeError, match="return annotation"):
        await run(count)


async def test_pages_join_up():
    def numbers(cursor: str | None = None) -> Page[int]:
        return Page.of(range(5), limit=2, cursor=cursor)

    pages = [(await run(numbers)).data]
    while pages[-1]["has_more"]:
        pages.append((await run(numbers, {"cursor": pages[-1]["next_cursor"]})).data)
    assert [page["items"] for page in pages] == [[0, 1], [2, 3], [4]]
    assert (pages[0]["approx_total"], pages[0]["truncated"]) == (5, True)
    with pytest.raises(ToolError, match=r"INVALID_ARGUMENTS.*cursor"):
        await run(numbers, {"cursor": "-1"})


def test_settings_and_secrets():
    def log_in(key: SecretStr | None = "hunter2"): ...

    offer = offer_for(log_in, name="sign_in", description="Sign in.", risk="write")
    assert (offer.definition.name, offer.definition.description) == ("sign_in", "Sign in.")
    assert offer.settings == {"risk": "write", "parameters": {"key": {"secret": True}}}
    assert "hunter2" not in repr(offer.definition)


def spread(*paths: str): ...
def unknown(a: Missing): ...  # noqa: F821
def opaque(a: int, link: socket.socket): ...
def opaque_result() -> socket.socket: ...
def stream():
    yield 1


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (spread, r"\*paths"),
        (unknown, "Missing"),
        (opaque, "`link`"),
        (opaque_result, "`return`"),
        (stream, "generator"),
        (lambda: 1, "name"),
    ],
)
def test_an_unusable_signature_is_named_with_its_place(function, words):
    with pytest.raises(SetupError, match=rf"test_definitions\.py:\d+: .*{words}"):
        offer_for(function)


@pytest.mark.parametrize(
    "section",
    [
        "Args:\n    a (int): The first,\n        in yen: whole.\n\n    b: Other.",
        "引数：\n    a（int）：The first, in yen: whole.\n    b: Other.",
        "Parameters\n----------\na : int\n    The first,\n    in yen: whole.\nb\n    Other.",
        ":param int a: The first,\n    in yen: whole.\n:type a: int\n:param b: Other.",
    ],
)
def test_only_the_parameters_leave_a_docstring(section):
    description, described = read_docstring(f"Add.\n\n{section}\n\nReturns\n-------\nA sum.", "ab")
    assert description == "Add.\n\nReturns\n-------\nA sum."
    assert described == {"a": "The first, in yen: whole.", "b": "Other."}
