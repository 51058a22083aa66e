"""`/metrics`: this process's calls, and what waits for a person, for Prometheus."""

from collections.abc import Iterator

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Histogram,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from starlette.requests import Request
from starlette.responses import Response

from dogudana.core import ApprovalState, Code
from dogudana.shelf import Shelf
from dogudana.store import approvals, outcomes, tokens
from dogudana.store.calls import CallRow
from dogudana.store.database import StoreError

PATH = "/metrics"
MOST_TOOLS = 2000
"""Tools past this many share the label `other`, as do names that no tool has."""

_CODES = frozenset(Code)
_SECONDS = (0.005, 0.025, 0.1, 0.5, 1, 5, 15, 60, 300)


class Metrics:
    def __init__(self, shelf: Shelf, *, needs_token: bool) -> None:
        self._shelf, self._needs_token = shelf, needs_token
        self._tools: set[str] = set()
        registry = self._registry = CollectorRegistry()
        self._calls = Counter("dogudana_calls", "Calls that ended.", ["tool"], registry=registry)
        self._errors = Counter(
            "dogudana_errors",
            "Calls that failed or were refused.",
            ["tool", "category", "code"],
            registry=registry,
        )
        self._seconds = Histogram(
            "dogudana_call_seconds",
            "Calls' duration.",
            ["tool"],
            buckets=_SECONDS,
            registry=registry,
        )
        registry.register(self)
        shelf.storage.observers.append(self._observe)

    def respond(self, request: Request) -> Response:
        """Blocks, so Starlette runs it in a thread."""
        try:
            if self._needs_token and (status := self._refusal(request)):
                return Response(status_code=status, headers={"WWW-Authenticate": "Bearer"})
        except StoreError:
            return Response(status_code=503)
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        """The gauges, read at each scrape. Those from the store are the same on every replica."""
        shelf, lifecycle = self._shelf, self._shelf.catalog.lifecycle
        up = GaugeMetricFamily(
            "dogudana_upstream_up", "Whether it is connected.", labels=["server"]
        )
        for name, source in list(lifecycle.sources.items()):
            if source.needs_start:
                up.add_metric([name], lifecycle.is_healthy(name))
        yield up
        try:
            waiting = approvals.find(shelf.store, shelf=shelf.name, states=[ApprovalState.PENDING])
            in_doubt = outcomes.in_doubt(shelf.store, shelf.name)
        except StoreError:
            yield GaugeMetricFamily("dogudana_store_up", "Whether the store answers.", 0)
            return
        yield GaugeMetricFamily("dogudana_store_up", "Whether the store answers.", 1)
        yield GaugeMetricFamily("dogudana_approvals_waiting", "Undecided requests.", len(waiting))
        yield GaugeMetricFamily("dogudana_writes_in_doubt", "Writes to settle.", len(in_doubt))

    def _refusal(self, request: Request) -> int | None:
        """A token with a role or claims is a customer's, who must not hear of others' tools."""
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        store, name = self._shelf.store, self._shelf.name
        for console in (False, True) if scheme.lower() == "bearer" else ():
            if token := tokens.verify(store, name, secret.strip(), console=console):
                return 403 if token.role or token.claims else None
        return 401

    def _observe(self, row: CallRow) -> None:
        if row["risk"] and len(self._tools) < MOST_TOOLS:
            self._tools.add(row["tool"])
        tool = row["tool"] if row["tool"] in self._tools else "other"
        self._calls.labels(tool).inc()
        self._seconds.labels(tool).observe((row["milliseconds"] or 0) / 1000)
        if not row["ok"]:
            code = row["error"] if row["error"] in _CODES else "other"
            self._errors.labels(tool, row["category"], code).inc()
