"""Calls that nearly always come one after another, and so are steps of one task."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator

from dogudana.core import Failure, Tool
from dogudana.insights.evidence import FEWEST, Evidence
from dogudana.insights.insight import Insight
from dogudana.shelf.task_template import task_template
from dogudana.text import Message, Phrase

USUALLY = 0.7
LONGEST = 5

RECURS = Phrase(
    "{steps} ran in this order {count:,} times; {first} succeeded for a model {total:,} times.",
    "{steps} がこの順で {count:,} 回実行されました。"
    "モデルによる {first} の成功は {total:,} 回です。",
)
MERGE = Phrase(
    "One tool that makes these calls saves the rounds. The function here is a draft: name it, and "
    "describe it and its parameters, or the audit will report it.",
    "これらを順に呼ぶツールにすると、ラウンドを減らせます。この関数は下書きです。"
    "名前を付け、関数と引数の説明を書いてください。そのままでは監査で指摘されます。",
)
REACHES = Phrase(
    "A role that is allowed the new tool can run all its steps, which {roles} can't now.",
    "新しいツールを許可されたロールは全手順を実行できます。{roles} は現在、実行できません。",
)


def recurring_sequences(evidence: Evidence) -> Iterator[Insight]:
    paths = [
        [call.tool for call in episode if call.ok and call.tool in evidence.tools]
        for episode in evidence.episodes
    ]
    uses = Counter(name for path in paths for name in path)
    sequel = _usual_sequels(evidence, paths, uses)
    told: set[str] = set()
    servers = _free_names(evidence)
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
        tools = [evidence.tools[name] for name in steps]
        server = None if _has_task(evidence, tools) else next(servers)
        yield Insight(
            "recurring-sequence",
            Failure.COST,
            first,
            count,
            RECURS(steps=" → ".join(steps), count=count, first=first, total=uses[first]),
            MERGE(),
            {"servers": {server: {"python": f"{server}.py"}}} if server else {},
            related=tuple(steps[1:]),
            python=task_template(tools),
            loosens=_reach(evidence, tools),
        )


def _free_names(evidence: Evidence) -> Iterator[str]:
    """For a server and its file, so that neither replaces one that is there."""
    shelf = evidence.shelf
    for number in itertools.count(1):
        name = "tasks" if number == 1 else f"tasks_{number}"
        is_file = shelf.file and shelf.file.with_name(f"{name}.py").exists()
        if not (is_file or name in shelf.catalog.sources):
            yield name


def _has_task(evidence: Evidence, steps: list[Tool]) -> bool:
    keys = {step.key for step in steps}
    return any(keys <= {part.key for part in t.policy.parts} for t in evidence.tools.values())


def _reach(evidence: Evidence, steps: list[Tool]) -> Message | None:
    shelf = evidence.shelf
    barred = [r for r in shelf.settings.roles if not all(shelf.catalog.allows(s, r) for s in steps)]
    return REACHES(roles=", ".join(barred)) if barred else None


def _usual_sequels(
    evidence: Evidence, paths: list[list[str]], uses: Counter[str]
) -> dict[str, str]:
    """Steps at different levels of risk must stay apart, however often they meet."""
    risks = {name: evidence.tools[name].policy.risk for name in uses}
    pairs = Counter((a, b) for path in paths for a, b in itertools.pairwise(path) if a != b)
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
