"""The log: a search, one call's whole story, and settling a write in doubt."""

from datetime import UTC, date, datetime, time

from dogudana.console.request import RefusedError, View, Visit, bad_request, not_found, number
from dogudana.insights.metrics import BYTES_A_TOKEN
from dogudana.store import approvals, call_search, outcomes
from dogudana.store.call_search import LINKS, TRAITS, Account, Place, Query
from dogudana.store.outcomes import Outcome
from dogudana.text import Message, Phrase

LONGEST_SEARCH = 200
DAY = 86400

NOT_IN_DOUBT = Phrase(
    "That call is no longer in doubt, and nothing was changed. {outcome}",
    "その呼び出しはもう結果不明ではないため、何も変更していません。{outcome}",
)

_FILTERS = ("q", "tool", "caller", "error", "outcome", "from", "to", "zone", *LINKS)


def listing(visit: Visit) -> View:
    shelf = visit.shelf
    filters = {name: text for name in _FILTERS if (text := visit.fields.get(name, "").strip())}
    outcome = filters.get("outcome")
    is_too_long = any(len(text) > LONGEST_SEARCH for text in filters.values())
    if is_too_long or outcome not in (None, *Outcome, *TRAITS):
        raise bad_request()
    equal = {name: filters[name] for name in LINKS if name in filters}
    like: dict[str, str] = {
        name: filters[name] for name in ("tool", "caller", "error") if name in filters
    }
    # A tool's whole name has an index, which a part of a name has not.
    if "tool" in like:
        whole = Query(shelf.name, {"tool": like["tool"]})
        if call_search.search(shelf.store, whole, limit=1).calls:
            equal["tool"] = like.pop("tool")
    query = Query(shelf.name, equal, like, filters.get("q", ""), outcome, _midnight(visit, "from"))
    found = call_search.search(shelf.store, query, before=_start(visit))
    names = [tool.name for tool in shelf.catalog.usable()]
    values = {"found": found, "filters": filters, "names": names}
    return View("calls", values)


def one(visit: Visit) -> View:
    store, call = visit.shelf.store, _named(visit)

    def linked(column: str) -> call_search.Found:
        return call_search.search(store, Query(call["shelf"], {column: call["id"]}))

    story = {
        "made": call,
        "tokens": (call["result_bytes"] or 0) / BYTES_A_TOKEN,
        "approval": call["approval_id"] and approvals.get(store, call["approval_id"]),
        "inner": linked("parent_id"),
        "later": linked("first_id"),
        "first": call["first_id"] and call_search.get(store, call["first_id"]),
    }
    return View("call", story)


def settle(visit: Visit) -> list[Message]:
    id, verdict = _named(visit)["id"], visit.fields.get("verdict", "")
    if verdict not in (Outcome.HAPPENED, Outcome.NOT_HAPPENED):
        raise bad_request()
    happened = verdict == Outcome.HAPPENED
    if not outcomes.settle(visit.shelf.store, id, happened=happened, by=visit.person):
        call = _named(visit)
        if (call["outcome"], call["settled_by"]) != (verdict, visit.person):
            instead = outcomes.meaning(call["outcome"], call["settled_by"])
            raise RefusedError(409, NOT_IN_DOUBT(outcome=instead))
    return [outcomes.meaning(verdict, visit.person)]


def _named(visit: Visit) -> Account:
    call = call_search.get(visit.shelf.store, visit.fields.get("id", ""))
    if not call or visit.shelf.name not in ("", call["shelf"]):
        raise not_found()
    return call


def _start(visit: Visit) -> Place | None:
    if (at := number(visit, "before")) is not None:
        return Place(at, visit.fields.get("id", ""))
    last_day = _midnight(visit, "to")
    return None if last_day is None else Place(last_day + DAY)


def _midnight(visit: Visit, name: str) -> float | None:
    """`zone` is the browser's, in minutes behind UTC."""
    if name not in visit.fields:
        return None
    try:
        day = date.fromisoformat(visit.fields[name])
    except ValueError:
        raise bad_request() from None
    return datetime.combine(day, time(), UTC).timestamp() + 60 * (number(visit, "zone") or 0)
