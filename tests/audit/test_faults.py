"""Faults that reviews of real servers list, in both languages, each beside its near misses."""

import pytest

from dogudana.audit.engine import check
from dogudana.audit.inventory import entry_of
from dogudana.audit.rule import Example, sample
from dogudana.audit.rules import all_rules, rule_named

READ_ONLY = {"annotations": {"readOnlyHint": True}}


def warnings(rule, *tools):
    findings = check(Example(*tools).scope("en"), [rule_named(rule)])
    return [one for one in findings if one.severity == "warning"]


def optional(*head, required=(), **parameters):
    tool = sample(*head, **parameters)
    tool["inputSchema"]["required"] = [*required]
    return tool


def number(text="", **keywords):
    return {"type": "integer", "description": text, **keywords}


def array(text):
    return {"type": "array", "items": {"type": "string"}, "description": text}


JOBS = {"enum": ["lock", "unlock"]}
FAULTS = {
    "unknown-parameter": [
        [sample("get_tide", "Set harbour_name to choose.", harbourName="")],
        [sample("get_tide", "潮位を返す。\n\nArgs:\n    port: 港\n    days: 日数\n", port="")],
        [sample("get_tide", "Narrow it with the `days` parameter.", port="")],
        [sample("get_tide", "`days` 引数で絞り込めます。", port="")],
    ],
    "copied-description": [
        [sample("get_fare", origin="出発する駅の名前", destination="出発する駅の名前")],
        [sample("get_fare", "Get the fare."), sample("delete_ticket", "Get the fare.")],
        [sample(f"list_{noun}", shop="Only orders of this shop") for noun in ("orders", "staff")],
    ],
    "contradicted-requirement": [
        [sample("get_fare", coupon="Not used.")],
        [sample("get_fare", coupon="クーポン (任意)")],
        [optional("get_fare", origin="出発駅 (必須)")],
        [optional("set_door", required=["job"], job=JOBS, door="Required for lock and unlock")],
    ],
    "unenforced-alternatives": [
        [optional("get_book", isbn="Required if title is not given", title="The title")],
        [optional("get_book", "isbn か title のいずれかが必要です。", isbn="", title="")],
        [optional("delete_books", "Delete books.", isbn="", shelf="")],
    ],
    "unclear-enum": [
        [sample("list_books", genre={"enum": ["01", "02", "03"], "description": "分類"})],
        [optional("set_book", archived={"type": "boolean", "enum": [True]})],
    ],
    "choices-in-prose": [
        [sample("list_books", genre='分類 ("01"=小説, "02"=漫画)')],
        [sample("list_books", genre="Genre:\n- novel: prose\n- comic: drawn")],
        [sample("list_books", genre="Genre: novel (prose), comic (drawn) or atlas (maps)")],
        [sample("list_books", order="Sort order (asc or desc)")],
        [sample("get_cover", format="Saved as (png, jpeg, webp - default: png)")],
        [sample("list_books", status="状態 (貸出中・返却済み・予約中)")],
        [sample("list_books", status=number("状態 1:貸出中 2:返却済み"))],
    ],
    "range-in-prose": [[sample("tag_books", isbns=array("ISBN の一覧 (最大 20 件)"))]],
    "missing-format": [[sample("get_book", isbn="13桁の番号")], [sample("ring", pin="4 digits")]],
    "id-without-source": [[optional("list_books", branch_code="分館コード")]],
    "inconsistent-parameter": [
        [sample("get_book", book_id=""), sample("lend_book", book_id=number())],
        [sample("list_books", per_page=number()), sample("list_loans", perPage=number())],
    ],
    "unexplained-syntax": [[optional("list_books", filter="絞り込み条件")]],
    "unbounded-result": [
        [optional("list_books", limit=number())],
        [optional("list_books", limit=number(default=5000))],
        [sample("get_loan_history", "貸出履歴を取得します。", member_id="")],
    ],
    "pass-through": [[sample("library_get", "API を呼び出す", path="", query={"type": "object"})]],
    "false-annotation": [
        [optional("get_cover", "表紙を取得します。", path="画像の保存先") | READ_ONLY],
        [sample("profile", action={"enum": ["list", "get", "set"]}) | READ_ONLY],
    ],
    "read-that-writes": [[optional("get_cover", "Get a cover.", output_path="")]],
    "exposed-secrets": [[sample("list_books", api_key="")]],
    "unconfined-path": [[sample("upload_cover", book_id="", file_path="A local file")]],
    "overlapping-tools": [
        [
            sample(name, "蔵書を著者で検索します。", author="著者", year=number("出版年"))
            for name in ("search_books", "find_holdings")
        ]
    ],
}
NEAR_MISSES = {
    "unknown-parameter": [
        [sample("get_tide", "Give harbourName. Returns harbour_name.", harbourName="")],
        [sample("get_tide", "Pass it as the `tide` parameter of plan_trip."), sample("plan_trip")],
    ],
    "copied-description": [[sample("add_points", x1="A coordinate", x2="A coordinate")]],
    "contradicted-requirement": [
        [sample("get_fare", station="A name with an optional suffix")],
        [optional("set_door", required=["job"], job=JOBS, key="Required for unlock")],
    ],
    "unenforced-alternatives": [[optional("list_books", order="Either asc or desc", author="")]],
    "unclear-enum": [[sample("rotate", angle={"enum": [90, 180], "description": "In degrees"})]],
    "choices-in-prose": [
        [sample("get_tree", depth=number("0 = itself, 1 = its children"))],
        [sample("get_book", isbn="Use either isbn or title.", title="")],
    ],
    "range-in-prose": [[sample("add_covers", images=array("Each up to 5 MB"))]],
    "inconsistent-parameter": [[sample("get_book", id=""), sample("get_loan", id=number())]],
    "unexplained-syntax": [[optional("list_books", filter="A filter, e.g. year > 1990")]],
    "unbounded-result": [[optional("list_books", limit=number(), cursor="")]],
    "pass-through": [[sample("write_file", "Write a file.", path="", data="")]],
    "unconfined-path": [[sample("upload_cover", book_id="", filename="", content="In base64")]],
    "do-everything": [[sample("ledger", "更新日時、削除フラグ、検索キーの表")]],
    "overlapping-tools": [
        [
            sample("get_book", "Read-only. Gets one book.", book_id=""),
            sample("get_loan", "Read-only. Gets one loan.", loan_id=""),
            sample("get_books", "Read-only. Lists books."),
        ]
    ],
}


