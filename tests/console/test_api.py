"""A bot that lists and decides requests."""

from contextlib import asynccontextmanager

import pytest

from dogudana.console import Console, api
from dogudana.store import approvals, tokens
from tests.guards.test_grants import mailer, send
from tests.support.serving import bearer, on_http

pytestmark = pytest.mark.anyio

QUEUE = "/console/api/approvals"
YES = {"approve": True, "by": "花子"}


@asynccontextmanager
async def bot_of(shelf):
    token = tokens.create(shelf.store, shelf.name, "slackbot", console=True)[1]
    async with shelf, on_http(shelf, routes=Console(shelf, with_link=True).routes) as web:
        web.http.headers.update(bearer(token))
        yield web.http


async def test_it_lists_decides_and_records_the_person(store_location, monkeypatch):
    monkeypatch.setattr(api, "PAGE_SIZE", 2)
    async with bot_of(shelf := mailer()) as bot:
        ids = [await send(shelf, to) for to in "abc"]
        first = (await bot.get(QUEUE)).json()
        last = (await bot.get(QUEUE, params={"after": first["next"]})).json()
        assert [one["id"] for one in first["approvals"] + last["approvals"]] == ids
        assert last["next"] is None and 'to: "c"' in last["approvals"][0]["question"]

        no = {"approve": False, "by": "taro", "reason": "Not today"}
        assert (await bot.post(f"{QUEUE}/{ids[0]}", json=no)).json()["state"] == "rejected"
        late = await bot.post(f"{QUEUE}/{ids[0]}", json=YES)
        assert late.status_code == 409 and "Not today" in late.json()["message"]
        assert late.json()["approval"]["decided_by"] == "taro (via slackbot)"

        await bot.post(f"{QUEUE}/{ids[1]}", json=YES | {"scope": "always"})
        assert await send(shelf, "b") is await send(shelf, "z") is None
        assert (await bot.get(f"{QUEUE}/{ids[1]}")).json()["decided_by"] == "花子 (via slackbot)"
        spent = (await bot.get(QUEUE, params={"state": "spent"})).json()["approvals"]
        assert [one["id"] for one in spent] == [ids[1]]


async def test_only_this_shelfs_live_console_token_reaches_only_its_requests():
    async with bot_of(shelf := mailer()) as bot:
        store, id, foreign = shelf.store, await send(shelf), await send(mailer("another"))
        assert (await bot.post(f"{QUEUE}/{foreign}", json=YES)).status_code == 404
        assert [one["id"] for one in (await bot.get(QUEUE)).json()["approvals"]] == [id]
        tokens.revoke(store, "mail", "slackbot")
        revoked = bot.headers.pop("authorization").split()[1]
        agents = tokens.create(store, "mail", "agent")[1]
        anothers = tokens.create(store, "another", "bot", console=True)[1]
        for headers in map(bearer, (None, revoked, agents, anothers)):
            assert (await bot.get(QUEUE, headers=headers)).status_code == 401
            assert (await bot.post(f"{QUEUE}/{id}", json=YES, headers=headers)).status_code == 401
    assert len(approvals.find(store, states=["pending"])) == 2


async def test_bad_input_decides_nothing():
    faults = [
        {"approve": "no"},
        {"by": " "},
        {"by": "a\nb"},
        {"scope": "session"},
        {"always": True},
    ]
    async with bot_of(shelf := mailer()) as bot:
        address = f"{QUEUE}/{await send(shelf)}"
        answers = [await bot.post(address, json=YES | fault) for fault in faults]
        answers += [await bot.post(address, content=raw) for raw in (b"\xff", b'{"approve": true}')]
        answers.append(await bot.get(QUEUE, params={"state": "\0"}))
        assert {answer.status_code for answer in answers} == {400}
        assert all(answer.json()["message"] for answer in answers)
        assert (await bot.post(address, content=b" " * 40_000)).status_code == 413
        assert (await bot.get(f"{QUEUE}/%00")).status_code == 404
        assert (await bot.get(address)).json()["state"] == "pending"
