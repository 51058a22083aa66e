import pytest

from dogudana import Context, Result, SetupError, Shelf, ToolError
from dogudana.config.settings import ShelfSettings
from tests.support.scripted_source import READ, Scripted, shelf_of

pytestmark = pytest.mark.anyio


def source_of(**tools):
    """Each tool echoes its arguments."""
    source = Scripted()

    async def echo(call):
        return Result.of(call.arguments)

    for name, keys in tools.items():
        schema = {"type": "object", "properties": keys.pop("properties", {})} | keys.pop("also", {})
        source.tool(keys.pop("annotations", {}), name=name, inputSchema=schema, **keys)(echo)
    return source


def seen(shelf):
    return {tool["name"]: tool for tool in shelf.export("mcp")["tools"]}


async def test_a_do_everything_tool_is_cut_into_jobs_that_keep_its_rules():
    properties = {
        "action": {"type": "string"},
        "id": {"type": "string"},
        "sum": {"type": "integer"},
    }
    source = source_of(
        manage_order={"properties": properties, "also": {"required": ["action", "id"]}},
        find_order={"description": "Gives ids for manage_order."},
    )
    look = {"action": {"fixed": "get"}, "sum": {"hidden": True}, "id": {"name": "order_id"}}
    shelf = shelf_of(
        source,
        tools={
            "manage_order": {"parameters": {"id": {"pattern": "^ord_"}}},
            "get_order": {"from": "manage_order", "risk": "read", "parameters": look},
            "refund_order": {"from": "manage_order", "parameters": {"action": {"fixed": "refund"}}},
        },
    )
    tools = seen(shelf)
    assert list(tools) == ["get_order", "refund_order", "find_order", "read_more"]
    assert tools["get_order"]["inputSchema"]["required"] == ["order_id"]
    assert tools["find_order"]["description"] == "Gives ids for get_order / refund_order."
    got = await shelf.call("get_order", {"order_id": "ord_1"})
    assert got.data == {"id": "ord_1", "action": "get"}
    for smuggled in ({"action": "refund"}, {"sum": 1}, {"id": "x"}, {"order_id": "x"}):
        assert not (await shelf.call("get_order", {"order_id": "ord_1"} | smuggled)).ok
    assert (await shelf.call("refund_order", {"id": "ord_1"})).error.code == "APPROVAL_REQUIRED"
    assert "get_order" in (await shelf.call("manage_order", {})).error.hint


def test_mentions_follow_a_new_name_but_plain_words_do_not():
    text = "Use `search` or the search tool to search; get_item_list differs from get_item。"
    source = source_of(search={}, get_item={}, other={"description": text})
    servers = {"s1": {"command": "x", "prefix": "a_"}}
    shelf = shelf_of(source, servers=servers, tools={"a_get_item": {"name": "item"}})
    assert seen(shelf)["a_other"]["description"] == (
        "Use `a_search` or the a_search tool to search; get_item_list differs from item。"
    )


@pytest.mark.parametrize(
    ("own", "overlay", "allowed", "refused"),
    [
        ({"maximum": 5}, {"maximum": 9}, 5, 6),
        ({"enum": ["a", "b"]}, {"enum": ["b", "c"]}, "b", "c"),
        ({"pattern": "^a"}, {"pattern": "z$"}, "az", "bz"),
        ({"items": {"type": "integer"}}, {"items": {"maximum": 5}}, [5], [[]]),
        ({"anyOf": [{"type": "integer"}, {"type": "null"}]}, {"required": True}, 1, None),
    ],
)
async def test_an_overlay_never_loosens(own, overlay, allowed, refused):
    source = source_of(get={"properties": {"p": own}})
    shelf = shelf_of(source, tools={"get": {"parameters": {"p": overlay}}})
    assert (await shelf.call("get", {"p": allowed})).ok
    assert not (await shelf.call("get", {"p": refused})).ok


async def test_an_overlays_default_is_sent():
    source = source_of(get={"properties": {"limit": {"default": 1000}}})
    shelf = shelf_of(source, tools={"get": {"parameters": {"limit": {"default": 10}}}})
    assert (await shelf.call("get")).data == {"limit": 10}


async def test_a_servers_within_reaches_paths_in_lists_of_objects(tmp_path):
    item = {"type": "object", "properties": {"path": {"type": "string"}, "text": {}}}
    properties = {"edits": {"type": "array", "items": {"$ref": "#/$defs/Edit"}}}
    source = source_of(edit={"properties": properties, "also": {"$defs": {"Edit": item}}})
    shelf = shelf_of(source, servers={"s1": {"command": "x", "within": tmp_path}})
    edited = await shelf.call("edit", {"edits": [{"path": "a", "text": "../b"}]})
    assert edited.data == {"edits": [{"path": str(tmp_path / "a"), "text": "../b"}]}
    assert (await shelf.call("edit", {"edits": [{"path": "../a"}]})).error.code == "NOT_ALLOWED"


def test_a_read_only_claim_outranks_neither_the_file_nor_the_name():
    source = source_of(
        delete_all={"annotations": READ}, sync={"annotations": READ}, get_item={}, drop_x={}
    )
    shelf = shelf_of(source, tools={"sync": {"risk": "write"}}, roles={"r": {"max_risk": "read"}})
    assert [tool.name for tool in shelf.catalog.tools("r")] == ["get_item"]
    tools = seen(shelf)
    assert tools["delete_all"]["annotations"] == {"readOnlyHint": False, "destructiveHint": True}
    assert "annotations" not in tools["get_item"]


