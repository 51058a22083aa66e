"""What a Python tool returns arrives whole, and what describes its parameters is shown."""

import base64
import json
import math
from dataclasses import dataclass
from decimal import Decimal
from types import MappingProxyType
from typing import Annotated, Any, NotRequired, TypedDict

import jsonschema_rs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp.server.mcpserver import Image
from mcp.types import CallToolResult, ImageContent, TextContent
from pydantic import Base64Bytes, BaseModel, Field, SecretStr, computed_field, field_serializer
from typing_extensions import Doc

from dogudana import File, Shelf
from dogudana.sources.functions.output import Output
from tests.support.serving import OLD, connected

RAW, ENCODED = b"\xfe\xed\xfa\xce", "/u36zg=="
IMAGE = {"type": "image", "data": ENCODED, "mimeType": "image/png"}


def shelf_giving(value, annotation=Any):
    def give():
        return value

    give.__annotations__["return"] = annotation
    shelf = Shelf("values")
    shelf.tool(give, risk="read")
    return shelf


def returned(value, annotation=Any):
    return shelf_giving(value, annotation).call_sync("give")


class Row(BaseModel):
    digest: bytes
    score: float = 0.5
    extra: Any = None


@dataclass
class Reading:
    value: float
    raw: bytes | None = None


@pytest.mark.parametrize(
    ("value", "annotation", "data"),
    [
        ({"digest": RAW}, dict, {"digest": ENCODED}),
        ([b"ab", bytearray(RAW)], Any, ["YWI=", ENCODED]),
        (Row(digest=RAW), Row, {"digest": ENCODED, "score": 0.5, "extra": None}),
        (
            [Row(digest=RAW, score=math.nan, extra=[math.inf, RAW])],
            Any,
            [{"digest": ENCODED, "score": "NaN", "extra": ["Infinity", ENCODED]}],
        ),
        (Reading(-math.inf, RAW), Any, {"value": "-Infinity", "raw": ENCODED}),
        (Reading(1.0), bytes | Reading, {"value": 1.0, "raw": None}),
        (np.int64(7), int, 7),
        (np.float32(0.5), float, 0.5),
        (np.float32(0.1), Any, 0.1),
        ({np.int64(1): np.bool_(True)}, Any, {"1": True}),
        (np.array([[1.5, np.nan]]), np.ndarray, [[1.5, "NaN"]]),
        (np.array([0.1, np.inf], "float32"), np.typing.NDArray[np.float32], [0.1, "Infinity"]),
        ([np.datetime64("2027-01-05", "ns")], Any, ["2027-01-05T00:00:00.000000000"]),
        (MappingProxyType({"a": range(2)}), Any, {"a": [0, 1]}),
    ],
)
def test_a_value_with_no_plain_json_form_arrives(value, annotation, data):
    result = returned(value, annotation)
    assert (result.error, result.data, result.notices) == (None, data, ())


@given(st.binary(), st.floats())
def test_any_bytes_and_any_float_can_be_read_back(raw, number):
    for hint in (Any, Row):
        data = Output(hint).result(Row(digest=raw, score=number)).data
        assert base64.b64decode(data["digest"], validate=True) == raw
        assert repr(float(data["score"])) == repr(number)


def test_a_models_own_serializers_still_hold():
    class Account(BaseModel):
        key: bytes
        token: SecretStr
        photo: Base64Bytes
        rate: float

        @field_serializer("key", when_used="json")
        def hide(self, key):
            return "hidden"

        @computed_field
        def doubled(self) -> float:
            return 2 * self.rate

    account = Account(key=RAW, token="t", photo=ENCODED, rate=math.inf)
    shown = {"key": "hidden", "token": "**********", "photo": ENCODED}
    assert returned(account).data == shown | {"rate": "Infinity", "doubled": "Infinity"}


@pytest.mark.parametrize(
    ("value", "annotation"),
    [(math.nan, float), (math.nan, float | None), (Decimal("NaN"), Decimal)],
)
def test_nan_where_a_number_was_promised_is_named(value, annotation):
    assert returned(value, annotation).data == "NaN"


def test_an_unknown_object_is_printed_and_said_to_be():
    class Receipt:
        def __str__(self):
            return "receipt 7"

    result = returned({"paid": Receipt()})
    assert result.data == {"paid": "receipt 7"}
    assert "Receipt have no JSON form" in result.text


