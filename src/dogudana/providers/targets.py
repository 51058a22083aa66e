"""The rows of the limits table that hold for some targets, arranged for quick look-up."""

import re
from collections.abc import Sequence
from functools import cache
from math import inf

from dogudana.core import JsonObject
from dogudana.providers import limits
from dogudana.providers.limits import Ban, Evidence, Limit, Need, Spelling, T


class Spellings:
    def __init__(self, rows: Sequence[Limit[Spelling]]) -> None:
        self.rows = rows
        self._all = re.compile("".join(rf"(?=(?:{r.value.pattern})\Z)" for r in rows), re.DOTALL)
        # The room behind a client's prefix depends on the server.
        self._longest = min((0 if r.value.prefix else r.value.longest for r in rows), default=inf)

    def surely_allow(self, name: str) -> bool:
        return len(name) <= self._longest and bool(self._all.match(name))


class Bans:
    def __init__(self, rows: Sequence[Limit[Ban]]) -> None:
        self.rows = rows
        named = {keyword for row in rows for keyword in row.value.keywords.split()}
        self._by_keyword = {
            keyword: [r for r in rows if (keyword in r.value.keywords.split()) != r.value.all_but]
            for keyword in named
        }
        self._for_the_rest = [row for row in rows if row.value.all_but]

    def concern(self, schema: JsonObject) -> bool:
        return bool(self._for_the_rest) or not self._by_keyword.keys().isdisjoint(schema)

    def against(self, keyword: str, schema: JsonObject, *, is_root: bool) -> list[Limit[Ban]]:
        rows = self._by_keyword.get(keyword, self._for_the_rest)
        return rows and [
            row
            for row in rows
            if (is_root or not row.value.at_root)
            and (row.value.when is None or row.value.when(schema[keyword], schema))
        ]


class Limits:
    def __init__(self, targets: Sequence[str], least: Evidence) -> None:
        def chosen(rows: list[Limit[T]]) -> list[Limit[T]]:
            return [row for row in rows if row.target in targets and row.evidence >= least]

        self.names = Spellings(chosen(limits.NAMES))
        self.keys = Spellings(chosen(limits.KEYS))
        self.nested_keys = Spellings([row for row in self.keys.rows if row.value.nested])
        self.bans = Bans(chosen(limits.BANS))
        self.unseen = Bans(chosen(limits.UNSEEN))
        self.needs = {need: chosen(rows) for need, rows in limits.NEEDS.items()}
        self.sizes = {size: found for size, rows in limits.SIZES.items() if (found := chosen(rows))}

    def need(self, need: Need) -> bool:
        return bool(self.needs[need])


@cache
def limits_of(*targets: str, least: Evidence = Evidence.REPORTED) -> Limits:
    return Limits(targets, least)
