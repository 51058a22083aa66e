"""A role calls only its own tools, and hears of no others."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

from dogudana.core import Call, Category, Code, Problem, Proceed, Result, Risk, Role, Tool, compact
from dogudana.core.policy import shows_apps
from dogudana.diff.holds import why_held
from dogudana.text import Phrase, nearest, shorten

UNKNOWN = Phrase("There is no tool called {name}.", "{name} というツールはありません。")
SERVERS_DOWN = Phrase(
    " The tools of these servers are missing, since they did not start: {servers}.",
    "次のサーバーは起動できなかったため、そのツールは使えません: {servers}。",
)
DID_YOU_MEAN = Phrase(
    "The nearest names are: {names}. Call one by its exact name.",
    "名前が近いツール: {names}。正確な名前で呼び出してください。",
)
SEARCH_FOR_IT = Phrase(" {finder} finds the others.", "ほかのツールは {finder} で探せます。")
USE_THE_LIST = Phrase(
    "Use only the tools that you were given. If none fits, tell the user.",
    "与えられたツールだけを使ってください。合うものがなければユーザーに伝えてください。",
)
NOT_ALLOWED = Phrase(
    "The role {role} may not call {name}.", "ロール {role} は {name} を呼び出せません。"
)
RISK_ASSUMED = Phrase(
    " Its definition does not tell what it does, so it counts as destructive. If it is not, a "
    'person can write `risk = "read"` or `risk = "write"` under {table} in the shelf file.',
    "定義からは何をするツールか判断できないため、destructive として扱っています。そうでなければ、"
    'シェルフファイルの {table} に `risk = "read"` か `risk = "write"` と書いてください。',
)
RULE_LOST = Phrase(
    "{name} is blocked, since the shelf has a safety rule that does not fit it: {lost}.",
    "シェルフの安全規則がツールに合わないため、{name} は停止中です: {lost}。",
)
MEND_THE_SHELF = Phrase(
    "No call can succeed until a person mends the shelf file. Tell the user.",
    "シェルフファイルが修正されるまで呼び出せません。ユーザーに伝えてください。",
)
REVIEW_IT = Phrase(
    "Nothing was run. Tell the user: `dogudana lock` shows the change and accepts it. The other "
    "tools still work.",
    "何も実行していません。`dogudana lock` で変更を確認して受け入れられることをユーザーに伝えて"
    "ください。ほかのツールは引き続き使えます。",
)


class Directory(Protocol):
    """The shelf's tools, as roles see them."""

    @property
    def failures(self) -> Collection[str]: ...

    @property
    def finder(self) -> str | None: ...

    @property
    def shortens_ids(self) -> bool: ...

    def role(self, name: str | None) -> Role: ...

    def usable(self, role: str | None) -> Sequence[Tool]: ...

    def renamed(self, text: str, tool: Tool, given: str) -> str: ...

    def reworded(self, hint: str, tool: Tool, role: str | None) -> str: ...


async def authorize(call: Call, proceed: Proceed, *, directory: Directory) -> Result:
    tool, role, language = call.tool, call.caller.role, call.language
    if not (tool.key or tool.builtin) or _lacks_app(call):
        return Result.failed(_unknown(call, directory))
    if role is not None and not call.is_part and not directory.role(role).allows(tool):
        message = NOT_ALLOWED.say(language, role=role, name=tool.name)
        if directory.role(role).allows_tool(tool.name, Risk.READ):
            message += how_to_declare(call)
        return _refusal(message, USE_THE_LIST.say(language))
    if hold := tool.offer.held:
        message = why_held(tool.name, hold).say(language)
        hint = REVIEW_IT.say(language)
        return Result.failed(Problem(Code.TOOL_CHANGED, Category.PERMISSION, message, hint))
    if lost := [*tool.policy.lost, *(f"[tools.{key}]" for key in tool.policy.misplaced)]:
        message = RULE_LOST.say(language, name=tool.name, lost=", ".join(lost))
        return _refusal(message, MEND_THE_SHELF.say(language))
    result = await proceed(call)
    return _reworded(result, result.error, call, directory) if result.error else result


def _lacks_app(call: Call) -> bool:
    is_apps = call.tool.policy.app_only and call.parent is None
    return is_apps and not shows_apps(call.client.capabilities)


def _reworded(result: Result, problem: Problem, call: Call, directory: Directory) -> Result:
    """A tool's failure speaks of tools by their source's names."""
    if problem.hint:
        hint = directory.reworded(problem.hint, call.tool, call.caller.role)
        problem = replace(problem, hint=hint or USE_THE_LIST.say(call.language))
    if not call.trace.attempts:
        return replace(result, error=problem)
    given = compact([*(call.trace.arguments or {}).values()])
    change = partial(directory.renamed, tool=call.tool, given=given)
    raw = problem.protocol_error
    raw = raw and raw | {"message": change(str(raw.get("message")))}
    content = tuple(
        block | {"text": change(block["text"])} if isinstance(block.get("text"), str) else block
        for block in result.content
    )
    problem = replace(problem, message=change(problem.message), protocol_error=raw)
    return replace(result, content=content, error=problem)


def how_to_declare(call: Call) -> str:
    """The sentence that follows a refusal which rests on an assumed risk."""
    is_assumed = call.tool.policy.risk_basis == "assumed"
    return RISK_ASSUMED.say(call.language, table=call.tool.table) if is_assumed else ""


def _refusal(message: str, hint: str) -> Result:
    return Result.failed(Problem(Code.NOT_ALLOWED, Category.PERMISSION, message, hint))


def _unknown(call: Call, directory: Directory) -> Problem:
    name, language = shorten(call.tool.name, 200), call.language
    tools = [tool for tool in directory.usable(call.caller.role) if not tool.policy.app_only]
    # A model may leave out a prefix, add its client's, or use the name from before an overlay.
    alike = [
        tool.name
        for tool in tools
        if name == tool.offer.definition.name or name.endswith((f"_{tool.name}", f".{tool.name}"))
    ]
    names = list(dict.fromkeys(alike + nearest(name, (tool.name for tool in tools))))[:5]
    message = UNKNOWN.say(language, name=name)
    if directory.failures and call.caller.role is None:
        message += SERVERS_DOWN.say(language, servers=", ".join(directory.failures))
    hint = (DID_YOU_MEAN if names else USE_THE_LIST).say(language, names=", ".join(names))
    if directory.finder:
        hint += SEARCH_FOR_IT.say(language, finder=directory.finder)
    return Problem(Code.UNKNOWN_TOOL, Category.VALIDATION, message, hint)
