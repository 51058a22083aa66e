import asyncio
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from dogudana import Shelf
from dogudana.evals.cases import read_cases
from dogudana.store import approvals
from dogudana.store.database import Store
from dogudana.worker import Worker
from tests.support import ROOT, cli
from tests.support import model_errors as errors
from tests.support.agents import no_real_account  # noqa: F401
from tests.support.model_server import ModelServer, calls

pytestmark = pytest.mark.anyio

FOLDER = ROOT / "examples" / "office"
FILE = FOLDER / "shelf.toml"
POST = {"text": "初売りは 1 月 5 日からです。"}
HEADER = "日付,売上,注文数,訪問者数,新規登録数\r\n"
ONE_DAY = {"売上": 1200, "注文数": -3, "訪問者数": 40}


@pytest.fixture(autouse=True)
def query(tmp_path, monkeypatch):
    monkeypatch.setenv("OFFICE_DB", str(tmp_path / "office.db"))

    def rows(sql):
        with closing(sqlite3.connect(tmp_path / "office.db")) as db:
            return db.execute(sql).fetchall()

    return rows


def import_csv(*arguments):
    command = [sys.executable, "-X", "utf8", FOLDER / "import_csv.py", *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert "Traceback" not in done.stderr, done.stderr
    return done


@pytest.fixture(scope="module")
def sample_database(tmp_path_factory):
    path = tmp_path_factory.mktemp("office") / "office.db"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OFFICE_DB", str(path))
        for kind in ("kpi", "tweets"):
            assert import_csv(kind, FOLDER / f"{kind}.csv").returncode == 0
    return path


@pytest.fixture
async def shelf(sample_database, tmp_path):
    shutil.copy(sample_database, tmp_path)
    async with Shelf.load(FILE) as shelf:
        yield shelf


@pytest.fixture
def read(tmp_path, monkeypatch):
    """The figures' sheet that these bytes hold, or the message that refuses them."""
    monkeypatch.syspath_prepend(FOLDER)
    import sheets

    def sheet(data, encoding=None):
        (path := tmp_path / "kpi.csv").write_bytes(data)
        try:
            columns = dict.fromkeys(HEADER.strip().split(",")[1:], sheets.number)
            return sheets.read_sheet(path, columns, encoding)
        except sheets.SheetError as error:
            return str(error)

    return sheet


async def test_figures_are_compared_with_an_equally_full_period(shelf):
    kpi = (await shelf.call("get_kpi", {})).data
    assert (kpi["start_date"], kpi["end_date"]) == ("2026-12-14", "2026-12-20")
    changes = {each["metric"]: (each["total"], each["change_percent"]) for each in kpi["figures"]}
    assert (changes["売上"], changes["新規登録数"]) == ((770_000, 10.0), (90, -40.0))
    [longer] = (await shelf.call("get_kpi", {"metric": "売上", "days": 10})).data["figures"]
    assert (longer["previous_total"], longer["change_percent"]) == (344_000, None)
    assert (await shelf.call("get_kpi", {"end_date": "2020-01-01"})).data["figures"] == []


async def test_could_not_look_is_not_nothing_found(monkeypatch, tmp_path):
    async with Shelf.load(FILE) as shelf:
        assert (await shelf.call("get_kpi", {})).error.code == "KPI_NOT_IMPORTED"
        monkeypatch.setenv("OFFICE_DB", str(tmp_path / "missing" / "office.db"))
        assert (await shelf.call("get_tweets", {})).error.code == "DATABASE_UNAVAILABLE"


async def test_tweets_are_filtered_sorted_and_paged(shelf):
    wanted = {"keyword": "ほうじ茶", "sort": "most_liked", "limit": 2}
    first = (await shelf.call("get_tweets", wanted)).data
    last = (await shelf.call("get_tweets", wanted | {"cursor": first["next_cursor"]})).data
    assert [tweet["likes"] for tweet in first["items"] + last["items"]] == [268, 127, 84]
    [gift] = (await shelf.call("get_tweets", {"keyword": "ｷﾞﾌﾄ"})).data["items"]
    assert "\n" in gift["text"]


async def test_calls_at_once_share_one_connection(shelf, query, monkeypatch):
    opened, connect = [], sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: opened.append(a) or connect(*a, **k))
    report = {"kind": "report", "title": "週報", "body": "# 売上は 10% 増"}
    made = [("create_task", {"title": f"作業 {n % 10}"}) for n in range(10)]
    made += [("get_kpi", {})] * 10 + [("create_artifact", report)]
    results = await asyncio.gather(*(shelf.call(*call) for call in made))
    assert [result.error for result in results] == [None] * len(made)
    assert sum("office.db" in str(arguments) for arguments in opened) == 1
    assert (await shelf.call(*made[0])).data == results[0].data
    assert query("SELECT count(*) FROM tasks") == [(10,)]
    assert query("SELECT kind, title, body FROM artifacts") == [tuple(report.values())]


