"""Case files: JSON Lines, or a list in YAML or JSON."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, TypeAlias, TypeVar

from dogudana.core import MAX_DEPTH, Definition, Json, JsonObject, compact, nests_deeper
from dogudana.core.values import load_json
from dogudana.documents.document import parse_document
from dogudana.providers.parse import definitions_in
from dogudana.text import Message, Phrase, SetupError, nearest, read_text

T = TypeVar("T")
Match: TypeAlias = Literal["plain", "exact", "bfcl"]

AT = Phrase("{place}: {fault}", "{place}: {fault}")
NO_CASES = Phrase("{file}: holds no cases.", "{file}: ケースがありません。")
NOT_JSON = Phrase(
    "not JSON ({reason}). Write each case as one object on one line.",
    "JSON として読めません（{reason}）。ケースは 1 行に 1 つのオブジェクトで書いてください。",
)
TOO_DEEP = Phrase("nests deeper than {limit} levels.", "入れ子が {limit} 段を超えています。")
LONE_SURROGATE = Phrase(
    "it holds half of a character (\\ud800 to \\udfff), which no model can be sent.",
    "文字の片割れ（\\ud800〜\\udfff）があり、モデルに送れません。",
)
NEEDS = Phrase("{key} must be {kind}.", "{key} は{kind}にしてください。")
KINDS = {
    str: Phrase("text", "文字列"),
    list: Phrase("a list", "リスト"),
    dict: Phrase("an object", "オブジェクト"),
    bool: Phrase("true or false", " true か false "),
}
A_CASE = Phrase("a case", "ケース")
NO_PROMPT = Phrase(
    'the case needs a "prompt": what the user asks.',
    'ケースには "prompt"（ユーザーの依頼）が必要です。',
)
NO_TOOL = Phrase(
    'the case needs "expect" with a "tool": a name, or null if no call is right.',
    'ケースには "tool" を持つ "expect" が必要です（ツール名。呼び出しが不要なら null）。',
)
MISSPELT = Phrase(
    'unknown key "{key}". Did you mean "{known}"?',
    "不明なキー「{key}」です。「{known}」のことですか?",
)
NO_VALUES = Phrase(
    '"{name}" accepts no value. List at least one; an empty list is written [[]].',
    "「{name}」に正解の値がありません。1 つ以上書いてください。空のリストは [[]] と書きます。",
)
SAME_ID = Phrase(
    'the id "{id}" is already used at {first}.', "ID「{id}」は {first} ですでに使われています。"
)
TASK_WITH_TOOLS = Phrase(
    'a task runs on the shelf, so it can\'t have "tools" of its own.',
    'タスクはシェルフで実行されるため、"tools" は指定できません。',
)

_CASE_KEYS = ("id", "prompt", "expect", "tools", "results", "written_by", "optional")
_EXPECT_KEYS = ("tool", "arguments", "optional", "exact", "calls", "answer")


@dataclass(frozen=True, slots=True)
class ExpectedCall:
    tool: str
    arguments: Mapping[str, list[Json]] = field(default_factory=dict)
    """The accepted values of each."""
    optional: frozenset[str] = frozenset()
    """May be left out. One that is not in `arguments` may hold anything."""
    open: bool = False
    """Whether the case is silent on arguments, so that unlisted ones are not judged."""
    match: Match = "plain"
    """How text is compared."""


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    place: str
    """Its file and line."""
    prompt: str
    calls: tuple[ExpectedCall, ...]
    """Empty if no call is right. Only a task has more than one."""
    tools: tuple[Definition, ...] | None = None
    is_task: bool = False
    answer: tuple[list[str], ...] = ()
    """What a task's answer must mention, each thing in any of its wordings."""
    results: JsonObject = field(default_factory=dict)
    """What a task's tools give, by name, in place of running."""
    written_by: str | None = None

    @property
    def wording(self) -> str:
        """The same for cases that ask one thing, which are no independent evidence."""
        return " ".join(self.prompt.casefold().split())

    def fault(self, fault: Message) -> SetupError:
        return SetupError(AT(place=self.place, fault=fault))


def read_cases(*paths: Path, match: Match = "plain") -> list[Case]:
    """Raises `SetupError`, naming the line, at the first bad case. `exact` outranks `match`."""
    cases: dict[str, Case] = {}
    for path in paths:
        before = len(cases)
        for line, entry in _entries(path):
            case = parse_case(entry, f"{path}:{line}")
            calls = (c if c.match == "exact" else replace(c, match=match) for c in case.calls)
            case = replace(case, calls=tuple(calls))
            if (first := cases.setdefault(case.id, case)) is not case:
                raise case.fault(SAME_ID(id=case.id, first=first.place))
        if len(cases) == before:
            raise SetupError(NO_CASES(file=path))
    return list(cases.values())


