"""An eval's report in words, for a terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from dogudana.core import Failure, JsonObject, Language
from dogudana.evals.scoring import NOTHING
from dogudana.text import Message, Phrase, shorten

ROWS = 20
"""How many rows a list has in text, but for the cases that got worse. JSON holds them all."""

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
DEFINITIONS = Phrase("Tokens of definitions", "定義のトークン")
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
    "{ours} against {theirs}: {gain:+.1f} points ({low:+.1f} to {high:+.1f}). "
    "{better} better, {worse} worse, of {cases}.",
    "{theirs} に対して {ours} は {gain:+.1f} ポイント（{low:+.1f}〜{high:+.1f}）。"
    "{cases} 件中、改善 {better} 件、悪化 {worse} 件。",
)
PRICE = Phrase(
    "Tokens of {shelf} against {other}: {tokens:+,.0f} a case, and {defined:+,} in definitions.",
    "{shelf} のトークンは、{other} に比べてケースあたり {tokens:+,.0f}、定義は {defined:+,} です。",
)
UNPAIRED = Phrase(
    "Cases left out of the comparison, since they were not scored on both shelves: {count}.",
    "両方のシェルフで採点できなかったため、比較から除いたケース: {count} 件。",
)
NO_PAIRS = Phrase(
    "No case was scored on both shelves, so they can't be compared.",
    "両方のシェルフで採点できたケースがないため、比較できません。",
)
SKIPPED = Phrase(
    "Cases in the file that were not asked: {count}.",
    "ファイルにあって、尋ねていないケース: {count} 件。",
)
IS_BETTER = Phrase(
    "{winner} does better than {loser}, and that is unlikely to be chance (p = {p:.2g}).",
    "{winner} は {loser} より優れています。偶然とは考えにくい差です（p = {p:.2g}）。",
)
COULD_BE_CHANCE = Phrase(
    "Neither wins. This could be chance (p = {p:.2g}). "
    "More cases would tell more than more repeats.",
    "優劣はつきません。"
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
        yield from _misses((WORSE, PROMPT, WHY), report, comparison["worse"], is_whole=True)
        yield from _misses((BETTER, PROMPT, WHY_BEFORE), other, comparison["better"])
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
        yield from _verdict(comparison, report, other)
    elif other:
        yield NO_PAIRS
    if report["skipped"]:
        yield SKIPPED(count=report["skipped"])
    for side in sides:
        if side["cut_short"]:
            yield CUT_SHORT(shelf=side["label"], count=side["cut_short"])
        if unscored := side["unscored"]:
            yield UNSCORED(shelf=side["label"], count=len(unscored), error=unscored[0]["error"])


def _verdict(comparison: JsonObject, ours: JsonObject, theirs: JsonObject) -> Iterator[Message]:
    low, high = comparison["interval"]
    yield GAIN(
        ours=ours["label"],
        theirs=theirs["label"],
        gain=100 * comparison["gain"],
        low=100 * low,
        high=100 * high,
        better=len(comparison["better"]),
        worse=len(comparison["worse"]),
        cases=comparison["cases"],
    )
    is_lost = comparison["significant"] and comparison["gain"] < 0
    first, second = (theirs, ours) if is_lost else (ours, theirs)
    if comparison["significant"]:
        yield IS_BETTER(winner=first["label"], loser=second["label"], p=comparison["p_value"])
    else:
        yield COULD_BE_CHANCE(p=comparison["p_value"])
    yield PRICE(
        shelf=first["label"],
        other=second["label"],
        tokens=round(_tokens_a_case(first) - _tokens_a_case(second)),
        defined=first["definition_tokens"] - second["definition_tokens"],
    )
    if comparison["left_out"]:
        yield UNPAIRED(count=comparison["left_out"])


def _tokens_a_case(side: JsonObject) -> float:
    return float(sum(side["tokens"].values()) / len(side["results"]))


def _figures(sides: Sequence[JsonObject], language: Language) -> Table:
    rows: dict[Phrase, list[object]] = {}
    for name, heading in MEASURES.items():
        if name != "accuracy" or sides[0]["tasks"]:
            rows[heading] = [_share(side[name], *side["intervals"][name]) for side in sides]
    for failure, heading in FAILURES.items():
        if any(failure in side["failures"] for side in sides):
            rows[heading] = [side["failures"].get(failure, 0) for side in sides]
    rows[ROUNDS] = [f"{side['rounds']:.1f}" for side in sides]
    rows[TOKENS] = [f"{_tokens_a_case(side):,.0f}" for side in sides]
    rows[DEFINITIONS] = [f"{side['definition_tokens']:,}" for side in sides]
    if sides[0]["cost"] is not None:
        rows[COST] = [f"${side['cost']:,.3f}" for side in sides]
    labels = [side["label"] for side in sides]
    return Table([SHELF, *labels], [[key.say(language), *cells] for key, cells in rows.items()])


def _share(share: float, low: float, high: float) -> str:
    return f"{share:.1%} ({100 * low:.0f}–{100 * high:.0f})"


def _misses(
    headings: Sequence[Phrase], side: JsonObject, ids: Sequence[str], *, is_whole: bool = False
) -> Iterator[Block]:
    missed = {result["id"]: result for result in reversed(side["results"]) if not result["ok"]}
    rows = [
        [case, shorten(" ".join(missed[case]["prompt"].split()), 40), missed[case]["reason"]]
        for case in dict.fromkeys(ids)
        if case in missed
    ]
    return _listing(headings, rows, len(rows) if is_whole else ROWS)


def _listing(
    headings: Sequence[Phrase], rows: Sequence[Sequence[object]], most: int = ROWS
) -> Iterator[Block]:
    if rows:
        yield Table(headings, rows[:most])
        if len(rows) > most:
            yield MORE(count=len(rows) - most)
        yield ""
