"""Calls in every outcome, by real kills, cleared up in a browser, on both databases."""

import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from dogudana import Agent, Shelf
from dogudana.store import approvals, calls, outcomes
from tests.support import bad_day, cli
from tests.support.bad_day import killed_during
from tests.support.console import open_page, started
from tests.support.model_server import ModelServer
from tests.support.model_server import calls as model_calls


def approved(shelf, **arguments):
    id = shelf.call_sync("refund", arguments).error.approval_id
    approvals.decide(shelf.store, id, True, "taro")
    return id


def have_a_bad_day(file):
    """Returns the shelf, and the request for each order."""
    shelf = Shelf.load(file)
    orders = ("paid", "declined", "crashed", "lost", "cut")
    requests = {order: approved(shelf, order=order) for order in orders}
    requests["again"] = shelf.call_sync("refund", {"order": "paid", "amount": 1}).error.approval_id
    shelf.storage.log.flush()
    for order in ("lost", "cut"):
        killed_during(file, "refund", {"order": order})
    killed_during(file, "send_mail", {"to": "kim"})
    killed_during(file, "move_account", {"customer": "kim"})
    for order in ("paid", "paid", "declined", "crashed"):
        shelf.call_sync("refund", {"order": order})
    shelf.call_sync("refund", {"order": "tried"}, dry_run=True)
    shelf.call_sync("refund", {"order": []})
    return shelf, requests


def test_every_outcome_shows_truly_and_is_cleared_up_in_the_browser(store_location, tmp_path):
    (file := tmp_path / "shelf.toml").write_text(
        f'name = "shop"\nservers.shop.python = {json.dumps(bad_day.__file__)}'
    )
    shelf, requests = have_a_bad_day(file)
    (gate := tmp_path / "gate").touch()
    with (
        started("console", "--port", 0, "--shelf", file) as link,
        open_page(link) as page,
        ThreadPoolExecutor() as threads,
    ):
        try:
            threads.submit(shelf.call_sync, "export_orders", {"gate": str(gate)})
            page.goto(link)
            clear_up(page, shelf, requests)
            folder = page.url.removesuffix("approvals")
            look_at_everything(page, shelf, folder, threads)
        finally:
            gate.unlink()

        for order, outcome in [("paid", "ran"), ("declined", "failed"), ("lost", "did not happen")]:
            page.goto(f"{folder}approval?id={requests[order]}&lang=en")
            expect(page.locator(".request .state .tag")).to_have_text(outcome)
        page.goto(f"{folder}calls?outcome=not_happened&q=crashed")
        page.get_by_role("link", name="refund").click()
        expect(page.locator("main")).to_contain_text("The tool failed unexpectedly")
        expect(page.locator("main")).to_contain_text("confirmed that it did not happen")
        expect(page.locator("main")).not_to_contain_text("Do not repeat it")
    logged = cli("log", "--shelf", file).stdout
    assert all(outcomes.NAMES[one].en in logged for one in outcomes.Outcome if one != "running")


def clear_up(page, shelf, requests):
    def card(text):
        return page.get_by_role("article").filter(has_text=text)

    expect(page.locator(f"#{requests['again']}")).to_contain_text("Its key is taken")
    expect(card("move_account")).to_contain_text(re.compile(r"add_note\s+ran"))
    expect(card("send_mail")).to_contain_text("in doubt")
    for text, answer, outcome in [
        ("lost", "It did not happen", "did not happen"),
        ("crashed", "It did not happen", "did not happen"),
        ("send_mail", "It happened", "happened"),
    ]:
        card(text).get_by_role("button", name=answer).click()
        expect(card(text).locator(".state .tag")).to_have_text(outcome)
    assert shelf.call_sync("move_account", {"customer": "kim"}).ok
    expect(card("move_account").locator(".state .tag")).to_have_text("resumed")

    assert "already ran" not in shelf.call_sync("refund", {"order": "lost"}).error.message
    assert "in doubt" in shelf.call_sync("refund", {"order": "cut"}).error.message
    expect(page.locator("[data-count=doubts]")).to_have_text("1")


def look_at_everything(page, shelf, folder, threads):
    with ModelServer(model_calls(("refund", {"order": "asked"}))) as server:
        run = threads.submit(
            asyncio.run, Agent(shelf, models=[server.entry()]).run("Refund it")
        ).result()
    approvals.decide(shelf.store, run.approval_id, False, "taro", "No receipt")
    shelf.storage.log.flush()
    addresses = {"approvals?", "history?", "shelf?", "runs?", "insights?", "evals?"}
    addresses |= {f"run?id={run.id}", *(f"tool?name={t.name}" for t in shelf.catalog.tools())}
    addresses |= {f"approval?id={one.id}" for one in approvals.find(shelf.store)}
    addresses |= {f"call?id={call['id']}" for call in calls.find(shelf.store)}
    for language in ("en", "ja"):
        page.goto(f"{folder}calls?lang={language}")
        shown = set(page.locator(".rows .tag").all_inner_texts())
        assert shown == {name.say(language) for name in outcomes.NAMES.values()}
        for address in addresses:  # Fetched with the browser's session, which is far cheaper.
            response = page.request.get(folder + address)
            assert response.ok and f'<html lang="{language}">' in response.text(), address
    page.goto(f"{folder}run?id={run.id}&lang=en")
    for told in ("rejected, not resumed yet", "held", "Decided by taro", "No receipt"):
        expect(page.locator("main")).to_contain_text(told)
    printed = cli("runs", run.id, "--shelf", shelf.file)
    assert "held for a person" in printed.stdout and "rejected, not resumed yet" in printed.stderr

    with ModelServer("It was rejected.") as server:
        threads.submit(asyncio.run, Agent(shelf, models=[server.entry()]).resume(run.id)).result()
    shelf.storage.log.flush()
    page.reload()
    for told in ("refused", "Decided by taro", "It was rejected."):
        expect(page.locator("main")).to_contain_text(told)
