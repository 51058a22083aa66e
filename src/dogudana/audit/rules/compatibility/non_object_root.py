from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, rule
from dogudana.audit.rules.compatibility import PARAMETERS, VALID, example_with_schema
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.providers.violations import ROOT
from dogudana.schema.flaws import flaws
from dogudana.text import Phrase

NO_SCHEMA = Phrase("There is no input schema.", "入力スキーマがありません。")


@rule(
    Severity.ERROR,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        'The root of the input schema does not say `"type": "object"`.',
        '入力スキーマのルートに `"type": "object"` がありません。',
    ),
    why=Phrase(
        "Arguments are always an object, and the schema must say so. MCP and every API insist on "
        "it, even for a tool without parameters.",
        "引数は常にオブジェクトであり、スキーマにもそう書く必要があります。パラメーターのない"
        "ツールでも、MCP とすべての API が要求します。",
    ),
    cure=Phrase(
        'Write `{{"type": "object", "properties": {{…}}}}`.',
        '`{{"type": "object", "properties": {{…}}}}` の形にしてください。',
    ),
    bad=example_with_schema(properties=PARAMETERS),
    good=Example(VALID),
)
def non_object_root(tool: Subject) -> Iterator[Hit]:
    schema = tool.definition.input_schema
    if not isinstance(schema, dict):
        if tool.name:
            yield Hit(ROOT, says=NO_SCHEMA if schema is None else None)
    elif schema.get("type") != "object" and all(flaw.pointer != "/type" for flaw in flaws(schema)):
        yield Hit(ROOT)
