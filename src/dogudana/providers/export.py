"""Tool definitions as each provider's API takes them."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from dogudana.core import Definition, Json, JsonObject, Language, compact
from dogudana.providers.aliases import tool_aliases
from dogudana.providers.convert import Converter, ExportError
from dogudana.providers.convert_strict import StrictConverter
from dogudana.providers.limits import EXPORT_TARGETS, Evidence, Need, Size
from dogudana.providers.targets import limits_of
from dogudana.providers.violations import OF_A_REQUEST, Violation, oversize, violations
from dogudana.schema.flaws import flaws
from dogudana.schema.normalize import normalize
from dogudana.schema.walk import without
from dogudana.text import Message, Phrase, SetupError, shorten

UNKNOWN_TARGET = Phrase(
    "There is no export target {target!r}. Choose from: {known}.",
    "エクスポート先 {target!r} はありません。次から選んでください: {known}。",
)
NOTE = Phrase("{tool}: {note}", "{tool}: {note}")
REFUSED = Phrase("{tool}: not exported: {reason}", "{tool}: エクスポートしていません: {reason}")
NAMELESS = Phrase("it has no name.", "名前がありません。")
NOT_AN_OBJECT = Phrase(
    "its input schema does not describe an object.", "入力スキーマがオブジェクトを表していません。"
)
DUPLICATE = Phrase("an earlier tool has the same name.", "同じ名前のツールが先にあります。")
NO_ROOM = Phrase(
    "with it, {violation} Export fewer tools, as with a role.",
    "これを含めると、{violation} ロールなどでツールを絞ってください。",
)
RENAMED = Phrase("exported as {name}", "{name} という名前でエクスポートしました")
NORMALIZED = Phrase(
    "repaired or left out invalid parts of its definition, which `dogudana audit` lists",
    "定義の不正な部分を修正または省略しました (`dogudana audit` で確認できます)",
)
DROPPED = Phrase(
    "Left out, as {target} does not take them and they tell a model little: {keywords}",
    "{target} が受け付けず、モデルにもほぼ不要なため省略しました: {keywords}",
)

_ANTHROPIC_KEYS = ("cache_control", "defer_loading", "input_examples")


@dataclass(slots=True)
class Export:
    target: str
    tools: dict[str, Definition] = field(default_factory=dict)
    """As converted to the target, by original name."""
    notes: list[Message] = field(default_factory=list)
    """What was changed, and second-hand limits that are still exceeded."""
    refused: list[Message] = field(default_factory=list)
    """One for each tool that is left out."""

    @property
    def value(self) -> Json:
        """The value of the API's `tools` field; for MCP, the result of `tools/list`."""
        entries = [_entry(tool, self.target) for tool in self.tools.values()]
        if self.target.startswith("gemini"):
            return [{"functionDeclarations": entries}] if entries else []
        return {"tools": entries} if self.target == "mcp" else entries


def export(definitions: Sequence[Definition], target: str, language: Language = "en") -> Export:
    """`language` is that of the few words which may be added to descriptions."""
    if target not in EXPORT_TARGETS:
        raise SetupError(UNKNOWN_TARGET(target=target, known=", ".join(EXPORT_TARGETS)))
    exporter = _Exporter(target, language, (definition.name for definition in definitions))
    for number, definition in enumerate(definitions, 1):
        label = definition.name or f"#{number}"
        try:
            notes = exporter.add(definition)
        except ExportError as error:
            exporter.result.refused.append(REFUSED(tool=label, reason=error.reason))
        else:
            exporter.result.notes += (NOTE(tool=label, note=note) for note in notes)
    return exporter.finished()


