from collections.abc import Iterable

from dogudana.audit.rule import Hit, rule
from dogudana.audit.rules.compatibility import AS_FOUND, lookup_example, violation_hits
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.text import Phrase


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
    bad=lookup_example("anthropic", anyOf=[{"required": ["email"]}, {"required": ["phone"]}]),
    good=lookup_example("anthropic"),
)
def root_combinator(tool: Subject) -> Iterable[Hit]:
    return violation_hits(tool, "root keyword")
