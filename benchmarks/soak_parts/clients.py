"""Clients that repeat a write until they are told its outcome, as a careless agent does."""

import asyncio
import json
import random
import time
from collections import Counter

import httpx2

from tests.support.serving import ACCEPT, WebClient, reply_in

WORK = {"echo": 14, "pay": 3, "annotate": 2, "refund": 1}
MOST_REPEATS = 12
FINAL = {"ok", "KEY_REUSED", "OUTCOME_UNKNOWN", "REJECTED_BY_HUMAN"}
PROPER_CODES = {*FINAL, "APPROVAL_REQUIRED", "STORE_UNAVAILABLE", "TIMEOUT"}
CUT = "stream cut by the kill"


class Tally:
    def __init__(self):
        self.outcomes = Counter()
        self.improper = []
        self.confirmed = set()
        """The writes that a client was told had succeeded."""
        self.read_seconds = []
        self.killed_at = None


class Agent:
    def __init__(self, url, token, tally, *, has_session):
        # Plain HTTP, so loading certificates for each client would only cost time.
        http = httpx2.AsyncClient(
            base_url=url, headers=ACCEPT, timeout=60, trust_env=False, verify=False
        )
        self.web, self.token, self.tally = WebClient(http), token, tally
        self.has_session, self.session = has_session, None
        self.one_at_a_time = asyncio.Lock()

    async def work(self, number, others, until, think):
        dice = random.Random(number)
        await asyncio.sleep(dice.uniform(0, think))
        count = 0
        while time.monotonic() < until:
            count += 1
            [tool] = dice.choices([*WORK], WORK.values())
            order = f"order-{number}-{count}"
            if tool == "echo":
                await self.call(tool, order)
            else:
                # A second caller, often on the other replica, pays the same order at once.
                callers = [self, dice.choice(others)] if tool == "pay" else [self]
                ends = await asyncio.gather(*(caller.insist(tool, order) for caller in callers))
                if set(ends) == {"KEY_REUSED"}:
                    self.tally.improper.append(f"{tool} {order}: refused, with no rival that won")
            await asyncio.sleep(dice.uniform(0, 2 * think))

    async def insist(self, tool, order):
        """Once more after the last word too, as if that had been lost on the way."""
        for _ in range(MOST_REPEATS):
            if await self.call(tool, order) in FINAL:
                break
            await asyncio.sleep(1)
        return await self.call(tool, order)

    async def call(self, tool, order):
        async with self.one_at_a_time:
            started = time.monotonic()
            try:
                outcome = _outcome(await self._send(tool, order), order)
            except httpx2.RemoteProtocolError as error:
                # A session's reply has begun before its call ends, so nginx can't replace it.
                was_in_flight = self.tally.killed_at and started < self.tally.killed_at + 0.5
                is_fresh = was_in_flight and time.monotonic() < self.tally.killed_at + 5
                outcome = CUT if self.has_session and is_fresh else error
            except (httpx2.HTTPError, ValueError, KeyError) as error:
                outcome = error
            if outcome == "HTTP 404":
                self.session = None
        if isinstance(outcome, Exception):
            self.tally.improper.append(f"{tool} {order}: {outcome!r}")
            outcome = "improper"
        self.tally.outcomes[outcome] += 1
        if outcome == "ok" and tool == "echo":
            self.tally.read_seconds.append(time.monotonic() - started)
        elif outcome == "ok":
            self.tally.confirmed.add((tool, order))
        return outcome

    async def _send(self, tool, order):
        params = {"name": tool, "arguments": {"text" if tool == "echo" else "order": order}}
        if tool == "annotate":
            params["_meta"] = {"dogudana/idempotency-key": order}
        if not self.has_session:
            return await self.web.post("tools/call", self.token, **params)
        try:
            self.session = self.session or await self.web.open_session(self.token)
        except httpx2.HTTPStatusError as refusal:
            return refusal.response
        return await self.web.in_session(self.session, "tools/call", **params)


def _outcome(response, order):
    """Raises `ValueError` or `KeyError` unless it is the right result or a proper error."""
    reply, status = reply_in(response), response.status_code
    if status in (404, 502) and reply["error"]["message"]:
        return f"HTTP {status}"
    if status == 503 and reply["error_description"] and response.headers["retry-after"]:
        return "HTTP 503"
    if status == 200 and "result" in reply:
        text = reply["result"]["content"][0]["text"]
        if not reply["result"]["isError"] and text == order:
            return "ok"
        problem = json.loads(text)
        if problem["error"] in PROPER_CODES and problem["message"] and problem["hint"]:
            return problem["error"]
    raise ValueError(f"{status} {response.text}")
