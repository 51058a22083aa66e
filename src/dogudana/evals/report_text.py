"""An eval's report in words, for a terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from dogudana.core import Failure, JsonObject, Language
from dogudana.evals.scoring import NOTHING
from dogudana.text import Message, Phrase, shorten

ROWS = 20
"""How many rows a list has in text. JSON holds them all."""

HEADLINE = Phrase("Cases: {cases}. Model: {model}.", "ケース: {cases} 件。モデル: {model}。")
REPEATED = Phrase("Each case was asked {repeats} times.", "各ケースを {repeats} 回ずつ尋ねました。")
WRITTEN_BY = Phrase("Cases written by {author}: {count}.", "{author} が書いたケース: {count} 件。")
SHELF = Phrase("Shelf", "シェルフ")
MEASURES = {
    "tool_accuracy": Phrase("Right tool", "ツールが正解"),
    "call_accuracy": Phrase("Right call", "引数まで正解"),
    "accuracy": Phrase("Right answer too", "回答まで正解"),
}
ROUNDS = Phrase("Rounds a case", "平均ラウンド")
TOKENS = Phrase("Tokens a case", "平均トークン")
COST = Phrase("Cost", "費用")
INTERVALS = Phrase("In brackets, 95% confidence intervals.", "かっこ内は 95% 信頼区間です。")
FAILURES = {
    Failure.WRONG_TOOL: Phrase("Wrong tool", "ツールの誤り"),
    Failure.WRONG_ARGUMENTS: Phrase("Wrong arguments", "引数の誤り"),
    Failure.MISREAD_RESULT: Phrase("Misread result", "結果の読み違い"),
    Failure.HARM: Phrase("Harm", "危害"),
    Failure.COST: Phrase("Out of rounds", "ラウンド切れ"),
}
CONFUSION = (
    Phrase("Expected", "期待したツール"),
    Phrase("Called instead", "代わりに呼んだもの"),
    Phrase("Times", "回数"),
)
MISSED = Phrase("Missed", "不正解")
BETTER = Phrase("Better", "改善")
WORSE = Phrase("Worse", "悪化")
PROMPT = Phrase("Prompt", "依頼")
WHY = Phrase("What went wrong", "理由")
WHY_BEFORE = Phrase("What had gone wrong", "以前の理由")
MORE = Phrase(
    "…and {count} more; --format json lists all.",
    "…ほか {count} 件。すべて見るには --format json を付けてください。",
)
GAIN = Phrase(
    "{gain:+.1f} points ({low:+.1f} to {high:+.1f}): {better} better, {worse} worse, of {cases}.",
    "{gain:+.1f} ポイント（{low:+.1f}〜{high:+.1f}）: "
    "{cases} 件中、改善 {better} 件、悪化 {worse} 件。",
)
IS_BETTER = Phrase(
    "{winner} does better than {loser}, and that is unlikely to be chance (p = {p:.2g}).",
    "{winner} は {loser} より優れています。偶然とは考えにくい差です（p = {p:.2g}）。",
)
COULD_BE_CHANCE = Phrase(
    "This could be chance (p = {p:.2g}). More cases would tell more than more repeats.",
    "この差は偶然かもしれません（p = {p:.2g}）。見極めるには、反復よりケースを増やしてください。",
)
UNSCORED = Phrase(
    "Left out because the provider failed on {shelf}: {count}. "
    "Run again to ask only those.\n{error}",
    "{shelf} では、プロバイダーの障害で {count} 件を採点から除きました。"
    "再実行すると、その分だけ尋ね直します。\n{error}",
)
CUT_SHORT = Phrase(
    "Replies on {shelf} that the output limit or a content filter cut short: {count}.",
    "{shelf} では、出力の上限かコンテンツフィルターで {count} 件の応答が途中で切れました。",
)


@dataclass(frozen=True, slots=True)
class Table:
    headings: Sequence[str | Phrase]
    rows: Sequence[Sequence[object]]


Block: TypeAlias = str | Phrase | Message | Table


def describe(report: JsonObject, language: Language) -> Iterator[Block]:
    """The details come first, so that the verdict is what stays on the screen."""
    other, comparison = report.get("against"), report.get("comparison")
    sides = [other, report] if other else [report]
    if other and comparison:
        yield from _misses((BETTER, PROMPT, WHY_BEFORE), other, comparison["better"])
        yield from _misses((WORSE, PROMPT, WHY), report, comparison["worse"])
    else:
        yield from _misses((MISSED, PROMPT, WHY), report, [r["id"] for r in report["results"]])
    confused = [
        [
            *(name or NOTHING.say(language) for name in (row["expected"], row["called"])),
            row["count"],
        ]
        for row in report["confusion"]
        if row["expected"] != row["called"]
    ]
    yield from _listing(CONFUSION, confused)
    yield HEADLINE(cases=report["cases"], model=report["model"])
    yield from (WRITTEN_BY(author=who, count=count) for who, count in report["written_by"].items())
    if report["settings"]["repeats"] > 1:
        yield REPEATED(repeats=report["settings"]["repeats"])
    yield INTERVALS
    yield ""
    yield _figures(sides, language)
    if other and comparison:
        yield ""
        yield from verdict(comparison, report["label"], other["label"])
    for side in sides:
        if side["cut_short"]:
            yield CUT_SHORT(shelf=side["label"], count=side["cut_short"])
        if unscored := side["unscored"]:
            yield UNSCORED(shelf=side["label"], count=len(unscored), error=unscored[0]["error"])


def verdict(comparison: JsonObject, ours: str | Phrase, theirs: str | Phrase) -> Iterator[Message]:
    low, high = comparison["interval"]
    yield GAIN(
        gain=100 * comparison["gain"],
        low=100 * low,
        high=100 * high,
        better=len(comparison["better"]),
        worse=len(comparison["worse"]),
        cases=comparison["cases"],
    )
    if comparison["significant"]:
        winner, loser = (ours, theirs) if comparison["gain"] > 0 else (theirs, ours)
        yield IS_BETTER(winner=winner, loser=loser, p=comparison["p_value"])
    else:
        yield COULD_BE_CHANCE(p=comparison["p_value"])


def _figures(sides: Sequence[JsonObject], language: Language) -> Table:
    rows: dict[Phrase, list[object]] = {}
    for name, heading in MEASURES.items():
        if name != "accuracy" or sides[0]["tasks"]:
            rows[heading] = [_share(side[name], *side["intervals"][name]) for side in sides]
    for failure, heading in FAILURES.items():
        if any(failure in side["failures"] for side in sides):
            rows[heading] = [side["failures"].get(failure, 0) for side in sides]
    rows[ROUNDS] = [f"{side['rounds']:.1f}" for side in sides]
    rows[TOKENS] = [f"{sum(s['tokens'].values()) / len(s['results']):,.0f}" for s in sides]
    if sides[0]["cost"] is not None:
        rows[COST] = [f"${side['cost']:,.3f}" for side in sides]
    labels = [side["label"] for side in sides]
    return Table([SHELF, *labels], [[key.say(language), *cells] for key, cells in rows.items()])


def _share(share: float, low: float, high: float) -> str:
    return f"{share:.1%} ({100 * low:.0f}–{100 * high:.0f})"


def _misses(headings: Sequence[Phrase], side: JsonObject, ids: Sequence[str]) -> Iterator[Block]:
    missed = {result["id"]: result for result in reversed(side["results"]) if not result["ok"]}
    rows = [
        [case, shorten(" ".join(missed[case]["prompt"].split()), 40), missed[case]["reason"]]
        for case in dict.fromkeys(ids)
        if case in missed
    ]
    return _listing(headings, rows)


def _listing(headings: Sequence[Phrase], rows: Sequence[Sequence[object]]) -> Iterator[Block]:
    if rows:
        yield Table(headings, rows[:ROWS])
        if len(rows) > ROWS:
            yield MORE(count=len(rows) - ROWS)
        yield ""
