"""Search mode: a fixed handful of tools that find and call all the others."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dogudana.arguments.decode import UnreadableError, decode
from dogudana.core import (
    Call,
    Code,
    Definition,
    Json,
    JsonObject,
    Language,
    Offer,
    Result,
    Risk,
    Tool,
    ToolError,
    compact,
    text_block,
)
from dogudana.results.lean_definitions import lean
from dogudana.search import MAX_QUERY_LENGTH, Index, Searcher
from dogudana.text import Phrase

if TYPE_CHECKING:
    from dogudana.config.settings import ShelfSettings

FINDER = "find_tools"
CALLERS = {risk: f"call_{risk}_tool" for risk in Risk}

_CEILINGS = {name: risk for risk, name in CALLERS.items()}
_USUAL_LIMIT = 5
_LONGEST_WAIT = 20
"""Seconds that a model's search waits for embeddings before it goes by words alone."""

FINDS = Phrase(
    "Finds the tools for a task. Many more tools exist than are listed, so search before you "
    "answer that something can't be done. Returns the best matches, each with its input schema "
    "and `call_with`, the tool that runs it. Search once for each step of a task.",
    "作業に合うツールを探します。一覧にないツールが多数あるため、できないと答える前に検索して"
    "ください。合う順に、入力スキーマと、実行に使うツール `call_with` を返します。作業の手順"
    "ごとに検索してください。",
)
QUERY = Phrase(
    'One step in plain words, such as "list open pull requests", or a tool\'s name.',
    "「未完了のプルリクエストを一覧する」のような一つの手順、またはツールの名前。",
)
LIMIT = Phrase("The most tools to return.", "返すツールの最大数。")
RUNS = {
    Risk.READ: Phrase(
        "Runs a tool from {finder} that only reads, and returns its result.",
        "{finder} で見つけた読み取り専用のツールを実行し、結果を返します。",
    ),
    Risk.WRITE: Phrase(
        "Runs a tool from {finder} that adds or changes something, and returns its result.",
        "{finder} で見つけた、追加や変更を行うツールを実行し、結果を返します。",
    ),
    Risk.DESTRUCTIVE: Phrase(
        "Runs a tool from {finder} whose effect may not be undone, and returns its result.",
        "{finder} で見つけた、取り消せない可能性のあるツールを実行し、結果を返します。",
    ),
}
NAME = Phrase("The tool's name, exactly as found.", "見つけたツールの正確な名前。")
ARGUMENTS = Phrase(
    "Its arguments, as its input schema describes them.", "その入力スキーマに従った引数。"
)

NOTHING_FOUND = Phrase(
    "No tool matches. Try other words for the action and its object. Tool names use: {words}.",
    "一致するツールがありません。操作と対象を別の言葉で試してください。ツール名にある語: {words}。",
)
WEAK = Phrase(
    "These are weak matches, and may not do what you asked. If none fits, try other words, or "
    "tell the user that there is no such tool.",
    "どれも一致度が低く、求めている作業ができないかもしれません。合うものがなければ別の言葉で"
    "試すか、該当するツールがないことをユーザーに伝えてください。",
)
NO_TOOLS = Phrase("There are no tools that you may use.", "使用できるツールがありません。")
TOO_RISKY = Phrase(
    "{tool} is a {risk} tool, which {caller} does not run.",
    "{tool} はリスクが {risk} のツールのため、{caller} では実行できません。",
)
USE_OTHER = Phrase(
    "Nothing was run. Call {caller} with the same name and arguments.",
    "何も実行していません。同じ name と arguments で {caller} を呼び出してください。",
)
MALFORMED = Phrase(
    "{caller} takes `name`, a tool from {finder}, and `arguments`, an object.",
    "{caller} には、{finder} で見つけたツールの `name` と、オブジェクトの `arguments` を渡します。",
)
CALL_AGAIN = Phrase(
    "Nothing was run. Call {caller} again with exactly these two keys.",
    "何も実行していません。この二つのキーだけを指定して {caller} を呼び直してください。",
)


def inner_call(name: str, arguments: Json) -> tuple[str, Json] | None:
    """The call that a well-formed call of a caller tool stands for."""
    if name not in _CEILINGS:
        return None
    if isinstance(arguments, str):
        try:
            arguments = decode(arguments)[0]
        except UnreadableError:
            return None
    if not isinstance(arguments, dict) or not arguments.keys() <= {"name", "arguments"}:
        return None
    inner = arguments.get("name")
    # A caller within a caller would hide a write behind a read-only hint.
    if not isinstance(inner, str) or not inner or inner in _CEILINGS:
        return None
    given = arguments.get("arguments")
    return inner, {} if given is None else given


def index_of(tools: Sequence[Tool], searcher: Searcher) -> Index:
    tools = [tool for tool in tools if not tool.policy.app_only]
    return searcher.index([tool.definition for tool in tools], [tool.server for tool in tools])