def resource(name, mime_type, **body):
    held = {"uri": f"attachment:{name}", "mimeType": mime_type} | body
    return {"type": "resource", "resource": held}


@pytest.mark.parametrize(
    ("value", "block"),
    [
        (RAW, resource("result", "application/octet-stream", blob=ENCODED)),
        (File(RAW, "chart.png"), IMAGE),
        (File(RAW, mime_type="audio/wav"), IMAGE | {"type": "audio", "mimeType": "audio/wav"}),
        (File(RAW, "a b.pdf"), resource("a%20b.pdf", "application/pdf", blob=ENCODED)),
        (File("a,b", "rows.csv"), resource("rows.csv", "text/csv", text="a,b")),
        (ImageContent(data=ENCODED, mime_type="image/png"), IMAGE),
        (Image(data=RAW, format="png"), IMAGE),
        (CallToolResult(content=[ImageContent(data=ENCODED, mime_type="image/png")]), IMAGE),
        (type("Picture", (), {"_repr_png_": lambda self: RAW})(), IMAGE),
    ],
)
@pytest.mark.parametrize("is_annotated", [False, True])
def test_a_file_is_a_content_block(value, block, is_annotated):
    result = returned(value, type(value) if is_annotated else Any)
    assert (result.blocks, result.structured) == ([block], None)


def test_files_among_other_values(tmp_path):
    (tmp_path / "chart.png").write_bytes(RAW)
    chart = File.read(tmp_path / "chart.png")
    caption = {"type": "text", "text": "Sales"}
    assert returned(["Sales", chart], list[str | File]).blocks == [caption, IMAGE]
    assert returned([TextContent(text="Sales"), chart]).blocks == [caption, IMAGE]
    nested = returned({"week": 3, "chart": chart})
    assert (nested.data, nested.blocks[1:]) == ({"week": 3, "chart": {"attachment": 1}}, [IMAGE])


def test_the_sdks_failed_result_is_a_failure():
    error = returned(CallToolResult(content=[TextContent(text="No paper.")], is_error=True)).error
    assert (error.code, error.message) == ("TOOL_FAILED", "No paper.")


@pytest.mark.anyio
async def test_a_client_that_checks_the_schema_takes_nan():
    shelf = shelf_giving(Reading(math.nan), Reading)
    async with shelf, connected(shelf, OLD) as client:
        tool = (await client.result("tools/list"))["tools"][0]
        reply = await client.result("tools/call", name="give")
    jsonschema_rs.validate(tool["outputSchema"], reply["structuredContent"])
    assert json.loads(reply["content"][0]["text"])["value"] == "NaN"
    assert "written as text" in reply["content"][1]["text"]


class Filter(TypedDict):
    tag: NotRequired[Annotated[str, "The tag."]]


@dataclass
class Span:
    days: Annotated[int, Doc("How long.")]


def test_other_libraries_ways_of_describing_a_parameter():
    shelf = Shelf("values")

    @shelf.tool
    def find(
        where: Filter,
        span: Span,
        a: Annotated[int, "Plain text."],
        b: Annotated[int, Field(ge=1), Doc("A Doc.")],
        c: Annotated[int, Field(description="The Field."), "A unit."],
        d: int = Field(description="A default Field.", le=9),
        e: Annotated[int, "Optional."] | None = None,
        f: Annotated[int, "Beside a Field."] = Field(3, ge=1),
    ):
        return [d, f]

    schema = shelf.export("mcp")["tools"][0]["inputSchema"]
    properties = schema["properties"]
    assert [properties[name] for name in "abcdef"] == [
        {"type": "integer", "description": "Plain text."},
        {"type": "integer", "description": "A Doc.", "minimum": 1},
        {"type": "integer", "description": "The Field."},
        {"type": "integer", "description": "A default Field.", "maximum": 9},
        {"type": "integer", "description": "Optional."},
        {"type": "integer", "description": "Beside a Field.", "minimum": 1, "default": 3},
    ]
    assert properties["where"]["properties"]["tag"]["description"] == "The tag."
    assert properties["span"]["properties"]["days"]["description"] == "How long."
    arguments = {"where": {}, "span": {"days": 1}, "a": 1, "b": 1, "c": 1, "d": 2}
    assert schema["required"] == list(arguments)
    assert shelf.call_sync("find", arguments).data == [2, 3]
