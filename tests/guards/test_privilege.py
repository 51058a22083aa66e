import unicodedata

import pytest

from dogudana import SetupError
from dogudana.core import compact

pytestmark = pytest.mark.anyio


async def test_a_role_sees_calls_and_hears_of_only_its_tools(till):
    till.configure(roles={"reader": {"max_risk": "read", "tools": ["*_order"]}})
    listed = till.shelf.export("mcp", role="reader")["tools"]
    assert [tool["name"] for tool in listed] == ["get_order", "read_more"]
    assert listed[0]["description"] == "Get an order."
    assert (await till.refund(options={"role": "reader"})).error.code == "NOT_ALLOWED"
    misspelt = (await till.call("refund_ordr", {"role": "reader"})).error
    assert misspelt.code == "UNKNOWN_TOOL" and "refund_order" not in misspelt.hint
    assert "refund_order" in (await till.call("refund_ordr")).error.hint
    assert [row["role"] for row in till.log] == ["reader", "reader", None]
    with pytest.raises(SetupError, match="reader"):
        await till.refund(options={"role": "admin"})


async def test_a_hint_names_no_tool_of_another_role(till):
    till.configure(approval="off", roles={"payer": {"tools": ["refund_*"]}})
    assert "get_order" not in (await till.refund("missing", {"role": "payer"})).text


async def test_keywords_only_tighten_and_fixed_cannot_be_sent(till):
    rules = {"amount": {"fixed": 5}, "order_id": {"pattern": "^ord_"}}
    till.configure(approval="off", tools={"refund_order": {"parameters": rules}})
    assert (await till.refund("x")).error.code == "INVALID_ARGUMENTS"
    assert (await till.refund(amount=9000)).error.code == "INVALID_ARGUMENTS"
    assert (await till.refund()).ok
    assert till.effects == [{"refund": "ord_1", "amount": 5}]


async def test_a_secret_reaches_the_tool_and_nothing_else(till):
    secret = 'h"unter2-秘密'
    rules = {"parameters": {"pin": {"secret": True, "minLength": 12}}, "once": True}
    till.configure(approval="write", tools={"update_note": rules})
    till.shelf.approver = lambda approval: True
    results = [
        await till.call("update_note", text="hello", pin=secret * 2),
        await till.call("update_note", text="refuse", pin=secret * 2),
        await till.call("update_note", text="short", pin=secret),
        await till.call("update_note", text=[], Pin=secret),
        await till.call("update_note", {"dry_run": True}, text="dry", pin=secret * 2),
        await till.call("update_nte", pin=secret, api_key=secret),
    ]
    async with till.shelf:
        results.append(await till.shelf.call("update_note", '{"pin": "hunter2'))
    assert till.effects[0]["pin"] == secret * 2
    assert results[0].text == "Saved with ***."
    results.append(await till.call("update_note", text="hello", pin=secret * 2))
    assert "unter2" not in compact([results, till.log, till.requests])


@pytest.fixture
def root(tmp_path):
    (tmp_path / "work" / "sub").mkdir(parents=True)
    (tmp_path / "work-secrets").mkdir()
    (tmp_path / "work" / "out").symlink_to(tmp_path / "work-secrets")
    (tmp_path / "work" / "in").symlink_to(tmp_path / "work" / "sub")
    (tmp_path / "work" / "loop").symlink_to(tmp_path / "work" / "loop")
    (tmp_path / "work" / "dangling").symlink_to(tmp_path / "new.txt")
    return (tmp_path / "work").resolve()


async def test_paths_stay_within(till, root):
    till.configure({"within": root})
    escapes = ["..", "sub/../../x", f"{root}-secrets/a", "out/a", "loop/../out/a", "dangling", "~"]
    for path in [*escapes, "/etc/passwd", "a\0b", "file:///etc/passwd"]:
        for arguments in ({"path": path}, {"paths": ["a", path]}):
            assert (await till.call("read_files", **arguments)).error.code == "NOT_ALLOWED", path
    got = (await till.call("read_files", paths=["in/a", f"{root}/sub/../新.txt"])).data
    assert got == {"path": str(root), "paths": [str(root / "in" / "a"), str(root / "新.txt")]}


@pytest.mark.parametrize(
    "rule",
    [
        {"parameters": {"sum": {"maximum": 5}}},
        {"parameters": {"sum": {"fixed": 5}}},
        {"parameters": {"sum": {"within": "."}}},
        {"parameters": {"amount": {"name": "order_id"}}},
        {"once": ["sum"]},
        {"approval_if": {"sum": {"minimum": 5}}},
    ],
)
async def test_a_safety_rule_that_lost_its_parameter_fails_closed(till, rule, caplog):
    till.configure(approval="off", tools={"refund_order": rule})
    assert (await till.refund()).error.code == "NOT_ALLOWED"
    assert "[tools.refund_order]" in caplog.text and till.effects == []


async def test_a_link_is_found_under_either_unicode_form(till, root):
    (root / "データ").symlink_to(root.parent)
    till.configure({"within": root})
    decomposed = unicodedata.normalize("NFD", "データ/a")
    assert (await till.call("read_files", path=decomposed)).error.code == "NOT_ALLOWED"
