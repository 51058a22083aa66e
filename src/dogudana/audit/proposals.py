"""Overlays that cure findings in tools whose source can't be edited."""

import re
from collections.abc import Container, Iterator
from inspect import cleandoc

from dogudana.audit.report import Report
from dogudana.audit.rules.poisoning import without_hidden
from dogudana.audit.splits import Split, splits
from dogudana.audit.subject import Subject
from dogudana.core import Finding, JsonObject, Language, Risk
from dogudana.inference.risk import infer
from dogudana.text import Phrase

ONE_JOB = Phrase(
    "{title}: does `{job}` only. For the other jobs, use {others} instead. {original}",
    "{title}: `{job}` だけを行います。ほかの操作には、代わりに {others} を使ってください。"
    "{original}",
)
_ONLY_FOR = re.compile(r"\bonly\b|のみ|だけ", re.I)


def proposed_overlays(report: Report, written: Container[str]) -> dict[str, JsonObject]:
    """By the X of `[tools.X]`. None of them takes away anything that the model could do.

    `written` holds the X of the tables that the file has.
    """
    tools = {tool.name: tool for tool in report.scope.tools}
    taken = {*tools, *(tool.key for tool in tools.values())}
    overlays: dict[str, JsonObject] = {}
    for finding in report.findings:
        tool = tools.get(finding.tool or "")
        if tool and tool.key:
            for key, settings in _cures(finding, tool, taken, written, report):
                overlays[key] = overlays.get(key, {}) | settings
                taken.add(key)
    return overlays


def _cures(
    finding: Finding, tool: Subject, taken: set[str], written: Container[str], report: Report
) -> Iterator[tuple[str, JsonObject]]:
    match finding.rule:
        # `from` takes a server's tool, so what is already a part of one is not cut again.
        case "do-everything" if tool.choice and tool.choice.complete and not tool.policy.fixed:
            parts = splits(tool)
            names = {part.name for part in parts}
            is_free = taken.isdisjoint(names) and not any(name in written for name in names)
            if len(names) == len(parts) and is_free:
                for part in parts:
                    yield part.name, _cut(tool, tool.choice.parameter, part, parts, report.language)
        case "deprecated-tool":
            mentioned = set(re.findall(r"[\w-]+[_-][\w-]+", tool.description, re.A))
            successors = [one for one in report.scope.tools if one.name in mentioned - {tool.name}]
            if successors and all(
                any(role.allows_tool(one.name, one.policy.risk) for one in successors)
                for role in report.scope.roles.values()
                if role.allows_tool(tool.name, tool.policy.risk)
            ):
                yield tool.key, {"hidden": True}
        case "false-annotation" if (risk := infer(tool.definition)) is not Risk.READ:
            yield tool.key, {"risk": risk.value}
        case "hidden-characters" if finding.pointer == "/description":
            yield tool.key, {"description": without_hidden(tool.description)}


def _cut(
    tool: Subject, selector: str, part: Split, parts: list[Split], language: Language
) -> JsonObject:
    others = [other for other in parts if other is not part]
    parameters: JsonObject = {selector: {"fixed": part.value}}
    for one in tool.parameters:
        is_for = [job for job in parts if re.search(rf"\b{re.escape(job.value)}\b", one.text, re.A)]
        is_free = one.label == one.name != selector and not one.required
        if is_free and is_for and part not in is_for and _ONLY_FOR.search(one.text):
            parameters[one.name] = {"hidden": True}
    description = ONE_JOB.say(
        language,
        title=part.name.replace("_", " ").capitalize(),
        job=part.value,
        others=", ".join(other.name for other in others),
        original=cleandoc(without_hidden(tool.description)),
    )
    renamed = tool.policy.renamed
    return {
        "from": tool.key,
        "description": description.strip(),
        "risk": part.risk.value,
        "parameters": {renamed.get(name, name): value for name, value in parameters.items()},
    }
