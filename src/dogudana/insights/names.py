"""Tools that models call, and that the shelf does not have."""

import re
from collections.abc import Iterator

from dogudana.audit.rules.synonyms import meanings
from dogudana.core import Code, Failure, Risk, Tool
from dogudana.inference.risk import named_risk
from dogudana.insights.evidence import FEWEST, Evidence
from dogudana.insights.insight import Insight, State, overlay
from dogudana.text import Phrase
from dogudana.text.words import split_name, words

UNKNOWN = Phrase(
    "Models called {name}, which does not exist, {count:,} times, and {tool} {calls:,} times.",
    "モデルは存在しない {name} を {count:,} 回、{tool} を {calls:,} 回呼び出しました。",
)
MISSING = Phrase(
    "Models called {name} {count:,} times, and were told that there is no such tool.",
    "モデルは {name} を {count:,} 回呼び出しましたが、そのツールはないと返されました。",
)
RENAME = Phrase(
    "If this is the tool that they mean, give it the name that they reach for. A client's own "
    "rules for the old name will no longer match it.",
    "このツールのことであれば、モデルが使おうとする名前に変えてください。"
    "クライアント側にある旧名のルールは適用されなくなります。",
)
ADD_IT = Phrase(
    "If the job is wanted, add a tool for it. If not, take the name out of your prompts, and tell "
    "the model what to do instead.",
    "必要な機能であればツールを追加してください。不要であれば、プロンプトからこの名前を除き、"
    "代わりの手段をモデルに伝えてください。",
)
POINT_TO = Phrase(
    "They may mean {tool}. Look for the wrong name in your prompts and skills.",
    "{tool} のことかもしれません。プロンプトやスキルに誤った名前がないか確認してください。",
)


def unknown_tools(evidence: Evidence) -> Iterator[Insight]:
    """The most wanted name first: a tool can take only one."""
    missed = {name: f.errors.get(Code.UNKNOWN_TOOL, 0) for name, f in evidence.figures.items()}
    wanted = [n for n in missed if missed[n] >= FEWEST and re.fullmatch(r"[\w.-]{1,64}", n)]
    by_job: dict[object, list[Tool]] = {}
    for tool in evidence.tools.values() if wanted else ():
        by_job.setdefault(_job(tool.name), []).append(tool)
    renamed: set[Tool] = set()
    for name in sorted(wanted, key=lambda name: (-missed[name], name)):
        count, alike = missed[name], by_job.get(_job(name), [])
        meant = alike[0] if len(alike) == 1 else None
        calls = len(evidence.by_tool.get(meant.name, ())) if meant else 0
        message = MISSING(name=name, count=count)
        if evidence.shelf.catalog.find(name):
            yield Insight("unknown-tool", Failure.WRONG_TOOL, name, count, message, ADD_IT(), {})
        elif meant and meant not in renamed and count > calls and _suits(name, meant, evidence):
            renamed.add(meant)
            message = UNKNOWN(name=name, count=count, tool=meant.name, calls=calls)
            change = overlay(meant, name=name)
            yield Insight(
                "unknown-tool", Failure.WRONG_TOOL, meant.name, count, message, RENAME(), change
            )
        else:
            yield Insight(
                "missing-tool",
                Failure.WRONG_TOOL,
                name,
                count,
                message,
                POINT_TO(tool=meant.name) if meant else ADD_IT(),
                {},
                related=tuple(tool.name for tool in alike),
                state=State.MANUAL,
            )


def _job(name: str) -> object:
    """Equal for names that differ only in case, number and synonyms. Spelling alone misleads."""
    return tuple(meanings(words(piece)) or piece for piece in split_name(name))


def _suits(name: str, tool: Tool, evidence: Evidence) -> bool:
    """It must own up to the tool's risk, and be no name that the shelf hides or has replaced."""
    catalog = evidence.shelf.catalog
    taken = {*catalog.settings.tools, *(one.name for one in catalog.overlaid.internal)}
    for source, offers in catalog.review.offers.items():
        server = catalog.settings.servers.get(source)
        own = [offer.definition.name for offer in offers]
        taken.update(own, map(server.key_of, own) if server else ())
    return name not in taken and (named_risk(name) or Risk.READ).level >= tool.policy.risk.level
