"""The console in this process or in one of its own, and browsers to look at it with."""

import re
import shutil
import subprocess
import threading
from contextlib import contextmanager

import httpx2
from starlette.applications import Starlette
from starlette.routing import Mount

from dogudana.console import Console
from tests.support import DOGUDANA, ROOT, need

SUPPORT = ROOT / "examples/support/shelf.toml"


class Browser(httpx2.AsyncClient):
    """Keeps cookies, and reads forms' tokens from pages as a browser would."""

    def __init__(self, shelf, *, with_link=True, prefix="", **options):
        self.console = Console(shelf, with_link=with_link)
        transport = httpx2.ASGITransport(
            Starlette(routes=[Mount(prefix, routes=self.console.routes)])
        )
        base = f"http://localhost{prefix}/console/"
        super().__init__(transport=transport, base_url=base, follow_redirects=True, **options)
        self.root = base

    async def send(self, request, **options):
        """Stays in the session's folder once it has been sent there."""
        response = await super().send(request, **options)
        if response.is_success and request.url.path.endswith("/login"):
            self.base_url = response.url.join(".")
        return response

    async def follow_link(self):
        assert (await self.get(f"{self.root}..{self.console.link}")).status_code == 200
        return self

    async def page(self, name, /, **fields):
        response = await self.get(name, params=fields or None)
        assert response.status_code == 200, response.text
        return response.text

    async def csrf(self):
        return re.search(r'name="csrf" value="(\w+)"', await self.page("approvals"))[1]

    async def decide(self, id, decision="approve", **fields):
        return await self.act("decide", **{"id": id, "decision": decision} | fields)

    async def act(self, action, **fields):
        return await self.post(action, data={"csrf": await self.csrf()} | fields)


@contextmanager
def started(*args, cwd=None):
    """Runs a command that serves the console, and yields the address that it prints for it."""
    command = [*DOGUDANA, *map(str, args)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8", cwd=cwd) as process:
        (patience := threading.Timer(120, process.terminate)).start()
        try:
            said = ""
            while not (address := re.search(r"http\S+/console/\S*", said)):
                line = process.stderr.readline()
                assert line, said
                said += line
            patience.cancel()
            yield address[0]
        finally:
            patience.cancel()
            process.terminate()
            rest = process.stderr.read()
    assert process.returncode == 0 and "Traceback" not in rest, rest


@contextmanager
def open_page(link):
    """A script that breaks, a blocked resource or a request to another host fails the test."""
    from playwright.sync_api import expect, sync_playwright

    program, faults = need(shutil.which("chromium"), "Chromium"), []
    host = link.partition("/console")[0].rpartition(":")[0] + ":"
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, timeout=120_000)
        page = browser.new_page(timezone_id="Asia/Tokyo")
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(host) or faults.append(sent.url))
        yield page
    assert not faults
