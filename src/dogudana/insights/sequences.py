"""Calls that nearly always come one after another, and so are steps of one task."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from dogudana.core import Failure
from dogudana.insights.evidence import FEWEST, Evidence
from dogudana.insights.insight import Insight
from dogudana.shelf.task_template import task_template
from dogudana.text import Phrase

USUALLY = 0.7
LONGEST = 5

RECURS = Phrase(
    "{steps} ran in this order {count:,} times; {first} was used {total:,} times in all.",
    "{steps} がこの順で {count:,} 回実行されました。{first} の使用は全部で {total:,} 回です。",
)
MERGE = Phrase(
    "One tool that makes these calls saves the rounds. Start from the function below, in tasks.py.",
    "これらを順に呼ぶツールにすると、ラウンドを減らせます。下の関数を tasks.py の出発点に"
    "してください。",
)


def recurring_sequences(evidence: Evidence) -> Iterator[Insight]:
    paths = [
        [call.tool for call in episode if call.ok and call.tool in evidence.tools]
        for episode in evidence.episodes
    ]
    uses = Counter(name for path in paths for name in path)
    sequel = _usual_sequels(evidence, paths, uses)
    told: set[str] = set()
    # Chains are followed from their heads, and a cycle from its commonest tool.
    for first in sorted(sequel, key=lambda name: (name in sequel.values(), -uses[name])):
        if first in told:
            continue
        steps = [first]
        while len(steps) < LONGEST and steps[-1] in sequel and sequel[steps[-1]] not in steps:
            steps.append(sequel[steps[-1]])
        while (count := _occurrences(steps, paths)) < max(FEWEST, USUALLY * uses[first]):
            steps.pop()
        told.update(steps)
        yield Insight(
            "recurring-sequence",
            Failure.COST,
            first,
            count,
            RECURS(steps=" → ".join(steps), count=count, first=first, total=uses[first]),
            MERGE(),
            {"servers": {"tasks": {"python": "tasks.py"}}},
            related=tuple(steps[1:]),
            python=task_template([evidence.tools[name] for name in steps]),
        )


def _usual_sequels(
    evidence: Evidence, paths: list[list[str]], uses: Counter[str]
) -> dict[str, str]:
    """Steps at different levels of risk must stay apart, however often they meet."""
    risks = {name: evidence.tools[name].policy.risk for name in uses}
    pairs = Counter((a, b) for path in paths for a, b in pairwise(path) if a != b)
    in_all, sequel = uses.total(), {}
    for (first, second), count in pairs.items():
        # A tool that is called all the time follows everything, so it must beat that by far.
        share = uses[second] / in_all
        by_chance = uses[first] * share + 3 * math.sqrt(uses[first] * share * (1 - share))
        if count >= max(FEWEST, USUALLY * uses[first], by_chance) and risks[first] == risks[second]:
            sequel[first] = second
    return sequel


def _occurrences(steps: list[str], paths: list[list[str]]) -> int:
    return sum(
        name == steps[0] and path[index : index + len(steps)] == steps
        for path in paths
        for index, name in enumerate(path)
    )
