import base64
import json

import httpx2
import pytest

from dogudana import Shelf
from dogudana.text import count_tokens
from tests.support import ROOT, cli
from tests.support.gitea import running_gitea

pytestmark = pytest.mark.anyio

FILE = ROOT / "examples" / "gitea" / "shelf.toml"


@pytest.fixture(scope="module")
def server():
    with running_gitea() as found:
        yield found


@pytest.fixture
def gitea(server, monkeypatch):
    url, token = server
    monkeypatch.setenv("GITEA_URL", url)
    monkeypatch.setenv("GITEA_TOKEN", token)
    headers = {"Authorization": f"token {token}"}
    with httpx2.Client(base_url=f"{url}/api/v1", headers=headers, timeout=60) as client:
        yield client


async def test_an_issue_is_filed_found_given_a_file_and_closed(gitea):
    gitea.post("/user/repos", json={"name": "shop"}).raise_for_status()
    shop = {"owner": "acme", "repo": "shop"}
    async with Shelf.load(FILE) as shelf:

        async def call(tool, **arguments):
            result = await shelf.call(tool, arguments)
            assert result.ok, result.text
            return result

        for title in ("Checkout fails", "Checkout fails", "Checkout is slow", "送料が違う"):
            await call("create_issue", **shop, title=title, body="Seen today.")
        assert len(gitea.get("/repos/acme/shop/issues").json()) == 3

        first = await call("search_issues", words="Checkout", limit=1)
        [more] = first.notices
        second = await call("search_issues", words="Checkout", limit=1, **more["next_page"])
        assert {*(one["number"] for one in first.data + second.data)} == {1, 2}
        assert not second.notices
        found = await call("search_issues", words="送料")
        assert [one["repository"] for one in found.data] == [{"name": "shop", "owner": "acme"}]
        raw = gitea.get("/repos/issues/search", params={"q": "送料"}).text
        assert count_tokens(found.text) < count_tokens(raw) / 5

        picture = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
        file = {"name": "画面.png", "base64": base64.b64encode(picture).decode()}
        attached = await call("attach_file", **shop, number=3, attachment=file)
        assert gitea.get(attached.data["browser_download_url"]).content == picture

        await call("close_issue", **shop, number=3)
        issue = (await call("get_issue", **shop, number=3)).data
        assert (issue["state"], issue["assets"]) == ("closed", [{"name": "画面.png"}])
        assert (await shelf.call("get_issue", shop | {"number": 9})).error.code == "NOT_FOUND"


async def test_a_repository_is_deleted_only_after_approval(gitea):
    gitea.post("/user/repos", json={"name": "old"}).raise_for_status()
    old = {"owner": "acme", "repo": "old"}
    async with Shelf.load(FILE) as shelf:
        asked = (await shelf.call("delete_repository", old)).error
        assert (asked.code, gitea.get("/repos/acme/old").status_code) == ("APPROVAL_REQUIRED", 200)
        assert cli("approvals", "approve", asked.approval_id, "--shelf", FILE).returncode == 0
        assert (await shelf.call("delete_repository", old)).data == {"status": 204}
    assert gitea.get("/repos/acme/old").status_code == 404


def test_six_tools_audit_clean_and_cost_a_fraction_of_the_api(gitea, server):
    ours = json.loads(cli("audit", FILE, "--format", "json").stdout)
    whole = json.loads(cli("audit", f"{server[0]}/swagger.v1.json", "--format", "json").stdout)
    assert [finding for finding in ours["findings"] if finding["severity"] != "info"] == []
    assert (len(ours["tools"]), len(whole["tools"]) > 400) == (6, True)
    costs = [sum(tool["tokens"] for tool in report["tools"]) for report in (ours, whole)]
    assert costs[0] < costs[1] / 25
