"""Studies the log, and puts together what it teaches."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import PurePath

from dogudana.core import JsonObject, Language
from dogudana.insights import failures, names, parameters, results, sequences, unused
from dogudana.insights.evidence import WINDOW, Evidence
from dogudana.insights.insight import Insight, State
from dogudana.insights.metrics import BYTES_A_TOKEN, Figures
from dogudana.insights.reconcile import reconciled
from dogudana.shelf import Shelf
from dogudana.store import call_search
from dogudana.store.call_search import Logged
from dogudana.text import Message, Phrase, moment

FINDERS: Sequence[Callable[[Evidence], Iterator[Insight]]] = (
    failures.failing_tools,
    parameters.wrong_parameters,
    names.unknown_tools,
    failures.retry_loops,
    failures.unheeded_hints,
    results.cut_results,
    results.large_results,
    failures.slow_tools,
    parameters.repaired_parameters,
    sequences.recurring_sequences,
    unused.granted_approvals,
    unused.unused_tools,
)

NO_CALLS = Phrase(
    "No calls are logged for this shelf in that time.", "この期間に記録された呼び出しはありません。"
)
ALL_CALLS = Phrase(
    "Calls: {count:,}, {start} to {end}.", "呼び出し {count:,} 件（{start}〜{end}）。"
)
LATEST_CALLS = Phrase(
    "The latest {count:,} calls, {start} to {end}.",
    "直近の呼び出し {count:,} 件（{start}〜{end}）。",
)
METHOD = Phrase(
    "Times and tokens are of successful calls. Tokens are estimated at {size} bytes each.",
    "時間とトークンは成功した呼び出しのものです。トークンは {size} バイトを 1 個とした推定です。",
)(size=BYTES_A_TOKEN)
NOTHING_FOUND = Phrase(
    "Nothing here calls for a change. A pattern needs several calls to show.",
    "変更が必要な点は見つかりませんでした。傾向が現れるには、ある程度の回数の呼び出しが必要です。",
)
GOES_INTO = Phrase("Merge into {file}:", "{file} に反映する内容:")
SAVE_AS = Phrase("Save as {file}:", "{file} として保存する内容:")
LOOSENS = Phrase("This loosens a guard. {how}", "ガードが緩くなります。{how}")


@dataclass(frozen=True, slots=True)
class Report:
    calls: Sequence[Logged]
    """Oldest first."""
    is_whole: bool
    """Whether these are all of the period's calls."""
    tools: Sequence[Figures]
    """The most called first."""
    insights: Sequence[Insight]
    """Those with a change first."""
    shelf: str
    """Its name, or the end of its file's path."""
    file: str
    """The name of the shelf file, which the changes go into."""

    @property
    def extent(self) -> Message:
        if not self.calls:
            return NO_CALLS()
        start, end = (f"{moment(self.calls[i].at)[:16].replace('T', ' ')}" for i in (0, -1))
        says = ALL_CALLS if self.is_whole else LATEST_CALLS
        return says(count=len(self.calls), start=start, end=f"{end} UTC")

    def as_json(self, language: Language) -> JsonObject:
        return {
            "format": 1,
            "calls": len(self.calls),
            "from": moment(self.calls[0].at) if self.calls else None,
            "to": moment(self.calls[-1].at) if self.calls else None,
            "whole": self.is_whole,
            "tools": [asdict(figures) for figures in self.tools],
            "insights": [
                {
                    "kind": insight.kind,
                    "failure": insight.failure,
                    "tool": insight.tool,
                    "related": insight.related,
                    "count": insight.count,
                    "message": insight.message.say(language),
                    "advice": insight.advice.say(language),
                    "state": insight.state,
                    "change": insight.toml,
                    "loosens": insight.loosens and insight.loosens.say(language),
                    "python": insight.python or None,
                }
                for insight in self.insights
            ],
        }


def study(shelf: Shelf, *, last: int = WINDOW, seconds: float | None = None) -> Report:
    """Of the last calls within so many seconds. The shelf's catalog must be open."""
    since = max(0, time.time() - seconds) if seconds else 0
    calls = call_search.latest(shelf.store, shelf.name, limit=last + 1, since=since)
    evidence = Evidence(shelf, calls[-last:], since)
    found = [
        insight
        for find in FINDERS
        for insight in sorted(find(evidence), key=lambda one: (-one.count, one.toml))
    ]
    return Report(
        evidence.calls,
        is_whole=len(calls) <= last,
        tools=sorted(evidence.figures.values(), key=lambda tool: (-tool.calls, tool.name)),
        insights=sorted(reconciled(found, evidence), key=lambda one: list(State).index(one.state)),
        shelf="/".join(PurePath(shelf.name).parts[-2:]),
        file=shelf.file.name if shelf.file else "shelf.toml",
    )
