"""Results that are often cut, or large."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from dogudana.core import Failure, Policy
from dogudana.insights.evidence import FEWEST, Evidence
from dogudana.insights.insight import Insight, overlay, telling
from dogudana.insights.metrics import BYTES_A_TOKEN
from dogudana.schema.walk import required_of
from dogudana.text import Phrase

OFTEN = 0.2
LARGE_TOKENS = 5_000

CUT = Phrase(
    "{count:,} of {results:,} results of {tool} were cut, and the model read on in {read_on:,}.",
    "{tool} の結果は {results:,} 件中 {count:,} 件が途中で切られ、"
    "続きが読まれたのは {read_on:,} 件です。",
)
LARGE = Phrase(
    "A result of {tool} takes about {tokens:,} tokens, which every later round pays for again.",
    "{tool} の結果は平均で約 {tokens:,} トークンあり、以降のラウンドでも毎回消費されます。",
)
RAISE_CAP = Phrase(
    "The rest is wanted, so larger pages save rounds.",
    "続きも必要とされているため、1 ページを大きくするとラウンドを減らせます。",
)
ASK_FOR_LESS = Phrase(
    "Have the model ask for less. `dogudana concise {tool}` also proposes fields to keep.",
    "要求を絞るようモデルに伝えてください。`dogudana concise {tool}` で残す項目も提案できます。",
)
LOWER_CAP = Phrase(
    "Send a first page, and let the model read on. `dogudana concise {tool}` proposes fields too.",
    "最初のページだけを送り、続きはモデルに任せてください。"
    "`dogudana concise {tool}` で残す項目も提案できます。",
)
NARROW = Phrase(
    "Long results are cut, so narrow the request with: {names}.",
    "長い結果は途中で切られます。次で絞り込んでください: {names}。",
)
READ_ON = Phrase(
    "Long results are cut; read_more finds text in the rest with `match`.",
    "長い結果は途中で切られます。続きは read_more の `match` で検索できます。",
)


def cut_results(evidence: Evidence) -> Iterator[Insight]:
    continued = Counter(
        call.tool
        for episode in evidence.episodes
        for call, following in pairwise(episode)
        if call.truncated and following.tool == "read_more"
    )
    for tool, figures in evidence.used():
        name, count = tool.name, figures.truncated
        if count < max(FEWEST, OFTEN * figures.results):
            continue
        # Clients refuse results over the default cap, so it is never raised past that.
        cap, most = tool.policy.max_tokens, Policy().max_tokens
        if continued[name] > count / 2 and tool.policy.sets_max_tokens and cap <= most:
            # Measured by the pages that were sent, so that it stands still once the cap is raised.
            page = max(call.result_bytes or 0 for call in evidence.by_tool[name] if call.truncated)
            enough = min(2 * page // BYTES_A_TOKEN, most)
            change = (
                {} if cap >= enough else overlay(tool, max_tokens=min(max(2 * cap, enough), most))
            )
            failure, advice = Failure.COST, RAISE_CAP()
        else:
            taken = {*required_of(tool.definition.input_schema), "dry_run", "cursor"}
            names = ", ".join(p for p in tool.definition.parameters if p not in taken)
            change = telling(tool, NARROW(names=names) if names else READ_ON(), evidence.language)
            failure, advice = Failure.MISREAD_RESULT, ASK_FOR_LESS(tool=name)
        message = CUT(count=count, results=figures.results, tool=name, read_on=continued[name])
        yield Insight("cut-results", failure, name, count, message, advice, change)


def large_results(evidence: Evidence) -> Iterator[Insight]:
    for tool, figures in evidence.used():
        is_large = min(figures.mean_tokens, tool.policy.max_tokens) > LARGE_TOKENS
        if is_large and figures.results >= FEWEST and figures.truncated < OFTEN * figures.results:
            yield Insight(
                "large-results",
                Failure.COST,
                tool.name,
                figures.results,
                LARGE(tool=tool.name, tokens=figures.mean_tokens),
                LOWER_CAP(tool=tool.name),
                overlay(tool, max_tokens=LARGE_TOKENS),
            )
