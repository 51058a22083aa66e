"""Who gets in, and what a stranger's page or an agent can't do."""

import pytest

from dogudana import Shelf
from dogudana.console.app import APPROVAL_PAGES, SHELF_PAGES
from dogudana.store import approvals, sessions, tokens
from tests.support.console import Browser
from tests.support.logs import request

pytestmark = pytest.mark.anyio


def state_of(shelf, id):
    return approvals.get(shelf.store, id).state


async def logged_in(shelf, name="operator", **options):
    _, secret = tokens.create(shelf.store, shelf.name, name, console=True)
    browser = Browser(shelf, with_link=False, **options)
    assert (await browser.post("login", data={"token": f" {secret}\n"})).status_code == 200
    return browser


async def test_no_page_shows_anything_before_a_login(shelf):
    id, stranger = request(shelf), Browser(shelf)
    for page in (*APPROVAL_PAGES, *SHELF_PAGES, "login", "login?key=guess", "nowhere"):
        response = await stranger.get(page)
        assert response.status_code == 401
        assert "refund_payment" not in response.text and "support" not in response.text
    assert (await stranger.post("decide", data={"id": id, "decision": "approve"})).is_client_error
    assert state_of(shelf, id) == "pending"


async def test_only_a_live_console_token_of_this_shelf_logs_in(shelf):
    id, store = request(shelf), shelf.store
    _, agents = tokens.create(store, shelf.name, "bot")
    _, foreign = tokens.create(store, "another", "operator", console=True)
    _, revoked = tokens.create(store, shelf.name, "left", console=True)
    tokens.revoke(store, shelf.name, "left")
    for secret in (agents, foreign, revoked, "", "秘密"):
        browser = Browser(shelf, with_link=False, headers={"Authorization": f"Bearer {agents}"})
        assert (await browser.post("login", data={"token": secret})).status_code == 401
        assert (await browser.get("login", params={"key": secret})).status_code == 401
        decision = await browser.post("decide", data={"id": id, "decision": "approve"})
        assert decision.status_code == 401
    assert state_of(shelf, id) == "pending"


async def test_a_token_is_not_taken_from_an_address_nor_a_link_by_another_process(shelf):
    _, secret = tokens.create(shelf.store, shelf.name, "operator", console=True)
    first, second = Browser(shelf), Browser(shelf)
    assert (await second.get("login", params={"key": secret, "token": secret})).status_code == 401
    assert (await second.get(f"http://localhost{first.console.link}")).status_code == 401


async def test_a_session_and_its_forms_work_on_another_replica_until_revoked(shelf):
    first, id = await logged_in(shelf, "運用担当"), request(shelf)
    second = Browser(shelf, with_link=False, cookies=first.cookies)
    second.base_url = first.base_url
    assert (await second.decide(id, csrf=await first.csrf())).status_code == 200
    assert approvals.get(shelf.store, id).decided_by == "運用担当"
    tokens.revoke(shelf.store, shelf.name, "運用担当")
    assert (await second.get("approvals")).status_code == 401


async def test_a_session_of_the_printed_link_ends_with_its_process(shelf, browser):
    restarted = Browser(shelf, cookies=browser.cookies)
    restarted.base_url = browser.base_url
    assert (await browser.get("approvals")).status_code == 200
    assert (await restarted.get("approvals")).status_code == 401


async def test_nobody_else_chooses_the_folder_that_a_cookie_is_set_for(shelf):
    _, secret = tokens.create(shelf.store, shelf.name, "operator", console=True)
    browser, lure = Browser(shelf), (await logged_in(shelf, "another")).base_url
    assert (await browser.post(f"{lure}login", data={"token": secret})).status_code == 200
    [cookie] = browser.cookies.jar
    assert f"{cookie.path}/" == browser.base_url.path != lure.path


async def test_a_session_ends_by_logout_or_age_and_opens_no_other_shelf(shelf, monkeypatch):
    browser = await logged_in(shelf)
    [secret] = browser.cookies.values()
    assert sessions.person_of(shelf.store, shelf.name, secret) == "operator"
    assert sessions.person_of(shelf.store, "another", secret) is None
    await browser.post("logout", data={"csrf": await browser.csrf()})
    assert not browser.cookies and not sessions.person_of(shelf.store, shelf.name, secret)
    monkeypatch.setattr(sessions, "SESSION_SECONDS", -1)
    old = sessions.begin(shelf.store, shelf.name, "operator", None)
    assert sessions.person_of(shelf.store, shelf.name, old) is None


async def test_a_decision_needs_a_post_with_this_sessions_csrf_token(shelf, browser):
    id, other = request(shelf), await logged_in(shelf)
    for csrf in ("", "guess", "鍵", await other.csrf()):
        assert (await browser.decide(id, csrf=csrf)).status_code == 403
    form = {"id": id, "decision": "approve", "csrf": await browser.csrf()}
    assert (await browser.get("decide", params=form)).status_code == 404
    assert state_of(shelf, id) == "pending"


async def test_login_returns_to_the_page_asked_for_and_to_no_other_site(shelf):
    _, secret = tokens.create(shelf.store, shelf.name, "operator", console=True)
    browser = Browser(shelf)
    assert 'value="calls?tool=a+b"' in (await browser.get("calls?tool=a%20b")).text

    async def log_in(wanted, **headers):
        form = {"token": secret, "next": wanted}
        response = await browser.post("login", data=form, headers=headers)
        return response.history[-1] if response.history else response

    assert (await log_in("calls?tool=a+b")).headers["location"] == "calls?tool=a+b"
    for elsewhere in ("//example.com", "https://example.com", "javascript:x", "calls?\r\nX: y"):
        assert (await log_in(elsewhere)).headers["location"] == "approvals"
    assert (await log_in("", **{"Sec-Fetch-Site": "cross-site"})).status_code == 403
    cookie = (await log_in("", Origin="https://localhost")).headers["set-cookie"]
    assert {"HttpOnly", "SameSite=lax", "Secure"} <= set(cookie.split("; "))


async def test_the_console_works_under_a_proxys_prefix(shelf):
    browser, id = await Browser(shelf, prefix="/tools").follow_link(), request(shelf)
    assert (await browser.get("http://localhost/tools/console")).url.path.endswith("/approvals")
    response = await browser.decide(id)
    assert response.url.path.startswith("/tools/console/") and state_of(shelf, id) == "approved"
    assert '="/' not in response.text


async def test_every_answer_forbids_framing_caching_and_outside_content(browser):
    for page in ("approvals", "login", "nowhere"):
        headers = (await browser.get(page)).headers
        policy = headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy and headers["cache-control"] == "no-store"


async def test_a_broken_store_is_a_page_that_does_not_name_it(tmp_path):
    (path := tmp_path / "hidden-name.db").write_text("This is no database. " * 100)
    browser = Browser(Shelf("orders", store=path))
    response = await browser.get(f"http://localhost{browser.console.link}")
    assert response.status_code == 503 and "hidden-name" not in response.text
