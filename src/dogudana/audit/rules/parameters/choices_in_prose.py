from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, listing, sample, shelf_rule
from dogudana.audit.rules.parameters import unless_seldom_sent
from dogudana.audit.subject import Scope
from dogudana.core import Failure, Severity
from dogudana.schema.prose import stated_choices
from dogudana.text import Phrase
from dogudana.text.words import vocabulary

_NEVER_CLOSED = vocabulary("id identifier path file url query date keyword text content message")
_STATUSES = Phrase("One of: open, shipped, cancelled", "open、shipped、cancelled のいずれか")


@shelf_rule(
    Severity.WARNING,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "The choices for `{name}` ({values}) are only in prose; the schema takes any value.",
        "`{name}` の選択肢 ({values}) が文章にしかなく、スキーマはどんな値でも通します。",
    ),
    why=Phrase(
        "A parameter's choices are listed only in prose. Neither the provider nor a validator can "
        "hold the model to them. It is only `info` when there is a default.",
        "選択肢が文章にしか書かれていません。プロバイダーも検証も、"
        "モデルにそれを守らせられません。既定値がある場合は `info` です。",
    ),
    cure=Phrase("List them in `enum`.", "`enum` に列挙してください。"),
    bad=Example(sample("search_orders", status=_STATUSES)),
    good=Example(sample("search_orders", status={"enum": ["open", "shipped", "cancelled"]})),
)
def choices_in_prose(scope: Scope) -> Iterator[Hit]:
    # A list of tools says where the value comes from, not what it may be.
    tools = {tool.name for tool in scope.tools}
    for tool in scope.tools:
        for one in tool.parameters:
            is_open = one.types and one.is_free_text and one.last not in _NEVER_CLOSED
            if is_open and not tools.issuperset(values := stated_choices(one.text)):
                severity = unless_seldom_sent(one)
                said = listing(values)
                yield Hit(one.pointer, tool=tool, severity=severity, name=one.label, values=said)
