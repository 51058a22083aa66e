from collections.abc import Iterator

from dogudana.audit.rule import Hit, rule
from dogudana.audit.rules.compatibility import AS_FOUND, example_taking, violation_hits
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.providers.limits import Need
from dogudana.providers.violations import ROOT
from dogudana.schema.flaws import flaws
from dogudana.text import Phrase

EXPORT_DOES_IT = Phrase(
    "Say it another way, or in the description. `dogudana export` does that for you.",
    "別の書き方にするか、説明に書いてください。`dogudana export` は自動で変換します。",
)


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
    bad=example_taking("gemini", kind={"type": "string", "const": "gift"}),
    good=example_taking("gemini", kind={"type": "string", "enum": ["gift"]}),
)
def refused_keyword(tool: Subject) -> Iterator[Hit]:
    if found := list(violation_hits(tool, "keyword", Need.NO_RECURSION)):
        # What is invalid for everyone is reported as that, and only once.
        invalid = {flaw.pointer for flaw in flaws(tool.definition.input_schema, ROOT)}
        yield from (hit for hit in found if hit.pointer not in invalid)