def cases(table):
    return [(rule, tools) for rule, shelves in table.items() for tools in shelves]


@pytest.mark.parametrize(("rule", "tools"), cases(FAULTS))
def test_a_fault_is_one_warning(rule, tools):
    assert len(warnings(rule, *tools)) == 1


@pytest.mark.parametrize(("rule", "tools"), cases(NEAR_MISSES))
def test_a_near_miss_is_none(rule, tools):
    assert not warnings(rule, *tools)


def test_a_fault_that_repeats_is_reported_once_with_its_places():
    tools = [sample(f"delete_{noun}", f"Delete a {noun}.") for noun in ("book", "loan", "member")]
    (finding,) = warnings("unwarned-destruction", *tools)
    assert (finding.tool, *finding.related) == ("delete_book", "delete_loan", "delete_member")
    assert "`delete_loan`, `delete_member`" in finding.message


@pytest.mark.parametrize(
    "tool",
    [
        sample(
            "manage_order", "注文を管理します。取得、更新、返金ができます。", action="", data=""
        ),
        sample("manage_order", "注文の取得・配送先の変更・返金を行う", order_id=""),
        sample("manage_order", "注文を管理する", action={"enum": ["取得", "更新", "返金"]}),
        sample("manage_order", "Gets, updates or refunds an order.", order_id=""),
    ],
)
def test_listed_jobs_give_a_split(tool):
    (subject,) = Example(tool).scope("ja").tools
    assert entry_of(subject).split == ["get_order", "update_order", "refund_order"]
    assert "`refund_order`" in warnings("do-everything", tool)[0].cure


NOISY = {"outputSchema": {"properties": {"uuid": {}, "mime_type": {}, "cache_hit": {}}}}


@pytest.mark.parametrize(
    ("rule", "tools"),
    [
        ("do-everything", [sample("manage_order", action="", data={"type": "object"})]),
        ("unbounded-result", [sample("list_contacts")]),
        ("unbounded-result", [sample("read_logs")]),
        ("too-many-tools", [sample(f"get_report_{at}") for at in range(40)]),
        ("generic-name", [sample("search")]),
        ("generic-name", [sample("get_data")]),
        ("overlapping-tools", [sample("find_user"), sample("search_person")]),
        ("vague-description", [sample("get_order", "Gets data.")]),
        ("ambiguous-parameter", [sample("get_orders", user="")]),
        ("missing-format", [sample("get_orders", date="")]),
        ("cryptic-result", [sample("get_order") | NOISY]),
        ("unconfined-path", [sample("write_file", path="")]),
        ("unwarned-destruction", [sample("refund_payment", "Refund a payment.")]),
        ("static-data", [sample("get_schema")]),
    ],
)
def test_the_textbook_faults_warn(rule, tools):
    findings = check(Example(*tools).scope("en"), all_rules().values())
    assert (rule, "warning") in {(one.rule, one.severity) for one in findings}
