from collections.abc import Iterable

from dogudana.audit.rule import Hit, rule
from dogudana.audit.rules.compatibility import AS_FOUND, lookup_example, violation_hits
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.providers.limits import Need
from dogudana.text import Phrase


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
    bad=lookup_example("openai-strict", required=["email"]),
    good=lookup_example("openai-strict", required=["email", "phone"], additionalProperties=False),
)
def not_strict(tool: Subject) -> Iterable[Hit]:
    return violation_hits(tool, Need.CLOSED_OBJECTS, Need.ALL_REQUIRED, Need.TYPES)
