"""The approval journey in Chromium, against the real command."""

import json
import re
import sqlite3
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from dogudana import Shelf
from dogudana.console.app import SHELF_PAGES
from dogudana.store import approvals, tokens
from tests.support import cli
from tests.support.console import SUPPORT, open_page, started
from tests.support.logs import request, support_desk, write

PHONE = {"width": 360, "height": 740}


@pytest.fixture
def link():
    with started("console", "--port", 0, "--shelf", SUPPORT) as printed:
        yield printed


@pytest.fixture
def page(link):
    with open_page(link) as opened:
        yield opened


def refund(order_id):
    arguments = json.dumps({"order_id": order_id, "amount": 1200, "reason": "damaged"})
    done = cli("call", "refund_payment", arguments, "--shelf", SUPPORT, "--format", "json")
    return json.loads(done.stdout)


def test_a_request_appears_is_approved_and_runs_once(page, link, tmp_path):
    page.goto(link)
    assert "key=" not in page.url
    expect(page.get_by_text("Nothing waits")).to_be_visible()

    assert refund("ord_81")["error"] == "APPROVAL_REQUIRED"
    card = page.get_by_role("article", name="refund_payment")
    expect(card).to_contain_text("Would refund 1,200 of the 4,800 yen")
    expect(page.get_by_text("Nothing waits")).to_be_hidden()
    expect(page).to_have_title("(1) Approvals · Dogudana")

    card.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("status")).to_contain_text("Approved refund_payment")
    assert refund("ord_81")["ok"]
    expect(page.locator("#recent")).to_contain_text("ran")
    with closing(sqlite3.connect(tmp_path / "support.db")) as orders:
        assert orders.execute("SELECT amount FROM refunds").fetchall() == [(1200,)]


def test_a_named_person_rejects_by_keyboard_on_a_phone_in_japanese(page, link):
    shelf = Shelf.load(SUPPORT)
    _, secret = tokens.create(shelf.store, shelf.name, "operator", console=True)
    id = refund("ord_82")["approval_id"]
    page.set_viewport_size(PHONE)
    page.goto(link.partition("login")[0] + "approvals?lang=ja")
    expect(page.get_by_label("コンソール用トークン")).to_be_focused()
    page.keyboard.type(secret + "\n")

    reason = page.locator(f"#{id}").get_by_role("textbox")
    expect(reason).to_be_visible()
    for _ in range(25):
        if not reason.evaluate("field => field === document.activeElement"):
            page.keyboard.press("Tab")
    page.keyboard.type("写真が")
    expect(page.locator(f"#{request(shelf)}")).to_be_visible()  # It must not disturb the typing.
    page.keyboard.type("必要です\n")

    expect(page.get_by_role("status")).to_contain_text("却下しました")
    decided = approvals.get(shelf.store, id)
    assert (decided.decided_by, decided.reason) == ("operator", "写真が必要です")
    assert refund("ord_82")["error"] == "REJECTED_BY_HUMAN"


def test_requests_that_no_longer_wait_go_dead_where_they_stand(page, link):
    shelf = Shelf.load(SUPPORT)
    decided, expiring, last = (request(shelf, requested_at=1_800_000_000 + n) for n in range(3))
    page.goto(link)
    expect(page.locator(f"#{decided}")).to_contain_text("2027-01-15 17:00:00")  # In Tokyo.
    place = page.locator(f"#{last}").bounding_box()

    approvals.decide(shelf.store, decided, False, "someone else")
    table = approvals.approvals
    with shelf.store.writing() as connection:
        connection.execute(
            table.update().where(table.c.id == expiring), {"expires_at": time.time()}
        )
    for id, state in ((decided, "rejected"), (expiring, "expired")):
        expect(page.locator(f"#{id} .state .tag")).to_have_text(state)
        for name in ("Approve", "Reject"):
            expect(page.locator(f"#{id}").get_by_role("button", name=name)).to_be_disabled()
    assert page.locator(f"#{last}").bounding_box() == place
    expect(page.locator(f"#{last}").get_by_role("button", name="Approve")).to_be_enabled()

    page.context.clear_cookies()
    expect(page.get_by_role("alert")).to_contain_text("out of date")
    expect(page.locator(f"#{last}").get_by_role("button", name="Approve")).to_be_disabled()