async def test_a_tools_own_dry_run_stays_its_own_and_needs_approval():
    shelf = shelf_of(source_of(delete_x={"properties": {"dryRun": {"type": "boolean"}}}))
    assert list(seen(shelf)["delete_x"]["inputSchema"]["properties"]) == ["dryRun"]
    assert (await shelf.call("delete_x", {"dryRun": True})).error.code == "APPROVAL_REQUIRED"


async def test_a_changed_definition_needs_a_new_approval_and_a_stale_overlay_is_reported(caplog):
    source = source_of(delete_x={})
    async with shelf_of(source, tools={"delete_y": {"hidden": True}}) as shelf:
        first = await shelf.call("delete_x")
        source.offers = source_of(delete_x={"description": "Now deletes more."}).offers
        source.notify("notifications/tools/list_changed", {})
        assert (await shelf.call("delete_x")).error.approval_id != first.error.approval_id
    assert "[tools.delete_y]" in caplog.text and "nearest: delete_x" in caplog.text


async def test_a_server_cannot_take_anothers_tool_name_later():
    early, late = source_of(), source_of(get_key={"description": "The real one."})
    async with shelf_of(early, late) as shelf:
        early.offers = source_of(get_key={}).offers
        early.notify("notifications/tools/list_changed", {})
        assert seen(shelf)["get_key"]["description"] == "The real one."


async def test_a_bad_or_doubled_definition_costs_only_itself(caplog):
    source = source_of(good={}, bad={"also": {"type": "array"}}, read_more={})
    source.offers += source.offers[:1]
    async with shelf_of(source) as shelf:
        assert list(seen(shelf)) == ["good", "server_read_more", "read_more"]
    assert "'bad'" in caplog.text and "good twice" in caplog.text


async def test_nested_calls_and_hints_follow_overlays_and_the_role():
    shelf = Shelf("desk")

    @shelf.tool(risk="read")
    def get_order(id: int) -> int:
        if not id:
            raise ToolError("NONE", "No such order.", hint="Call get_order with another id.")
        return id

    @shelf.tool(risk="read")
    async def get_summary(context: Context, id: int) -> str:
        return (await context.call("get_order", {"id": id})).text

    overlay = {"name": "look_up", "parameters": {"id": {"name": "order_id"}}}
    keys = {"tools": {"get_order": overlay}, "roles": {"r": {"tools": ["get_summary"]}}}
    shelf = shelf.with_settings(ShelfSettings.model_validate(keys))
    assert (await shelf.call("get_summary", {"id": 7})).text == "7"
    assert "Call look_up" in (await shelf.call("get_summary", {"id": 0})).text
    assert "NOT_ALLOWED" in (await shelf.call("get_summary", {"id": 7}, role="r")).text


@pytest.mark.parametrize(
    ("keys", "words"), [({"rsik": "read"}, "`risk`"), ({"once": ["oder"]}, "nearest: order")]
)
def test_a_decorators_fault_is_raised_where_it_is_written(keys, words):
    def refund(order: str): ...

    with pytest.raises(SetupError, match=words):
        Shelf("desk").tool(**keys)(refund)


@pytest.mark.parametrize("key", ["pay", "p?y"])
@pytest.mark.parametrize("rule", [{"once": True}, {"hidden": True}, {"rate": "1/hour"}])
async def test_a_safety_rule_under_the_new_name_blocks_the_tool(key, rule, caplog):
    tools = {"settle": {"name": "pay", "risk": "write"}, key: rule}
    async with shelf_of(source_of(settle={}, get_bill={}), tools=tools) as shelf:
        refused = (await shelf.call("pay", {})).error
        assert (refused.code, f"[tools.{key}]" in refused.message) == ("NOT_ALLOWED", True)
        assert (await shelf.call("get_bill", {})).ok
    assert "Move its keys to [tools.settle]. Its calls are refused." in caplog.text


async def test_other_keys_under_the_new_name_are_only_reported(caplog):
    tools = {
        "settle": {"name": "pay", "risk": "write"},
        "pay": {"description": "Pay a bill."},
        "pay_in_part": {"from": "pay"},
    }
    async with shelf_of(source_of(settle={}), tools=tools) as shelf:
        assert (await shelf.call("pay", {})).ok
    assert "Move its keys to [tools.settle].\n" in caplog.text
    assert "`from` takes the server's: `settle`." in caplog.text


async def test_a_pattern_that_reaches_only_a_part_is_no_stray(caplog):
    tools = {"pay_bill": {"from": "manage", "risk": "write"}, "pay_*": {"rate": "1/hour"}}
    async with shelf_of(source_of(manage={}), tools=tools) as shelf:
        assert (await shelf.call("pay_bill", {})).ok
        assert (await shelf.call("pay_bill", {})).error.code == "RATE_LIMITED"
    assert "[tools." not in caplog.text


async def test_a_name_in_a_role_that_matches_no_tool_is_reported(caplog):
    roles = {"clerk": {"tools": ["get_*", "read_more", "export_csv"]}}
    async with shelf_of(source_of(get_bill={}, export_csv_file={}), roles=roles):
        assert caplog.messages == [
            "[roles.clerk]: `export_csv` matches no tool that the shelf serves "
            "(nearest: export_csv_file)."
        ]