@dataclass(slots=True)
class _View:
    """One role's tools. Each role has its own index, so not even a ranking tells of others'."""

    tools: Sequence[Tool]
    by_name: dict[str, Tool]
    index: Index | None = None


class SearchMode:
    """`tools` gives a role's tools, as the same object for as long as they are unchanged."""

    def __init__(
        self,
        tools: Callable[[str | None], Sequence[Tool]],
        settings: ShelfSettings,
        language: Language,
    ) -> None:
        self._tools = tools
        self._searcher = Searcher(settings.search_model, language)
        self._views: dict[str | None, _View] = {}
        self.offers: list[Offer] = [
            Offer(_finder(language), self._find, settings={"risk": "read"}),
            *(
                Offer(_caller(risk, language), self._refuse, settings={"risk": str(risk)})
                for risk in Risk
            ),
        ]

    def unwrap(self, name: str, arguments: Json, role: str | None) -> tuple[str, Json]:
        """The inner call, if this caller may make it. Anything else comes back as it is."""
        inner = inner_call(name, arguments)
        if inner is None or self._too_risky(name, inner[0], role):
            return name, arguments
        tool = self._view(role).by_name.get(inner[0])
        return (name, arguments) if tool and tool.policy.app_only else inner

    def _view(self, role: str | None) -> _View:
        tools = self._tools(role)
        view = self._views.get(role)
        if view is None or view.tools is not tools:
            view = self._views[role] = _View(tools, {tool.name: tool for tool in tools})
        return view

    def _too_risky(self, caller: str, name: str, role: str | None) -> Risk | None:
        tool = self._view(role).by_name.get(name)
        return (
            tool.policy.risk if tool and tool.policy.risk.level > _CEILINGS[caller].level else None
        )

    async def _find(self, call: Call) -> Result:
        view = self._view(call.caller.role)
        if view.index is None:
            view.index = index_of(view.tools, self._searcher)
        index = view.index
        query, limit = call.arguments["query"], int(call.arguments.get("limit") or _USUAL_LIMIT)

        def reply() -> JsonObject:
            index.wait(min(call.tool.policy.timeout / 2, _LONGEST_WAIT))
            if found := index.search(query, limit):
                is_weak = index.is_weak(query, found)
                said: JsonObject = {"hint": WEAK.say(call.language)} if is_weak else {}
                return said | {"tools": [_entry(view.by_name[name]) for name in found]}
            hint = NOTHING_FOUND(words=", ".join(index.common_words())) if view.tools else NO_TOOLS
            return {"tools": [], "hint": hint.say(call.language)}

        # As text alone: a client that also shows structured content would pay twice.
        return Result((text_block(compact(await asyncio.to_thread(reply))),))

    async def _refuse(self, call: Call) -> Result:
        """A caller tool itself runs only for what `unwrap` did not let through."""
        caller, name = call.tool.offer.definition.name, call.arguments["name"]
        if risk := self._too_risky(caller, name, call.caller.role):
            message = TOO_RISKY(tool=name, risk=risk, caller=caller)
            hint = USE_OTHER(caller=CALLERS[risk])
        else:
            message, hint = MALFORMED(caller=caller, finder=FINDER), CALL_AGAIN(caller=caller)
        raise ToolError(
            Code.INVALID_ARGUMENTS,
            message.say(call.language),
            hint=hint.say(call.language),
            category="validation",
        )


def _entry(tool: Tool) -> JsonObject:
    definition = lean(tool)
    schema = {key: value for key, value in definition.input_schema.items() if key != "$schema"}
    return {
        "name": definition.name,
        "description": definition.description,
        "input_schema": schema,
        "call_with": CALLERS[tool.policy.risk],
    }


def _finder(language: Language) -> Definition:
    query = {"type": "string", "minLength": 1, "maxLength": MAX_QUERY_LENGTH}
    limit = {"type": "integer", "minimum": 1, "maximum": 20, "default": _USUAL_LIMIT}
    return Definition(
        FINDER,
        FINDS.say(language),
        _closed(
            query=query | {"description": QUERY.say(language)},
            limit=limit | {"description": LIMIT.say(language)},
        ),
        annotations={"readOnlyHint": True, "openWorldHint": False},
    )


def _caller(risk: Risk, language: Language) -> Definition:
    hints = {"readOnlyHint": risk is Risk.READ, "destructiveHint": risk is Risk.DESTRUCTIVE}
    arguments = {"type": "object", "additionalProperties": True}
    return Definition(
        CALLERS[risk],
        RUNS[risk].say(language, finder=FINDER),
        _closed(
            name={"type": "string", "description": NAME.say(language)},
            arguments=arguments | {"description": ARGUMENTS.say(language)},
        ),
        annotations=hints,
    )


def _closed(**properties: JsonObject) -> JsonObject:
    """An object of these properties alone, the first of them required."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties)[:1],
        "additionalProperties": False,
    }
