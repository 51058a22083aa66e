"""`dogudana export`, as a user runs it."""

import json

from dogudana import Shelf
from tests.support import cli
from tests.support.dialects import NUMBER, obj


def test_tools_go_to_standard_output_and_changes_to_standard_error():
    tools = [{"name": "orders.list", "inputSchema": obj(["n"], n=NUMBER | {"minimum": 1})}]
    done = cli("export", "-", "--to", "anthropic-strict", stdin=json.dumps(tools))
    assert done.returncode == 0
    assert [tool["name"] for tool in json.loads(done.stdout)] == ["orders_list"]
    assert "orders.list: moved into descriptions: n (minimum)" in done.stderr


def test_a_tool_that_is_left_out_is_named(tmp_path):
    path = tmp_path / "tools.json"
    tools = [{"name": "get_a", "inputSchema": obj()}, {"name": "get_b", "inputSchema": 3}]
    path.write_text(json.dumps(tools))
    done = cli("export", path, "--to", "mcp", "--lang", "ja")
    assert done.returncode == 1
    assert [tool["name"] for tool in json.loads(done.stdout)["tools"]] == ["get_a"]
    assert "get_b: エクスポートしていません" in done.stderr


def test_a_callable_shelf_exports_as_it_does_from_python(tmp_path):
    path = tmp_path / "shop.py"
    path.write_text(
        "from dogudana import Shelf\nshelf = Shelf('shop')\n"
        "@shelf.tool\ndef delete_order(number: int) -> str:\n    'Deletes an order.'\n"
    )
    printed = json.loads(cli("export", path, "--to", "anthropic").stdout)
    assert [tool["name"] for tool in printed] == ["delete_order", "read_more"]
    assert printed == Shelf.load(path).export("anthropic")
