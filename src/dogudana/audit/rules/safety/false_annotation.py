import re
from collections.abc import Iterator

from dogudana.audit.inventory import splits
from dogudana.audit.rule import Example, Hit, listing, rule, sample
from dogudana.audit.rules.safety import DELETES, FINAL, saved_file
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Risk, Severity
from dogudana.inference.risk import infer, named_risk, risk_of_verbs
from dogudana.inference.verbs import ONLY_VERBS, name_verbs, said_verbs
from dogudana.text import Phrase
from dogudana.text.words import vocabulary

_CHANGING = vocabulary("delete remove update overwrite send pay cancel")
CHANGING_JOBS = Phrase(
    "`readOnlyHint` is true, yet it can be told to {jobs}, which a client then does unasked.",
    "`readOnlyHint` が true ですが {jobs} も実行でき、クライアントは確認なしで通します。",
)
SAVES = Phrase(
    "`readOnlyHint` is true, yet it saves a file at `{name}`.",
    "`readOnlyHint` が true ですが、`{name}` にファイルを保存します。",
)
_SAYS_ANY = re.compile(r"\b(?:any|arbitrary)\b|任意の", re.I)


@rule(
    Severity.WARNING,
    Failure.HARM,
    says=Phrase(
        "`{hint}` is {value}, which the rest of the definition contradicts.",
        "`{hint}` が {value} ですが、定義のほかの部分と矛盾しています。",
    ),
    why=Phrase(
        "An annotation contradicts the tool. Clients skip their confirmation for what claims to be "
        "harmless.",
        "アノテーションがツールの実態と矛盾しています。無害と称するツールでは、"
        "クライアントが確認を省きます。",
    ),
    cure=Phrase(
        "Correct the annotation. In a shelf file, set the tool's `risk`.",
        "アノテーションを直してください。シェルフファイルではツールの `risk` を指定します。",
    ),
    bad=Example(sample("delete_order", DELETES) | {"annotations": {"readOnlyHint": True}}),
    good=Example(sample("delete_order", DELETES) | {"annotations": {"destructiveHint": True}}),
)
def false_annotation(tool: Subject) -> Iterator[Hit]:
    hints = tool.definition.annotations
    if not hints or tool.policy.risk_basis == "declared":
        return
    said = said_verbs(tool.description)
    named = named_risk(tool.name) or (risk_of_verbs(said) if _CHANGING.intersection(said) else None)
    if (
        tool.code
        and infer(tool.definition) is Risk.DESTRUCTIVE
        and _SAYS_ANY.search(tool.description)
    ):
        named = Risk.DESTRUCTIVE
    if hints.get("readOnlyHint") is True:
        if jobs := [job.value for job in splits(tool) if _changes(job.value)]:
            yield Hit("/annotations/readOnlyHint", says=CHANGING_JOBS, jobs=listing(jobs))
        elif saved := saved_file(tool):
            yield Hit("/annotations/readOnlyHint", says=SAVES, kind="saves", name=saved.name)
        elif named in (Risk.WRITE, Risk.DESTRUCTIVE) or hints.get("destructiveHint") is True:
            yield Hit("/annotations/readOnlyHint", hint="readOnlyHint", value="true")
    elif hints.get("destructiveHint") is False and named is Risk.DESTRUCTIVE and tool.verb in FINAL:
        yield Hit("/annotations/destructiveHint", hint="destructiveHint", value="false")


def _changes(job: str) -> bool:
    return any(verb in ONLY_VERBS or verb in FINAL for verb in name_verbs(job)[:1])
