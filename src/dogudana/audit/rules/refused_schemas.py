"""Valid schemas that some target refuses all the same."""

from collections.abc import Iterable, Iterator

from dogudana.audit.example import Example, sample
from dogudana.audit.refusals import AS_FOUND, hits
from dogudana.audit.rule import Hit, rule
from dogudana.audit.subject import Subject
from dogudana.core import Failure, JsonObject, Severity
from dogudana.providers.limits import Need
from dogudana.providers.violations import ROOT
from dogudana.schema.flaws import flaws
from dogudana.text import Phrase

EXPORT_DOES_IT = Phrase(
    "Say it another way, or in the description. `dogudana export` does that for you.",
    "別の書き方にするか、説明に書いてください。`dogudana export` は自動で変換します。",
)

_TEXT = {"type": "string"}
_LOOKUP = sample("find_customer", email=_TEXT, phone=_TEXT)


def _lookup(*targets: str, **keywords: object) -> Example:
    tool = _LOOKUP | {"inputSchema": _LOOKUP["inputSchema"] | keywords}
    return Example(tool, targets=targets)


def _taking(target: str, **parameters: JsonObject) -> Example:
    return Example(sample("tag_order", **parameters), targets=[target])


@rule(
    Severity.ERROR,
    Failure.WRONG_ARGUMENTS,
    says=AS_FOUND,
    why=Phrase(
        "A target refuses a keyword of the schema. Strict modes and Gemini's `parameters` take "
        "only a part of JSON Schema.",
        "スキーマのキーワードがターゲットに拒否されます。strict モードと Gemini の `parameters` は "
        "JSON Schema の一部しか受け付けません。",
    ),
    cure=EXPORT_DOES_IT,
    bad=_taking("gemini", kind={"type": "string", "const": "gift"}),
    good=_taking("gemini", kind={"type": "string", "enum": ["gift"]}),
)
def refused_keyword(tool: Subject) -> Iterator[Hit]:
    if found := list(hits(tool, "keyword", Need.NO_RECURSION)):
        # What is invalid for everyone is reported as that, and only once.
        invalid = {flaw.pointer for flaw in flaws(tool.definition.input_schema, ROOT)}
        yield from (hit for hit in found if hit.pointer not in invalid)


@rule(
    Severity.ERROR,
    Failure.WRONG_ARGUMENTS,
    says=AS_FOUND,
    why=Phrase(
        "The root of an input schema must be one plain object. A choice between sets of "
        "arguments fails the whole request.",
        "入力スキーマのルートは単純なオブジェクト 1 つである必要があります。"
        "引数の組の選択を書くと、"
        "リクエスト全体が失敗します。",
    ),
    cure=Phrase(
        "List all the parameters and state the rule in the description, or split the tool.",
        "すべてのパラメーターを並べて条件は説明に書くか、ツールを分けてください。",
    ),
    bad=_lookup("anthropic", anyOf=[{"required": ["email"]}, {"required": ["phone"]}]),
    good=_lookup("anthropic"),
)
def root_combinator(tool: Subject) -> Iterable[Hit]:
    return hits(tool, "root keyword")


@rule(
    Severity.ERROR,
    Failure.WRONG_ARGUMENTS,
    says=AS_FOUND,
    why=Phrase(
        "An array does not say what it holds. Some APIs refuse it, and elsewhere the model must "
        "guess.",
        "配列の中身が書かれていません。拒否する API があり、"
        "それ以外でもモデルは推測するしかありません。",
    ),
    cure=Phrase(
        "Give `items` the schema of one item.", "`items` に要素のスキーマを書いてください。"
    ),
    bad=_taking("openai", tags={"type": "array"}),
    good=_taking("openai", tags={"type": "array", "items": _TEXT}),
)
def array_without_items(tool: Subject) -> Iterable[Hit]:
    return hits(tool, Need.ITEMS)


@rule(
    Severity.WARNING,
    Failure.WRONG_ARGUMENTS,
    says=AS_FOUND,
    why=Phrase(
        "An object lists no properties. OpenAI wants the key at the root even when it is empty, "
        "and Gemini's `parameters` wants at least one in a nested object.",
        "オブジェクトにプロパティがありません。OpenAI はルートに空でもこのキーを求め、Gemini の "
        "`parameters` は入れ子のオブジェクトに 1 つ以上を求めます。",
    ),
    cure=Phrase(
        'List the properties. For a tool that has none, add `"properties": {{}}`.',
        'プロパティを列挙してください。なければ `"properties": {{}}` を加えます。',
    ),
    bad=Example({"name": "list_shops", "inputSchema": {"type": "object"}}),
    good=Example(sample("list_shops")),
)
def object_without_properties(tool: Subject) -> Iterable[Hit]:
    return hits(tool, Need.ROOT_PROPERTIES, Need.NESTED_PROPERTIES)


@rule(
    Severity.ERROR,
    Failure.WRONG_ARGUMENTS,
    says=AS_FOUND,
    why=Phrase(
        "Strict mode needs every object closed. OpenAI's also needs every property typed and "
        "required, at every depth.",
        "strict モードでは、すべてのオブジェクトを閉じる必要があります。OpenAI ではさらに、"
        "どの深さでも"
        "全プロパティに型を付け、必須にする必要があります。",
    ),
    cure=Phrase(
        "Add what is missing; for OpenAI, let optional values be null. `dogudana export` does that "
        "for you.",
        "足りないものを加えてください。OpenAI では省略可能な値に null を許します。"
        "`dogudana export` は"
        "自動で変換します。",
    ),
    bad=_lookup("openai-strict", required=["email"]),
    good=_lookup("openai-strict", required=["email", "phone"], additionalProperties=False),
)
def not_strict(tool: Subject) -> Iterable[Hit]:
    return hits(tool, Need.CLOSED_OBJECTS, Need.ALL_REQUIRED, Need.TYPES)


@rule(
    Severity.WARNING,
    Failure.MISREAD_RESULT,
    says=AS_FOUND,
    why=Phrase(
        "Clients before MCP 2026-07-28 take only an object as structured output. They may refuse "
        "the whole list of tools.",
        "MCP 2026-07-28 より前のクライアントは、構造化出力にオブジェクトしか受け付けません。"
        "ツールの"
        "一覧全体を拒否することがあります。",
    ),
    cure=Phrase(
        "Return the value under a key of an object.",
        "値をオブジェクトのキーに入れて返してください。",
    ),
    bad=Example(_LOOKUP | {"outputSchema": {"type": "array", "items": _TEXT}}),
    good=Example(_LOOKUP | {"outputSchema": {"type": "object", "properties": {"name": _TEXT}}}),
)
def non_object_output(tool: Subject) -> Iterable[Hit]:
    return hits(tool, Need.OBJECT_OUTPUT)


@rule(
    Severity.INFO,
    Failure.WRONG_ARGUMENTS,
    says=AS_FOUND,
    why=Phrase(
        "A client keeps part of the schema from its model. The model can't follow what it is not "
        "shown.",
        "クライアントがスキーマの一部をモデルに見せません。見えない制約にモデルは従えません。",
    ),
    cure=Phrase("Say it in the description as well.", "説明にも書いてください。"),
    bad=_taking("codex", count={"type": "integer", "maximum": 10}),
    good=_taking("codex", count={"type": "integer", "description": "10 at most."}),
)
def unseen_keyword(tool: Subject) -> Iterator[Hit]:
    for hit in hits(tool, "unseen"):
        hit.severity = Severity.INFO
        yield hit
