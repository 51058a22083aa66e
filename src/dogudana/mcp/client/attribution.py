"""Which client a server's question, log message or progress report is for.

On stdio the first two name no call, so they are attributed only when every call that they could
belong to is the same party's.
"""

from __future__ import annotations

import asyncio
import time
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING

from dogudana.core import Json, JsonObject, ProtocolError
from dogudana.mcp.client.results import without_protocol_keys
from dogudana.mcp.client.waiting import first_of

if TYPE_CHECKING:
    from dogudana.mcp.client.connection import Connection, Request

LATE_SECONDS = 10
"""How long past its time-out a call may still be the one that a server is speaking of."""


def relay_progress(connection: Connection, params: JsonObject) -> None:
    request = connection.find(params.get("progressToken"))
    done, total = _number(params.get("progress")), _number(params.get("total"))
    if request and request.client and not request.answer.done() and done is not None:
        message = params.get("message")
        message = connection.mask(message) if isinstance(message, str) else None
        request.relay(partial(request.client.progress, done, total, message))


def _number(value: Json) -> float | None:
    if isinstance(value, Decimal):
        return float(value)
    return value if isinstance(value, int | float) else None


def relay_log(connection: Connection, params: JsonObject, origin: Request | None) -> None:
    params = params | {"data": connection.mask(params.get("data"))}
    suspects = _suspects(connection)
    request = origin or _newest_of_one_party(suspects)
    if request and request.client:
        request.relay(partial(request.client.log, params))
    elif _is_for_everybody(suspects):
        connection.on_notification("notifications/message", without_protocol_keys(params))


async def ask(
    connection: Connection, method: str, params: JsonObject, origin: Request | None
) -> JsonObject:
    """Put a server's request to the client whose call it belongs to.

    That call can't finish before it has its answer, so it is among those that are left.
    """
    suspects = [origin] if origin else _suspects(connection)
    in_a_call = any(each.client and not each.answer.done() for each in suspects)
    if connection.owner and (method == "roots/list" or not in_a_call):
        return await connection.owner.ask(method, params)
    while live := [each for each in suspects if not each.answer.done()]:
        if _newest_of_one_party(live):
            found = _newest_of_one_party(suspects)
            if found is None or found.client is None:
                break
            if method == "roots/list" and found.client.caller:
                # Roots belong to a session, and the server would keep them for every caller.
                raise ProtocolError(-32603, "This connection is shared, and has no roots.")
            asking = asyncio.create_task(found.client.ask(method, params), context=found.context)
            try:
                await first_of(asking, found.answer)
            finally:
                asking.cancel()
            if asking.done() and not asking.cancelled():
                if not (asking.exception() and found.answer.done()):
                    return asking.result()
            elif not found.answer.done():
                break
        elif connection.unattributed_questions + 1 < len(live):
            connection.unattributed_questions += 1
            try:
                await first_of(*(each.answer for each in live))
            finally:
                connection.unattributed_questions -= 1
        else:
            # With a question for every suspect, all may be waiting and none would finish.
            break
        suspects = [each for each in suspects if not each.settled.done()]
    raise ProtocolError(-32603, f"Can't tell which client should answer {method}.")


def _is_for_everybody(suspects: list[Request]) -> bool:
    """Not if it may hold one token holder's data, while others are served or after they left."""
    callers = {each.client.caller for each in suspects if each.client}
    return len(callers) < 2 and (not any(callers) or not all(s.answer.done() for s in suspects))


def _suspects(connection: Connection) -> list[Request]:
    """The clients' requests that the server may be working on, cancelled or not."""
    since = time.monotonic() - LATE_SECONDS
    return [each for each in connection.pending.values() if each.client and each.deadline > since]


def _newest_of_one_party(requests: list[Request]) -> Request | None:
    """The newest that is live is the likeliest, unless another party's is among them."""
    if not is_one_party(requests):
        return None
    return next((each for each in reversed(requests) if not each.answer.done()), None)


def is_one_party(requests: list[Request]) -> bool:
    """Whether their questions would all reach the same person."""
    clients = [each.client for each in requests if each.client]
    parties = [getattr(each, "session", None) or each.caller or each for each in clients]
    return all(party == parties[0] for party in parties)