def test_several_are_decided_at_once_and_a_typed_reason_outlasts_a_login(page, link):
    shelf = Shelf.load(SUPPORT)
    _, secret = tokens.create(shelf.store, shelf.name, "operator", console=True)
    ids = [request(shelf, arguments={"customer": name}) for name in ("Sato", "Ito") * 3]
    page.goto(link)
    reason = page.locator(f"#{ids[0]}").get_by_role("textbox")
    reason.fill("No receipt")
    page.locator(f"#{ids[2]}").get_by_role("button", name="Approve").click()
    expect(page.locator(f"#{ids[2]} .state .tag")).to_have_text("approved")
    expect(reason).to_have_value("No receipt")

    page.get_by_label("Search the requests").fill("ito")
    page.keyboard.press("Enter")
    expect(page.get_by_role("article")).to_have_count(3)
    page.get_by_role("button", name="Select all shown").click()
    page.locator("#several").get_by_role("textbox").fill("Duplicates")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status").filter(has_text="3 of 3")).to_be_visible()
    rejected = approvals.find(shelf.store, states=["rejected"])
    assert {(one.id, one.reason) for one in rejected} == {(id, "Duplicates") for id in ids[1::2]}

    page.context.clear_cookies()
    page.goto(f"{link.partition('login')[0]}approval?id={ids[0]}")
    page.wait_for_url(re.compile(r"/console/\w+/approval"))
    page.get_by_label("Console token").fill(secret)
    page.keyboard.press("Enter")
    expect(reason).to_have_value("No receipt")


def test_another_port_gets_no_cookie_yet_a_lasting_address_opens(page, link):
    cookies = []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            cookies.append(self.headers["Cookie"])
            self.send_error(404)

    id = request(Shelf.load(SUPPORT))
    page.goto(link)
    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as neighbour:
        threading.Thread(target=neighbour.serve_forever, daemon=True).start()
        for path in ("/", "/console/", "/console/approvals"):
            page.goto(f"http://127.0.0.1:{neighbour.server_port}{path}")
        neighbour.shutdown()
    assert set(cookies) == {None}
    page.goto(f"{link.partition('login')[0]}approval?id={id}")
    expect(page.get_by_role("button", name="Approve")).to_be_visible()


def test_a_button_takes_no_click_in_its_first_moment(page, link):
    request(Shelf.load(SUPPORT))
    page.goto(link)
    is_under_pointer = """button => {
        const form = button.closest("fieldset"), box = button.getBoundingClientRect();
        form.parentNode.append(form);  // As when it has just arrived.
        return document.elementFromPoint(box.x + 5, box.y + 5) === button;
    }"""
    assert not page.get_by_role("button", name="Approve").evaluate(is_under_pointer)


def test_no_page_is_wider_than_a_phone(page, link):
    shelf = Shelf.load(SUPPORT)
    write(shelf, support_desk(300, 3600))
    request(shelf, "a_long_name" * 10, arguments={"path": "/no/space/in/it" * 30})
    page.set_viewport_size(PHONE)
    page.goto(link)
    folder = page.url.removesuffix("approvals")
    for name in ("approvals", "history", *SHELF_PAGES):
        for language in ("en", "ja"):
            page.goto(f"{folder}{name}?name=refund_payment&lang={language}")
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], page.url


def test_a_grant_is_listed_once_and_shows_at_once_that_it_was_taken_back(page, link):
    shelf = Shelf(Shelf.load(SUPPORT).name)

    @shelf.tool(risk="destructive")
    def delete_draft() -> str:
        """Delete the draft for good."""
        return "deleted"

    id = shelf.call_sync("delete_draft", {}).error.approval_id
    approvals.decide(shelf.store, id, True, "taro", scope=approvals.Scope.ALWAYS)
    page.goto(link)
    row = page.get_by_role("row").filter(has_text="delete_draft")
    expect(row).to_have_count(1)
    row.get_by_role("button", name="Take back").click()
    expect(row.locator(".state")).to_have_text("withdrawn")
    assert shelf.call_sync("delete_draft", {}).error.code == "APPROVAL_REQUIRED"
