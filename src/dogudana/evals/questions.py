"""Turning cases into the questions that one shelf poses."""

import logging
from collections.abc import Sequence

from dogudana.core import Definition, Tool
from dogudana.evals.cases import Case
from dogudana.evals.scoring import Question
from dogudana.evals.translate import canned_results, names_of, translate
from dogudana.shelf import Shelf
from dogudana.text import Phrase, SetupError, nearest

NO_SUCH_TOOL = Phrase(
    'it expects "{tool}", which the model is not given. The nearest tools are: {names}.',
    "期待するツール「{tool}」は、モデルに渡されません。近い名前: {names}。",
)
STRAY_RESULT = Phrase(
    '"results" names "{tool}", which is no tool. The nearest are: {names}.',
    '"results" の「{tool}」というツールはありません。近い名前: {names}。',
)
NO_TOOLS = Phrase(
    'there are no tools to offer. Name a shelf with --shelf, or give the case "tools".',
    '渡すツールがありません。--shelf でシェルフを指定するか、ケースに "tools" を書いてください。',
)
CANNOT_PASS = Phrase(
    "Cases that expect a parameter which their tool lacks: {count}. The first is {place} ({name}).",
    "ツールにないパラメーターを期待するケースが {count} 件あります。最初は {place}（{name}）です。",
)

READ_MORE = "read_more"


def servable(shelf: Shelf, role: str | None) -> list[Tool]:
    """The tools that a model can reach, listed or found by search, without the built-in ones."""
    if failure := next(iter(shelf.catalog.failures.values()), None):
        # Its missing tools would be scored as the model's fault.
        raise SetupError(failure.message)
    return shelf.catalog.usable(role)


def pose(
    shelf: Shelf, cases: Sequence[Case], role: str | None, others: Sequence[Tool] = ()
) -> list[Question]:
    """`others` are the tools of a shelf that this one is compared with.

    Raises `SetupError` for a case that neither shelf could pass.
    """
    tools = servable(shelf, role)
    reachable = {tool.name: tool.definition for tool in tools}
    listed = shelf.catalog.listed(role)
    for_tasks = [tool.definition for tool in listed]
    # With no result to read on from, the pager could only distract.
    for_one_call = [t.definition for t in listed if not (t.builtin and t.name == READ_MORE)]
    known = {name for tool in [*shelf.catalog.tools(), *others] for name in names_of(tool)}
    questions = []
    for case in cases:
        if case.tools is not None:
            questions.append(_with_own_tools(case, case.tools))
            continue
        if not tools:
            raise case.fault(NO_TOOLS())
        if stray := sorted(case.results.keys() - known):
            close = ", ".join(nearest(stray[0], known, cutoff=0))
            raise case.fault(STRAY_RESULT(tool=stray[0], names=close))
        steps = [translate(expected, tools, others) for expected in case.calls]
        for expected, step in zip(case.calls, steps, strict=True):
            if not step and not translate(expected, others, tools):
                raise _no_such_tool(case, expected.tool, list(reachable))
        offered = for_tasks if case.is_task else for_one_call
        results = canned_results(case.results, tools, others)
        questions.append(Question(case, offered, reachable, steps, results))
    return questions


def remark_on_stray_parameters(questions: Sequence[Question], shelf: Shelf) -> None:
    """A misspelt parameter makes a case fail whatever the model does."""
    stray = {
        question.case.place: name
        for question in questions
        for step in question.steps
        for expected in step[:1]
        for name in expected.arguments.keys() - expected.optional
        if name not in question.tools[expected.tool].parameters
    }
    for place, name in list(stray.items())[:1]:
        remark = CANNOT_PASS.say(shelf.language, count=len(stray), place=place, name=name)
        logging.getLogger("dogudana").warning("%s", remark)


def _with_own_tools(case: Case, tools: Sequence[Definition]) -> Question:
    by_name = {tool.name: tool for tool in tools}
    for expected in case.calls:
        if expected.tool not in by_name:
            raise _no_such_tool(case, expected.tool, list(by_name))
    return Question(case, tools, by_name, [[expected] for expected in case.calls])


def _no_such_tool(case: Case, tool: str, known: Sequence[str]) -> SetupError:
    return case.fault(
        NO_SUCH_TOOL(tool=tool, names=", ".join(nearest(tool, known, cutoff=0)) or "-")
    )
