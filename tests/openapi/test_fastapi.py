"""What a call holds is what a real FastAPI app is given, by the spec that the app itself serves."""

import base64
import socket
import threading
from typing import Annotated, Literal

import pytest
import uvicorn
from fastapi import Body, Cookie, FastAPI, Form, Header, Query, Request, UploadFile
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from dogudana import Shelf

app = FastAPI()
received = []


class Part(BaseModel):
    label: str
    weight: float | None = None
    parts: list["Part"] = []


class Item(BaseModel):
    id: int
    kind: Literal["a", "b"] = "a"
    part: Part | None = None
    counts: dict[str, int] = {}


@app.get("/items/{name}/{number}", operation_id="get_item")
def get_item(
    name: str,
    number: int,
    text: str | None = None,
    ratio: float | None = None,
    flag: bool | None = None,
    tags: Annotated[list[str] | None, Query()] = None,
    note: Annotated[str | None, Header()] = None,
    theme: Annotated[str | None, Cookie()] = None,
):
    received.append({key: value for key, value in locals().items() if value is not None})


@app.put("/items/{id}", operation_id="update_item")
def update_item(id: str, item: Item):
    received.append({"id_path": id} | item.model_dump(exclude_unset=True))


@app.post("/lists", operation_id="add_list")
def add_list(values: Annotated[list[int], Body()]):
    received.append({"body": values})


@app.post("/forms", operation_id="add_form")
def add_form(title: Annotated[str, Form()], sizes: Annotated[list[int], Form()]):
    received.append({"title": title, "sizes": sizes})


@app.post("/files", operation_id="add_files")
async def add_files(title: Annotated[str, Form()], files: list[UploadFile]):
    read = [{"name": one.filename, "base64": encoded(await one.read())} for one in files]
    received.append({"title": title, "files": read})


BYTES = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}


@app.post("/bytes", operation_id="add_bytes", openapi_extra=BYTES)
async def add_bytes(request: Request):
    received.append({"body": {"base64": encoded(await request.body())}})


def encoded(content):
    return base64.b64encode(content).decode()


AWKWARD = st.text(" &=+%#?;,.\"'[]{}\r\n日本é😀a1", min_size=1)
TEXT = AWKWARD | st.text(st.characters(codec="utf-8"), min_size=1)
SEGMENT = TEXT.filter(lambda text: not {*"/\\\n"} & {*text} and not text.startswith("."))
LEAVES = {
    "integer": st.integers(-(2**70), 2**70),
    "number": st.floats(allow_nan=False, allow_infinity=False),
    "boolean": st.booleans(),
    "null": st.none(),
    "string": TEXT,
}
# What HTTP itself can carry in these places.
BY_NAME = {
    "name": SEGMENT,
    "id_path": SEGMENT,
    "note": st.from_regex(r"[!-~]([ -~]*[!-~])?", fullmatch=True),
    "theme": st.from_regex(r"[\w=+/.-]+", fullmatch=True, alphabet=st.characters(codec="ascii")),
}
FILE = st.fixed_dictionaries(
    {"name": st.text("aé日 .;", min_size=1).map("f{}x".format), "base64": st.binary().map(encoded)}
)


def values(schema, root, depth=0):
    """Of a tool's input schema. A parameter outside a JSON body has no way to be null."""
    if "$ref" in schema:
        return values(root["$defs"][schema["$ref"].rpartition("/")[2]], root, depth)
    if "anyOf" in schema:
        forms = [one for one in schema["anyOf"] if depth > 1 or one != {"type": "null"}]
        return st.one_of([values(one, root, depth) for one in forms])
    if "enum" in schema:
        return st.sampled_from(schema["enum"])
    if "items" in schema:
        return (
            st.lists(values(schema["items"], root, depth + 1), min_size=1, max_size=3)
            if depth < 5
            else st.just([])
        )
    if "base64" in schema.get("properties", ()):
        return FILE
    if "properties" in schema:
        each = {
            name: BY_NAME[name] if name in BY_NAME else values(inner, root, depth + 1)
            for name, inner in schema["properties"].items()
        }
        required = {name: each.pop(name) for name in schema.get("required", ())}
        return st.fixed_dictionaries(required, optional=each)
    if schema["type"] == "object":
        return st.dictionaries(
            TEXT, values(schema["additionalProperties"], root, depth + 1), max_size=3
        )
    return LEAVES[schema["type"]]


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None))
        serving = threading.Thread(target=server.run, args=([listener],), daemon=True)
        serving.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/openapi.json"
        shelf = Shelf.load(url, store=tmp_path_factory.mktemp("api") / "store.db")
        assert shelf.call_sync("add_list", {"body": []}).ok
        yield shelf
        server.should_exit = True
        serving.join()


@pytest.mark.parametrize(
    "tool", ["get_item", "update_item", "add_list", "add_form", "add_files", "add_bytes"]
)
@settings(max_examples=40)
@given(data=st.data())
def test_the_values_that_were_sent_arrive(shelf, tool, data):
    schema = shelf.catalog.find(tool).definition.input_schema
    arguments = data.draw(values(schema, schema))
    result = shelf.call_sync(tool, arguments)
    assert result.ok, result.text
    if tool == "add_bytes":
        del arguments["body"]["name"]
    assert received.pop() == arguments
