from collections.abc import Iterable

from dogudana.audit.rule import Hit, rule
from dogudana.audit.rules.compatibility import AS_FOUND, TEXT, example_taking, violation_hits
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.providers.limits import Need
from dogudana.text import Phrase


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
    bad=example_taking("openai", tags={"type": "array"}),
    good=example_taking("openai", tags={"type": "array", "items": TEXT}),
)
def array_without_items(tool: Subject) -> Iterable[Hit]:
    return violation_hits(tool, Need.ITEMS)