def parse_case(entry: Json, place: str) -> Case:
    try:
        return _case(entry, place)
    except SetupError as error:
        raise SetupError(AT(place=place, fault=error.message)) from None


def _entries(path: Path) -> Iterator[tuple[int, Json]]:
    text = read_text(path)
    is_named_so = path.suffix.lower() == ".jsonl" and not text.lstrip().startswith("[")
    if is_named_so or re.match(r'\s*\{ *"(?!cases")', text):
        # Not `splitlines`, which also cuts at separators that a JSON string may hold.
        for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
            if line.strip():
                yield number, _json_line(line, f"{path}:{number}")
        return
    document = parse_document(text, str(path))
    document.warn_of_losses()
    listed, pointer = document.value, ""
    if isinstance(listed, dict) and "cases" in listed:
        listed, pointer = listed["cases"], "/cases"
    for index, entry in enumerate(_listed(listed)):
        yield document.line_of(f"{pointer}/{index}"), entry


def _json_line(line: str, place: str) -> Json:
    try:
        if not nests_deeper(entry := load_json(line)):
            return entry
    except ValueError as error:
        reason = str(error).replace("line 1 ", "").partition(" (char")[0]
        raise SetupError(AT(place=place, fault=NOT_JSON(reason=reason))) from None
    except RecursionError:
        pass
    raise SetupError(AT(place=place, fault=TOO_DEEP(limit=MAX_DEPTH)))


def _case(entry: Json, place: str) -> Case:
    fields = _object(entry, A_CASE, _CASE_KEYS)
    if re.search("[\ud800-\udfff]", compact(fields)):
        raise SetupError(LONE_SURROGATE())
    if not (prompt := _field(fields, "prompt", str, "")).strip():
        raise SetupError(NO_PROMPT())
    expect = _object(_field(fields, "expect", dict, {}), '"expect"', _EXPECT_KEYS)
    is_task = "calls" in expect or "answer" in expect
    if "calls" in expect:
        steps = _field(expect, "calls", list, [])
        calls = [_call(_object(step, '"calls"[]', _EXPECT_KEYS)) for step in steps]
    elif "tool" in expect and expect["tool"] is None:
        calls = []
    elif "tool" in expect or not is_task:
        calls = [_call({"optional": fields.get("optional")} | expect)]
    else:
        calls = []
    tools = _tools(fields)
    if is_task and tools is not None:
        raise SetupError(TASK_WITH_TOOLS())
    return Case(
        id=place if fields.get("id") is None else str(fields["id"]),
        place=place,
        prompt=prompt,
        calls=tuple(calls),
        tools=tools,
        is_task=is_task,
        answer=tuple([*map(str, _listed(thing))] for thing in _listed(expect.get("answer"))),
        results=_field(fields, "results", dict, {}),
        written_by=_field(fields, "written_by", str, "") or None,
    )


def _call(expect: JsonObject) -> ExpectedCall:
    if not (tool := _field(expect, "tool", str, "")):
        raise SetupError(NO_TOOL())
    arguments = {
        name: values if isinstance(values, list) else [values]
        for name, values in _field(expect, "arguments", dict, {}).items()
    }
    if empty := next((name for name, values in arguments.items() if not values), None):
        raise SetupError(NO_VALUES(name=empty))
    optional = {*map(str, _listed(expect.get("optional")))}
    optional |= {name for name, values in arguments.items() if "" in values}
    return ExpectedCall(
        tool,
        arguments,
        frozenset(optional),
        open=expect.get("arguments") is None,
        match="exact" if _field(expect, "exact", bool, False) else "plain",
    )


def _tools(fields: JsonObject) -> tuple[Definition, ...] | None:
    if fields.get("tools") is None:
        return None
    listed = _field(fields, "tools", list, [])
    return tuple(definitions_in(parse_document(compact(listed), "tools"))) if listed else ()


def _object(value: Json, what: str | Phrase, known: tuple[str, ...]) -> JsonObject:
    """Other keys are the author's notes, unless they look like a typo."""
    if not isinstance(value, dict):
        raise SetupError(NEEDS(key=what, kind=KINDS[dict]))
    for key in value.keys() - known:
        if meant := nearest(key, set(known) - value.keys(), cutoff=0.8):
            raise SetupError(MISSPELT(key=key, known=meant[0]))
    return value


def _field(fields: JsonObject, key: str, kind: type[T], default: T) -> T:
    value = fields.get(key)
    if value is not None and not isinstance(value, kind):
        raise SetupError(NEEDS(key=f'"{key}"', kind=KINDS[kind]))
    return default if value is None else value


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [] if value is None else [value]
