"""The queue of approvals as JSON, for a bot that holds a console token. No cookie counts here."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from dogudana.core import Approval, ApprovalState, JsonObject, dump_json
from dogudana.core.approval import Scope
from dogudana.guards.writes.approvers import as_json
from dogudana.guards.writes.question import question
from dogudana.shelf import Shelf
from dogudana.store import approval_search, approvals, tokens
from dogudana.store.database import StoreError
from dogudana.text import Message, Phrase, SetupError

PATH = "/console/api/approvals"
PAGE_SIZE = 100
MAX_BODY_BYTES = 32 * 2**10

NEEDS_TOKEN = Phrase(
    "Send `Authorization: Bearer TOKEN`, with one from `dogudana tokens create NAME --console`.",
    "`dogudana tokens create NAME --console` のトークンを `Authorization: Bearer TOKEN` で"
    "送ってください。",
)
UNKNOWN = Phrase("This shelf has no such request.", "このシェルフにその依頼はありません。")
BAD_STATE = Phrase("`state` is one of: {states}.", "`state` は次のいずれかです: {states}。")
BAD_DECISION = Phrase(
    'Send JSON such as {{"approve": true, "by": "NAME"}}. {faults}',
    '{{"approve": true, "by": "名前"}} のような JSON を送ってください。{faults}',
)
TOO_LARGE = Phrase("The body is over {limit} bytes.", "本文が {limit} バイトを超えています。")
STORE_DOWN = Phrase("The store can't be reached.", "ストアに接続できません。")


class _Decision(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    approve: bool
    by: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^\P{Cc}{1,200}$")]
    reason: Annotated[str, StringConstraints(max_length=2000)] | None = None
    scope: Scope = Scope.ONCE


class _RefusedError(Exception):
    def __init__(self, status: int, code: str, why: Message, **more: JsonObject) -> None:
        self.status, self.code, self.why, self.more = status, code, why, more


class ApprovalsApi:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    @property
    def routes(self) -> list[Route]:
        return [
            Route(PATH, self._endpoint, methods=["GET"]),
            Route(f"{PATH}/{{id}}", self._endpoint, methods=["GET", "POST"]),
        ]

    async def _endpoint(self, request: Request) -> Response:
        headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
        try:
            status, body = 200, await self._answer(request)
        except _RefusedError as refusal:
            status, said = refusal.status, refusal.why.say(self._shelf.language)
            body = {"error": refusal.code, "message": said.strip(), **refusal.more}
        if status == 401:
            headers["WWW-Authenticate"] = 'Bearer realm="console"'
        return Response(dump_json(body), status, headers, "application/json")

    async def _answer(self, request: Request) -> JsonObject:
        try:
            bot = await run_in_threadpool(self._holder, request.headers.get("authorization", ""))
            work: Callable[[], JsonObject]
            if (id := request.path_params.get("id")) is None:
                query = request.query_params
                work = partial(self._list, query.get("state", "pending"), query.get("after"))
            elif request.method == "POST":
                work = partial(self._decide, id, await _decision_in(request), bot)
            else:
                work = partial(self._one, id)
            return await run_in_threadpool(work)
        except StoreError:
            # Its message names the database.
            raise _RefusedError(503, "store_unavailable", STORE_DOWN()) from None

    def _holder(self, authorization: str) -> str:
        scheme, _, secret = authorization.partition(" ")
        token = tokens.verify(self._shelf.store, self._shelf.name, secret.strip(), console=True)
        if not token or scheme.lower() != "bearer":
            raise _RefusedError(401, "invalid_token", NEEDS_TOKEN())
        return token.name

    def _list(self, state: str, after: str | None) -> JsonObject:
        if state not in list(ApprovalState):
            raise _RefusedError(400, "invalid_request", BAD_STATE(states=", ".join(ApprovalState)))
        query = approval_search.Query(self._shelf.name or None, [state])
        found = approval_search.search(
            self._shelf.store,
            query,
            newest_first=state != ApprovalState.PENDING,
            after=after and self._find(after).id,
            limit=PAGE_SIZE + 1,
        )
        following = found[PAGE_SIZE - 1].id if len(found) > PAGE_SIZE else None
        return {"approvals": list(map(self._shown, found[:PAGE_SIZE])), "next": following}

    def _one(self, id: str) -> JsonObject:
        return self._shown(self._find(id))

    def _decide(self, id: str, decision: _Decision, bot: str) -> JsonObject:
        """The bot vouches for the person's name, so its own is recorded too."""
        store, id = self._shelf.store, self._find(id).id
        by = bot if decision.by == bot else f"{decision.by} (via {bot})"
        try:
            decided = approvals.decide(
                store, id, decision.approve, by, decision.reason, scope=decision.scope
            )
        except approvals.NotPendingError as late:
            standing = self._shown(late.approval)
            raise _RefusedError(409, "not_pending", late.message, approval=standing) from None
        except StoreError:
            raise
        except SetupError as error:
            raise _RefusedError(400, "scope_not_offered", error.message) from None
        return self._shown(decided)

    def _find(self, id: str) -> Approval:
        approval = approvals.get(self._shelf.store, id)
        if not approval or self._shelf.name not in ("", approval.shelf):
            raise _RefusedError(404, "not_found", UNKNOWN())
        return approval

    def _shown(self, approval: Approval) -> JsonObject:
        return as_json(approval) | {"question": question(approval, self._shelf.language)}


async def _decision_in(request: Request) -> _Decision:
    body = b""
    try:
        async for chunk in request.stream():
            if len(body := body + chunk) > MAX_BODY_BYTES:
                raise _RefusedError(413, "too_large", TOO_LARGE(limit=MAX_BODY_BYTES))
        return _Decision.model_validate_json(body)
    except ClientDisconnect:
        faults = ""
    except ValidationError as error:
        faults = "; ".join(": ".join(map(str, (*e["loc"], e["msg"]))) for e in error.errors())
    raise _RefusedError(400, "invalid_request", BAD_DECISION(faults=faults))
