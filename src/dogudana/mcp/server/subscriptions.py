"""Telling clients of changes: over a session, or over a `subscriptions/listen` stream."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from mcp.shared.subscriptions import SUBSCRIPTION_ID_META_KEY
from mcp_types import INVALID_REQUEST

from dogudana.core import Client, JsonObject, ProtocolError, Role
from dogudana.mcp.server.clients import Context, notify, reaches, session_of
from dogudana.mcp.server.resources import Resources
from dogudana.mcp.server.shutdown import until

MAX_BACKLOG = 1024
"""Notifications that one slow client may have waiting; further ones are dropped."""
MAX_SUBSCRIPTIONS = 1000
"""Resources that one session or stream may watch."""

_LIST_CHANGES = {
    "toolsListChanged": "notifications/tools/list_changed",
    "promptsListChanged": "notifications/prompts/list_changed",
    "resourcesListChanged": "notifications/resources/list_changed",
}


@dataclass(eq=False, slots=True)
class Listener:
    methods: set[str]
    watched: dict[str, str] = field(default_factory=dict)
    """The server that reports on each subscribed URI."""
    log_level: str = "debug"
    backlog: asyncio.Queue[tuple[str, JsonObject]] = field(
        default_factory=lambda: asyncio.Queue(MAX_BACKLOG)
    )

    def wants(self, server: str, method: str, params: JsonObject) -> bool:
        if method == "notifications/resources/updated":
            return self.watched.get(str(params.get("uri"))) == server
        if method == "notifications/message" and not reaches(params, self.log_level):
            return False
        return method in self.methods


class Subscriptions:
    def __init__(self, resources: Resources, closing: asyncio.Event) -> None:
        self._resources = resources
        self._closing = closing
        self._listeners: set[Listener] = set()
        self.sessions: dict[str | None, Listener] = {}
        self._unsubscribing: set[asyncio.Task[None]] = set()
        # A late unsubscribe must not undo another client's new subscription.
        self._in_order = asyncio.Lock()

    def publish(self, server: str, method: str, params: JsonObject) -> None:
        if method in _LIST_CHANGES.values():
            self._resources.forget(server)
        # A source's `_meta` speaks of its own subscription.
        params = {key: value for key, value in params.items() if key != "_meta"}
        for listener in self._listeners:
            if listener.wants(server, method, params) and not listener.backlog.full():
                listener.backlog.put_nowait((method, params))

    def session(self, ctx: Context) -> Listener:
        """A client that never sent `notifications/initialized` gets one that hears nothing."""
        return self.sessions.get(session_of(ctx)) or Listener(set())

    async def follow_session(self, ctx: Context, *, hears_logs: bool) -> None:
        """Relay to a handshake-era client. The SDK cancels this when the session ends."""
        session_id = session_of(ctx)
        if session_id in self.sessions:
            return
        logs = ["notifications/message"] if hears_logs else []
        with self._listening({*_LIST_CHANGES.values(), *logs}) as listener:
            self.sessions[session_id] = listener
            try:
                while True:
                    await notify(ctx, *await listener.backlog.get(), related=False)
            finally:
                del self.sessions[session_id]

    async def listen(self, ctx: Context, role: Role) -> JsonObject:
        """Serve `subscriptions/listen`, until its client or the server goes away."""
        wanted = (ctx.params or {})["notifications"]
        granted: JsonObject = {kind: True for kind in _LIST_CHANGES if wanted.get(kind)}
        tag = {"_meta": {SUBSCRIPTION_ID_META_KEY: ctx.request_id}}
        with self._listening({_LIST_CHANGES[kind] for kind in granted}) as listener:
            async with until(self._closing):
                for uri in (wanted.get("resourceSubscriptions") or [])[:MAX_SUBSCRIPTIONS]:
                    # The acknowledgement says which were granted.
                    with suppress(ProtocolError):
                        await self.subscribe(listener, uri, role)
                if listener.watched:
                    granted["resourceSubscriptions"] = list(listener.watched)
                acknowledgement = {"notifications": granted} | tag
                await notify(ctx, "notifications/subscriptions/acknowledged", acknowledgement)
                while True:
                    method, params = await listener.backlog.get()
                    await notify(ctx, method, params | tag)
        return tag

    async def subscribe(self, listener: Listener, uri: str, role: Role) -> None:
        if len(listener.watched) >= MAX_SUBSCRIPTIONS:
            raise ProtocolError(INVALID_REQUEST, f"At most {MAX_SUBSCRIPTIONS} subscriptions.")
        async with self._in_order:
            listener.watched[uri] = await self._resources.subscribe(uri, role, Client())

    async def unsubscribe(self, listener: Listener, uri: str) -> None:
        server = listener.watched.pop(uri, None)
        async with self._in_order:
            if server is not None and not any(uri in other.watched for other in self._listeners):
                with suppress(ProtocolError):
                    await self._resources.unsubscribe(uri, server)

    def close(self) -> None:
        for task in self._unsubscribing:
            task.cancel()

    @contextmanager
    def _listening(self, methods: set[str]) -> Iterator[Listener]:
        listener = Listener(methods)
        self._listeners.add(listener)
        try:
            yield listener
        finally:
            self._listeners.remove(listener)
            for uri in listener.watched:
                task = asyncio.create_task(self.unsubscribe(listener, uri))
                self._unsubscribing.add(task)
                task.add_done_callback(self._unsubscribing.discard)
