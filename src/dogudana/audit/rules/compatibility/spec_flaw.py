from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, shelf_rule
from dogudana.audit.rules.compatibility import VALID
from dogudana.audit.subject import Scope
from dogudana.core import Failure, Origin, Severity
from dogudana.sources.openapi.spec import NOWHERE
from dogudana.text import Phrase

_DANGLING = Origin("openapi.yaml", 12), NOWHERE(reference="#/components/schemas/Order"), None


@shelf_rule(
    Severity.ERROR,
    Failure.WRONG_ARGUMENTS,
    says=Phrase("{flaw}", "{flaw}"),
    why=Phrase(
        "Part of an OpenAPI spec can't be read. It is an error if the operation is lost. Otherwise "
        "it warns: the tool works, but the model is told less, and less is checked.",
        "OpenAPI の仕様書に読めない部分があります。操作そのものが失われる場合はエラーです。"
        "それ以外は警告で、ツールは動きますが、モデルに伝わる情報と検証が減ります。",
    ),
    cure=Phrase("Correct the spec at this line.", "仕様書のこの行を直してください。"),
    bad=Example(VALID, spec_flaws=[_DANGLING]),
    good=Example(VALID),
)
def spec_flaw(scope: Scope) -> Iterator[Hit]:
    """A flaw in a schema that many operations share is reported once."""
    reported = set()
    for origin, flaw, tool in scope.spec_flaws:
        if (key := (origin, flaw.say("en"))) not in reported:
            reported.add(key)
            yield Hit(
                tool=tool,
                alone=True,
                origin=origin,
                severity=Severity.WARNING if tool else None,
                flaw=flaw,
            )