async def test_a_draft_reaches_the_outbox_once_and_only_after_approval(shelf, query):
    assert "28/280" in (await shelf.call("post_x_draft", POST, dry_run=True)).text
    assert not (await shelf.call("post_x_draft", POST, role="reader")).ok
    waiting = (await shelf.call("post_x_draft", POST)).error
    assert (waiting.code, query("SELECT * FROM outbox")) == ("APPROVAL_REQUIRED", [])
    approvals.decide(shelf.store, waiting.approval_id, True, "店長")
    assert [(await shelf.call("post_x_draft", POST)).ok for _ in range(2)] == [True, True]
    assert query("SELECT text FROM outbox") == [(POST["text"],)]


@pytest.mark.parametrize(
    ("text", "fits"),
    [("茶" * 140, True), ("茶" * 141, False), ("茶" * 128 + "https://example.com/" * 9, True)],
    ids=["140", "141", "url"],
)
async def test_a_post_is_measured_as_x_does(text, fits):
    async with Shelf.load(FILE, approver=lambda approval: True) as shelf:
        error = (await shelf.call("post_x_draft", {"text": text})).error
    assert (error and error.code) == (None if fits else "POST_TOO_LONG")


async def test_the_morning_run_crosses_three_providers_and_waits_for_a_yes(
    shelf, query, monkeypatch
):
    script = [calls(("get_kpi", {}), ("get_tweets", {})), errors.gemini_quota("Day")]
    script += [
        calls(("create_task", {"title": "新規登録を調べる"})),
        *[errors.VERTEX_THROTTLED] * 3,
    ]
    script += [calls(("post_x_draft", POST)), "登録しました。"]
    soon = {"schedule": "* * * * * *"}
    agents = {"morning": shelf.settings.agents["morning"].model_copy(update=soon)}
    hurried = shelf.with_settings(shelf.settings.model_copy(update={"agents": agents}))
    reports, stop = asyncio.Queue(), asyncio.Event()
    # Every firing counts as the first, so there is one run.
    fire, fired = Worker._fire, {}
    monkeypatch.setattr(Worker, "_fire", lambda w, name, at: fire(w, name, fired.setdefault(0, at)))
    with ModelServer(*script) as server:
        for name in ("GOOGLE_GEMINI", "GOOGLE_VERTEX", "ANTHROPIC"):
            monkeypatch.setenv(f"{name}_BASE_URL", server.url)
        for name in ("GEMINI", "GOOGLE", "ANTHROPIC"):
            monkeypatch.setenv(f"{name}_API_KEY", f"fake-{name}-key")
        working = asyncio.create_task(Worker(hurried, reports.put_nowait).work(stop))
        try:
            paused = await asyncio.wait_for(reports.get(), 120)
            assert (paused.stopped, query("SELECT * FROM outbox")) == ("approval", [])
            approvals.decide(Store.at(), paused.approval_id, True, "店長")
            run = await asyncio.wait_for(reports.get(), 120)
        finally:
            stop.set()
            await working
    assert (run.answer, run.model) == ("登録しました。", "anthropic:claude-sonnet-5-5")
    asked = [request.provider for request in server.requests]
    assert asked == ["gemini"] * 2 + ["vertex"] * 4 + ["anthropic"] * 2
    assert "770000" in server.requests[-1].results[0]
    assert query("SELECT title FROM tasks") == [("新規登録を調べる",)]
    assert query("SELECT text FROM outbox") == [(POST["text"],)]


