from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.rules.compatibility import PARAMETERS, example_with_schema
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity, compact
from dogudana.core.pointers import value_at
from dogudana.providers.violations import ROOT
from dogudana.schema.flaws import flaws_among
from dogudana.schema.walk import walk
from dogudana.text import Phrase, shorten

FIXABLE = Phrase("`--fix` corrects this.", "`--fix` で修正できます。")
LIST_IT = Phrase(
    "List the required names on the object that holds them, as `--fix` does.",
    "必須の名前は親オブジェクトの `required` に列挙してください (`--fix` で修正できます)。",
)


@rule(
    Severity.ERROR,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "`{keyword}` is {value}, but must be {expected}.",
        "`{keyword}` が {value} ですが、{expected}である必要があります。",
    ),
    why=Phrase(
        "The schema is not valid JSON Schema. An API fails the whole request over it, and some "
        "clients drop every tool of the server.",
        "スキーマが JSON Schema として不正です。API はリクエスト全体を失敗させ、"
        "サーバーの全ツールを"
        "捨てるクライアントもあります。",
    ),
    cure=Phrase(
        "Correct the value, or remove the keyword.", "値を直すか、キーワードを削除してください。"
    ),
    bad=Example(sample("get_order", order_id={"type": "string", "required": True})),
    good=example_with_schema(type="object", properties=PARAMETERS, required=["order_id"]),
)
def invalid_schema(tool: Subject) -> Iterator[Hit]:
    definition = tool.definition
    seen = set()
    for root, schema, parts in (
        (ROOT, definition.input_schema, tool.schemas),
        (
            "/outputSchema",
            definition.output_schema,
            walk(definition.output_schema, "/outputSchema"),
        ),
    ):
        for flaw in flaws_among(parts, schema, root):
            if (root, flaw.keyword) not in seen:
                seen.add((root, flaw.keyword))
                value = value_at(schema, flaw.pointer.removeprefix(root))
                is_flag = flaw.keyword == "required" and isinstance(value, bool)
                yield Hit(
                    flaw.pointer,
                    keyword=flaw.keyword,
                    value=shorten(compact(value), 60),
                    expected=flaw.expected,
                    cure=LIST_IT if is_flag else FIXABLE if flaw.repair else None,
                )
