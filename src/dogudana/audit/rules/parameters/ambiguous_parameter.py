from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.rules.parameters import is_ambiguous, is_paired
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.text import Phrase


@rule(
    Severity.WARNING,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "`{name}` could mean several things, and nothing says which.",
        "`{name}` は何通りにも解釈でき、どれなのか書かれていません。",
    ),
    why=Phrase(
        "A parameter's name leaves open what it holds. `user` may be an id, a name or an address.",
        "パラメーターの名前から中身が決まりません。`user` は ID にも名前にもアドレスにも読めます。",
    ),
    cure=Phrase(
        "Name it for what it holds, as in `user_id`, and give an example.",
        "`user_id` のように中身が分かる名前にし、例を添えてください。",
    ),
    bad=Example(sample("get_profile", user=Phrase("The user", "ユーザー"))),
    good=Example(sample("get_profile", user_id=Phrase("As in usr_12", "usr_12 の形式"))),
)
def ambiguous_parameter(tool: Subject) -> Iterator[Hit]:
    for parameter in filter(is_ambiguous, tool.parameters):
        severity = Severity.INFO if is_paired(parameter, tool) else None
        yield Hit(parameter.pointer, severity=severity, name=parameter.name)
