"""The pages of evals that the real command has stored."""

import asyncio
import re

import pytest

from dogudana import Shelf
from tests.support import model_errors as errors
from tests.support.agents import no_real_account  # noqa: F401
from tests.support.console import Browser
from tests.support.evals import case, prepare, prompt_of, report_of, run
from tests.support.model_server import ModelServer, calls

pytestmark = pytest.mark.anyio


def knows_only_the_new_name(request):
    prompt = prompt_of(request)
    is_right = "track" in request.tools and prompt.startswith("won")
    return calls(("track", {"order_id": prompt})) if is_right else "Sorry."


async def test_a_comparison_and_a_plain_run(store_location, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    prompts = [*(f"won{n}" for n in range(9)), "<b>lost</b>"]
    with ModelServer(then=knows_only_the_new_name) as server:
        cases = [case(prompt, "track", order_id=prompt) for prompt in prompts]
        prepare(tmp_path, server, cases, more='[tools.get_order]\nname = "track"\n')
        plain, compared = [
            await asyncio.to_thread(report_of, "eval", "cases.jsonl", *options)
            for options in ((), ("--against", "clerk_tools.py"))
        ]
    async with Shelf.load("shelf.toml") as shelf:
        browser = await Browser(shelf).follow_link()
        listing = await browser.page("evals")
        assert listing.index(compared["id"]) < listing.index(plain["id"]) and "90%" in listing
        page = await browser.page("eval", id=compared["id"])
        assert "+90.0 points" in page and "unlikely to be chance" in page
        assert "clerk_tools.py" in page and "&lt;b&gt;lost" in page and "track → no call" in page
        page = await browser.page("eval", id=plain["id"], lang="ja")
        assert "ツールの誤り" in page and "ポイント" not in page


def worse_when_renamed(request):
    prompt, is_renamed = prompt_of(request), "track" in request.tools
    if prompt == "down" and not is_renamed:
        return errors.OPENAI_NO_QUOTA
    tool = "track" if is_renamed else "get_order"
    return calls((tool, {"order_id": "a"})) if is_renamed == (prompt == "won") else "Sorry."


async def test_a_loss_is_told_alike_in_the_terminal_the_console_and_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lost = [f"<i>lost{n}." for n in range(22)]
    task = {"prompt": "task", "expect": {"answer": "x"}}
    words = ("eval", "cases.jsonl", "--against", "clerk_tools.py", "--concurrency", 1, "--format")
    with ModelServer(then=worse_when_renamed) as server:
        cases = [case(prompt, "track", order_id="a") for prompt in ["won", *lost, "down"]]
        prepare(tmp_path, server, [*cases, task], more='[tools.get_order]\nname = "track"\n')
        text, saved = [
            (await asyncio.to_thread(run, *words, form)).stdout for form in ("text", "html")
        ]
    async with Shelf.load("shelf.toml") as shelf:
        browser = await Browser(shelf).follow_link()
        listing = await browser.page("evals")
        page = await browser.page("eval", id=re.search(r"eval_\w+", saved)[0])
    assert "-91.3 points" in listing and "clerk_tools.py beats shelf.toml" in listing
    for told in (text, saved, page):
        assert "clerk_tools.py does better than shelf.toml" in told
        assert re.search(r"Tokens of clerk_tools.py against .+: [-+]\d+ a case", told)
        assert "not scored on both shelves: 1" in told and "were not asked: 1" in told
        assert "the provider failed on clerk_tools.py: 1" in told
        assert max(told.index(f"lost{n}.") for n in range(22)) < told.index("won")
    assert 'class="notice error"' in page and "<i>" not in page + saved
    assert "<style>" in saved and not re.search(r"<script|\b(src|href)=|url\(", saved)
