"""The stretch of the log that is studied, arranged for those who look for patterns in it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from string import Formatter

from dogudana.core import Tool
from dogudana.insights.metrics import Figures, figures_of
from dogudana.shelf import Shelf
from dogudana.store.call_search import Logged
from dogudana.text import Phrase

WINDOW = 20_000
"""How many of the latest calls are studied unless more are asked for."""
FEWEST = 5
"""What has happened less often than this is no pattern."""
PAUSE_SECONDS = 120
"""A caller who is silent for this long is taken to have begun something new."""


class Evidence:
    def __init__(self, shelf: Shelf, calls: Sequence[Logged], since: float) -> None:
        self.shelf = shelf
        self.language = shelf.language
        self.since = since
        self.calls = calls
        self.tools = {tool.name: tool for tool in shelf.catalog.usable()}
        self.by_tool: defaultdict[str, list[Logged]] = defaultdict(list)
        for call in calls:
            self.by_tool[call.tool].append(call)
        self.figures = {name: figures_of(name, made) for name, made in self.by_tool.items()}
        self.episodes = _episodes(calls)

    def used(self) -> Iterator[tuple[Tool, Figures]]:
        """The tools that were called and are still on the shelf."""
        return ((self.tools[name], f) for name, f in self.figures.items() if name in self.tools)


def told(call: Logged, phrase: Phrase) -> dict[str, float] | None:
    """The numbers in one of our phrases about a tool, if the call's error begins with it.

    The shelf may have changed since. A refusal's words are the log's record of how it was then.
    """
    matches = (_pattern(template).match(call.message or "") for template in (phrase.en, phrase.ja))
    match = next(filter(None, matches), None)
    return {name: float(text) for name, text in match.groupdict().items()} if match else None


@cache
def _pattern(template: str) -> re.Pattern[str]:
    pattern = ""
    for text, field, _, _ in Formatter().parse(template):
        pattern += re.escape(text)
        if field:
            pattern += ".+?" if field == "tool" else rf"(?P<{field}>\d+(?:\.\d+)?(?:e[-+]\d+)?)"
    return re.compile(pattern)


def _episodes(calls: Sequence[Logged]) -> list[list[Logged]]:
    """What one run, or one caller without a pause, did in turn. Tools' own calls are left out."""
    episodes: list[list[Logged]] = []
    open_for: dict[tuple[str, str | None], list[Logged]] = {}
    for call in calls:
        if call.parent_id:
            continue
        episode = open_for.get((call.caller, call.run_id))
        if episode is None or not (call.run_id or _follows(episode[-1], call)):
            episode = open_for[call.caller, call.run_id] = []
            episodes.append(episode)
        episode.append(call)
    return episodes


def _follows(earlier: Logged, later: Logged) -> bool:
    return later.at - earlier.at - (earlier.milliseconds or 0) / 1000 < PAUSE_SECONDS