@pytest.mark.parametrize(
    ("text", "saved_as", "option"),
    [
        (HEADER + "2026/12/1,1200,-3,40,\r\n", "utf-8-sig", None),
        (HEADER + '2026/12/1 0:00,"\\1,200 ",▲ 3,40 ,\r\n,,,,\r\n', "cp932", "cp932"),
        (HEADER.replace(",", "\t") + '2026年12月1日(火)\t"¥1,200"\t(3)\t40\t\r\n', "utf-16", None),
        (
            "㈱髙山 日報,,,,\r\n,,,,\r\n" + HEADER + "R8.12.1,１２００円,△3,40,\r\n",
            "cp932",
            "cp932",
        ),
        (
            "新規登録数,訪問者数,注文数, 売上（円）,日付\n,40.0,-3,1.200E+03,令和8年12月1日",
            "utf-8",
            None,
        ),
    ],
)
def test_a_sheet_is_read_as_excel_saves_it(read, text, saved_as, option):
    [row] = read(text.encode(saved_as), option).rows.values()
    assert row == {"日付": "2026-12-01", "新規登録数": None} | ONE_DAY


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "12月1日,1,1,1,1", "kpi.csv:2: 日付の「12月1日」"),
        (HEADER + "1/2/2026,1,1,1,1", "4 桁の年"),
        (HEADER + "2026/2/30,1,1,1,1", "2026/2/30"),
        (HEADER + "\n2026/12/1,1.000,1,1,1", "kpi.csv:3: 売上の「1.000」"),
        (HEADER + "2026/12/1,1.2E+07,1,1,1", "丸められて"),
        (HEADER + "2026/12/1,1,200,1,1,1", "列が 6 個"),
        (HEADER + '2026/12/1,"1,1,1,1', "引用符"),
        (HEADER.replace("売上", "売上(千円)") + "2026/12/1,1,1,1,1", "「売上」がありません"),
        ("売上," + HEADER, "二つあります"),
        (HEADER, "データがありません"),
        ("PK\x03\x04", "ブック"),
    ],
)
def test_what_could_be_misread_is_refused_with_its_place(read, text, cause):
    assert cause in read(text.encode())


def test_an_import_asks_for_the_encoding_and_is_all_or_nothing(tmp_path, query):
    def kpi(rows, *options):
        (tmp_path / "kpi.csv").write_bytes((HEADER.replace("\r", ",備考\r") + rows).encode("cp932"))
        return import_csv("kpi", tmp_path / "kpi.csv", *options)

    refused = kpi("2026/12/1,1,1,1,1,\r\n")
    assert (refused.returncode, "--encoding cp932" in refused.stderr) == (2, True)
    assert kpi("2026/12/1,1,1,1,1,\r\n", "--encoding", "cp932").returncode == 0
    again = kpi("2026/12/1,1200,-3,40,,雨\r\n合　計,1200,-3,40,,\r\n", "--encoding", "cp932")
    assert "列「備考」、3 行目 (集計)" in again.stderr
    twice = kpi("2026/12/2,1,1,1,1,\r\n2026-12-02,2,2,2,2,\r\n", "--encoding", "cp932")
    assert "kpi.csv:3: 日付が 2 行目と同じ" in twice.stderr
    assert sorted(query("SELECT metric, value FROM kpi")) == sorted(ONE_DAY.items())


async def test_the_eval_cases_fit_the_tools(shelf):
    expected = [call for case in read_cases(FOLDER / "cases.yaml") for call in case.calls]
    tools = {tool.name: tool.definition for tool in shelf.catalog.tools()}
    assert {call.tool for call in expected} == set(tools)
    for call in expected:
        assert {*call.arguments, *call.optional} <= set(tools[call.tool].parameters)


def test_it_audits_clean():
    findings = json.loads(cli("audit", FILE, "--format", "json").stdout)["findings"]
    assert [finding for finding in findings if finding["severity"] != "info"] == []
