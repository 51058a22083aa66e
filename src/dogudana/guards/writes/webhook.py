"""Tells `approval_webhook` of each request that joins the queue, as Standard Webhooks specifies."""

import atexit
import base64
import hmac
import html
import logging
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from dogudana.core import Approval, JsonObject, Language, dump_json
from dogudana.guards.writes.approvers import as_json
from dogudana.guards.writes.question import question
from dogudana.text import Phrase, SetupError

ATTEMPT_SECONDS = 15
RETRY_SECONDS = (1, 5, 30, 120, 600, 1800)
"""The wait before each further attempt."""
EXIT_SECONDS = 3
"""How long a process that is ending waits for first attempts."""
MOST_RETRYING = 200
LONGEST_TEXT = 3500
"""Slack splits a message of over 4,000 characters."""
LOCAL_CONSOLE = "http://127.0.0.1:8765"

HEADING = Phrase("{id} waits for a decision: {url}", "{id} が承認待ちです: {url}")
CUT = Phrase(
    "This is not all of it. Open the link before you decide.",
    "これは一部です。判断する前にリンクを開いてください。",
)
BAD_SECRET = Phrase(
    "approval_webhook_secret must be `whsec_` and then at least 24 bytes in base64. "
    '`echo "whsec_$(openssl rand -base64 32)"` makes one.',
    "approval_webhook_secret は、`whsec_` に 24 バイト以上の base64 を続けたものにしてください。"
    '`echo "whsec_$(openssl rand -base64 32)"` で作れます。',
)
WILL_RETRY = Phrase(
    "The approval webhook failed ({reason}), and is retried while this process runs. {id} still "
    "waits for a decision.",
    "承認の Webhook に失敗しました ({reason})。このプロセスの実行中は再試行します。"
    "{id} は引き続き判断待ちです。",
)
GAVE_UP = Phrase(
    "The approval webhook failed ({reason}), and is not tried again. {id} still waits for a "
    "decision.",
    "承認の Webhook に失敗しました ({reason})。再試行はしません。{id} は引き続き判断待ちです。",
)

_GONE = "HTTP 410"
_first_attempts: set[threading.Event] = set()
_retrying = threading.Semaphore(MOST_RETRYING)


@dataclass(frozen=True, slots=True)
class Webhook:
    url: str = field(repr=False)
    key: bytes | None = field(repr=False)
    site: Callable[[], str | None]
    """Where the console is served, if that is known."""

    @classmethod
    def of(cls, url: str, secret: str | None, site: Callable[[], str | None]) -> Self:
        return cls(url, None if secret is None else _key_in(secret), site)

    def announce(self, approval: Approval, language: Language, waits: Callable[[], bool]) -> None:
        """Returns at once. A thread delivers it, since the call's event loop may end first."""
        site = (self.site() or LOCAL_CONSOLE).rstrip("/").removesuffix("/mcp")
        body = dump_json(_event(approval, f"{site}/console/approval?id={approval.id}", language))
        _first_attempts.add(attempted := threading.Event())

        def warn(phrase: Phrase, reason: str) -> None:
            said = phrase.say(language, reason=reason, id=approval.id)
            logging.getLogger("dogudana").warning("%s", said)

        def deliver() -> None:
            try:
                failure = self._post(approval.id, body)
                retries = failure not in (None, _GONE) and _retrying.acquire(blocking=False)
                if failure:
                    warn(WILL_RETRY if retries else GAVE_UP, failure)
            finally:
                _first_attempts.discard(attempted)
                attempted.set()
            if retries:
                try:
                    if failure := self._retry(approval.id, body, waits):
                        warn(GAVE_UP, failure)
                finally:
                    _retrying.release()

        threading.Thread(target=deliver, name="dogudana-webhook", daemon=True).start()

    def _retry(self, id: str, body: str, waits: Callable[[], bool]) -> str | None:
        failure = None
        for seconds in RETRY_SECONDS:
            time.sleep(seconds)
            with suppress(SetupError):  # With the store down, it may well still wait.
                if not waits():
                    return None
            if (failure := self._post(id, body)) in (None, _GONE):
                break
        return failure

    def _post(self, id: str, body: str) -> str | None:
        """Why it failed, if it did."""
        import httpx2

        now = str(int(time.time()))
        headers = {"Content-Type": "application/json", "webhook-id": id, "webhook-timestamp": now}
        if self.key:
            signature = hmac.digest(self.key, f"{id}.{now}.{body}".encode(), "sha256")
            headers["webhook-signature"] = f"v1,{base64.b64encode(signature).decode()}"
        try:
            with httpx2.stream(
                "POST", self.url, content=body, headers=headers, timeout=ATTEMPT_SECONDS
            ) as response:
                return None if response.is_success else f"HTTP {response.status_code}"
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, OSError) as error:
            return type(error).__name__  # Its text may quote the URL, which is often a secret.


def _key_in(secret: str) -> bytes:
    encoded = secret.strip().removeprefix("whsec_").rstrip("=")
    with suppress(ValueError):
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        if len(key) >= 24:
            return key
    raise SetupError(BAD_SECRET())


def _event(approval: Approval, url: str, language: Language) -> JsonObject:
    """Slack reads `text` and the three switches. Unescaped, `<!channel>` would page everyone."""
    heading = HEADING.say(language, id=approval.id, url=url)
    text = html.escape(f"{heading}\n{question(approval, language)}", quote=False)
    if len(text) > LONGEST_TEXT:
        whole_entities = re.sub(r"&\w*$", "", text[:LONGEST_TEXT])
        text = f"{whole_entities}…\n{CUT.say(language)}"
    as_it_is = dict.fromkeys(("mrkdwn", "unfurl_links", "unfurl_media"), False)
    return {"event": "approval_requested", **as_json(approval), "url": url, "text": text} | as_it_is


@atexit.register
def _finish_first_attempts() -> None:
    deadline = time.monotonic() + EXIT_SECONDS
    for attempted in tuple(_first_attempts):
        attempted.wait(deadline - time.monotonic())
