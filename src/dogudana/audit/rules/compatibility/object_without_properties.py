from collections.abc import Iterable

from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.rules.compatibility import AS_FOUND, violation_hits
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.providers.limits import Need
from dogudana.text import Phrase


@rule(
    Severity.WARNING,
    Failure.WRONG_ARGUMENTS,
    says=AS_FOUND,
    why=Phrase(
        "An object lists no properties. OpenAI wants the key at the root even when it is empty, "
        "and Gemini's `parameters` wants at least one in a nested object.",
        "オブジェクトにプロパティがありません。OpenAI はルートに空でもこのキーを求め、Gemini の "
        "`parameters` は入れ子のオブジェクトに 1 つ以上を求めます。",
    ),
    cure=Phrase(
        'List the properties. For a tool that has none, add `"properties": {{}}`.',
        'プロパティを列挙してください。なければ `"properties": {{}}` を加えます。',
    ),
    bad=Example({"name": "list_shops", "inputSchema": {"type": "object"}}),
    good=Example(sample("list_shops")),
)
def object_without_properties(tool: Subject) -> Iterable[Hit]:
    return violation_hits(tool, Need.ROOT_PROPERTIES, Need.NESTED_PROPERTIES)
