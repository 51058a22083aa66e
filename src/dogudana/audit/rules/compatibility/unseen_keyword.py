from collections.abc import Iterator

from dogudana.audit.rule import Hit, rule
from dogudana.audit.rules.compatibility import AS_FOUND, example_taking, violation_hits
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.text import Phrase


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
    bad=example_taking("codex", count={"type": "integer", "maximum": 10}),
    good=example_taking("codex", count={"type": "integer", "description": "10 at most."}),
)
def unseen_keyword(tool: Subject) -> Iterator[Hit]:
    for hit in violation_hits(tool, "unseen"):
        hit.severity = Severity.INFO
        yield hit
