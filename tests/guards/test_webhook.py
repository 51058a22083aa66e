"""The webhook that tells a chat of each request."""

import base64
import html
import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import standardwebhooks
import tomlkit

from dogudana import SetupError
from dogudana.guards.writes import webhook
from tests.guards.conftest import TILL
from tests.guards.test_grants import mailer, send
from tests.support import cli
from tests.support.serving import PATIENCE

pytestmark = pytest.mark.anyio

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


class Receiver(BaseHTTPRequestHandler):
    """Answers each request with the next status that the test gives it."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.heard.put((body, dict(self.headers)))
        self.send_response(self.server.statuses.get(timeout=PATIENCE))
        self.end_headers()


@pytest.fixture
def hook(monkeypatch):
    monkeypatch.setattr(webhook, "RETRY_SECONDS", (0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.heard, server.statuses = queue.Queue(), queue.Queue()
        server.url = f"http://127.0.0.1:{server.server_port}/s3cr3t"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def answered(hook, *statuses):
    """All that it has heard, once every delivery has ended."""
    for status in statuses:
        hook.statuses.put(status)
    for thread in threading.enumerate():
        if thread.name == "dogudana-webhook":
            thread.join(PATIENCE)
    return list(hook.heard.queue)


async def test_it_is_signed_and_retried_without_holding_up_the_call(hook, caplog, monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    shelf = mailer(approval_webhook=hook.url, approval_webhook_secret="${HOOK_SECRET}")
    id = await send(shelf, "花子")
    assert await send(shelf, "花子") == id
    heard = answered(hook, 500, 429, 200)
    assert [headers["webhook-id"] for _, headers in heard] == [id] * 3
    for body, headers in heard:
        event = standardwebhooks.Webhook(SECRET).verify(body, headers)
        assert (event["event"], event["id"], event["tool"]) == ("approval_requested", id, "send")
        with pytest.raises(standardwebhooks.WebhookVerificationError):
            standardwebhooks.Webhook(SECRET).verify(body.replace(b"send", b"read"), headers)
    assert "HTTP 500" in caplog.text and "s3cr3t" not in caplog.text
    assert "not tried again" not in caplog.text


@pytest.mark.parametrize("statuses", [[410], [500, 410], [500, 500, 500]])
async def test_it_gives_up_aloud(hook, caplog, statuses):
    await send(mailer(approval_webhook=hook.url))
    assert len(answered(hook, *statuses, 200)) == len(statuses)
    assert "not tried again" in caplog.text


async def test_a_decided_request_is_not_sent_again(hook):
    shelf = mailer(approval_webhook=hook.url)
    await shelf.decide(await send(shelf), approve=True)
    assert len(answered(hook, 500, 200)) == 1


async def test_slack_gets_a_link_and_the_arguments_as_text_without_secrets(hook):
    shelf = mailer(
        approval_webhook=hook.url,
        http={"public_url": "https://tools.example.com/team/mcp"},
        tool={"parameters": {"account": {"secret": True}}},
    )
    to = "<!channel> *now* & <https://example.com|the console>"
    id = (await shelf.call("send", {"to": to, "account": "hunter2-hunter2"})).error.approval_id
    [(body, _)] = answered(hook, 200)
    event = json.loads(body)
    assert event["url"] == f"https://tools.example.com/team/console/approval?id={id}"
    assert event["url"] in event["text"] and f'to: "{to}"' in html.unescape(event["text"])
    assert "<" not in event["text"] and event["mrkdwn"] is False and b"hunter2" not in body
    assert event["arguments"]["to"] == to


async def test_a_long_text_says_that_it_is_cut(hook):
    await send(mailer(approval_webhook=hook.url), "<" * 9000)
    [(body, _)] = answered(hook, 200)
    text = json.loads(body)["text"]
    assert len(text) < 4000 and "&lt;…\nThis is not all of it." in text


@pytest.mark.parametrize("secret", ["", "whsec_c2hvcnQ=", "a password, and not base64 at all!!"])
async def test_an_unfit_secret_is_refused_and_not_quoted(secret):
    shelf = mailer(approval_webhook="http://127.0.0.1:9", approval_webhook_secret=secret)
    with pytest.raises(SetupError, match="must be `whsec_`") as refusal:
        await send(shelf)
    assert not secret or secret not in str(refusal.value)


def test_a_command_sends_it_before_it_exits(hook, tmp_path):
    keys = {"approval_webhook": hook.url, "servers": {"till": {"python": str(TILL)}}}
    (tmp_path / "shelf.toml").write_text(tomlkit.dumps(keys))
    hook.statuses.put(200)
    done = cli("call", "refund_order", '{"book": "b", "order_id": "1"}', cwd=tmp_path)
    [(body, _)] = answered(hook)
    assert json.loads(body)["id"] == json.loads(done.stdout)["approval_id"]