class _Exporter:
    def __init__(self, target: str, language: Language, names: Iterable[str]) -> None:
        self.result = Export(target)
        self.language = language
        self.known = limits_of(target)
        self.cautious = limits_of(target, least=Evidence.PRECAUTION)
        self.aliases = tool_aliases(names)
        self.totals: Counter[Size] = Counter()
        self.dropped: set[str] = set()

    def add(self, original: Definition) -> list[Message]:
        if original.name in self.result.tools:
            raise ExportError(DUPLICATE())
        if (tool := normalize(original)) is None:
            raise ExportError(NOT_AN_OBJECT() if original.name else NAMELESS())
        notes = [NORMALIZED()] if any(flaws(original.input_schema)) else []
        if self.result.target != "mcp":
            tool = self._converted(tool, notes)
        elif tool != original:
            notes = [NORMALIZED()]
        for violation in violations(tool, self.known):
            if violation.certain:
                raise ExportError(violation.message)
            notes.append(violation.message)
        share = Counter({s: OF_A_REQUEST[s](tool) for s in OF_A_REQUEST if s in self.known.sizes})
        for violation in self._overflow(self.totals + share):
            if violation.certain:
                raise ExportError(NO_ROOM(violation=violation.message))
        self.totals += share
        self.result.tools[original.name] = tool
        return notes

    def finished(self) -> Export:
        self.result.notes += (violation.message for violation in self._overflow(self.totals))
        if self.dropped:
            keywords = ", ".join(sorted(self.dropped))
            self.result.notes.append(DROPPED(target=self.result.target, keywords=keywords))
        return self.result

    def _overflow(self, totals: Counter[Size]) -> Iterator[Violation]:
        for size, amount in totals.items():
            yield from oversize(size, amount, self.known)

    def _converted(self, tool: Definition, notes: list[Message]) -> Definition:
        kind = StrictConverter if self.cautious.need(Need.TYPES) else Converter
        converter = kind(tool.input_schema, self.cautious, self.language)
        schema, words = converter.convert_root()
        # Providers' SDKs can't serialize a Decimal. The guards still enforce the exact number.
        schema = json.loads(compact(schema), parse_float=_nearest_double)
        self.dropped |= converter.dropped
        name, description = tool.name, tool.description
        if not all(row.value.allows(name) for row in self.cautious.names.rows):
            name = self.aliases[name]
            notes.append(RENAMED(name=name))
            if not tool.name.isascii():
                description = f"{tool.name}: {description}".removesuffix(": ")
        for change, places in converter.changes.items():
            notes.append(change(what=shorten(", ".join(dict.fromkeys(places)), 500)))
        if words:
            description = f"{description}\n\n({words})".lstrip()
        if not description and self.cautious.need(Need.DESCRIPTION):
            description = tool.extra.get("title") or tool.name
        # Examples were written for the schema as it was.
        extra = tool.extra if schema == tool.input_schema else without(tool.extra, "input_examples")
        return replace(tool, name=name, description=description, input_schema=schema, extra=extra)


def _nearest_double(text: str) -> float:
    return max(-sys.float_info.max, min(float(text), sys.float_info.max))


def _entry(tool: Definition, target: str) -> JsonObject:
    if target == "mcp":
        return without(tool.to_mcp(), *_ANTHROPIC_KEYS)
    schema = tool.input_schema
    entry: JsonObject = {"name": tool.name}
    if tool.description:
        entry["description"] = tool.description
    strict = {"strict": True} if target.endswith("-strict") else {}
    match target:
        case "openai" | "openai-strict":
            return {"type": "function", "function": entry | {"parameters": schema} | strict}
        case "openai-responses":
            # Left unsaid, Responses tries strict mode, which makes optional arguments mandatory.
            return {"type": "function"} | entry | {"parameters": schema, "strict": False}
        case "anthropic" | "anthropic-strict":
            own = {key: tool.extra[key] for key in _ANTHROPIC_KEYS if key in tool.extra}
            return entry | {"input_schema": schema} | strict | own
        case "gemini":
            return entry | ({"parameters": schema} if tool.parameters else {})
        case "gemini-json":
            return entry | {"parametersJsonSchema": schema}
        case _:
            return {"toolSpec": entry | {"inputSchema": {"json": schema}}}
