import re
from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.rules.parameters import TEXT
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.text import Phrase

_INDIRECT = ("$ref", "anyOf", "oneOf", "allOf")
_PAYLOADS = ("body", "data", "payload", "field", "property", "record", "update")
_SHOWS_SHAPE = re.compile(
    r"[{:：]|\b(?:keys|e\.g|example|such as|map|header|variable|includ|contain)|例|キー",
    re.I,
)


@rule(
    Severity.WARNING,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "`{name}` takes an object, and its schema lists no keys.",
        "`{name}` はオブジェクトを取りますが、スキーマにキーが一つもありません。",
    ),
    why=Phrase(
        "An object parameter has no `properties`. The model invents the keys, and nothing checks "
        "them.",
        "オブジェクトのパラメーターに `properties` がありません。モデルがキーを創作し、"
        "検証もされません。",
    ),
    cure=Phrase(
        "List its keys in `properties`. If they really vary, say where to learn them.",
        "キーを `properties` に列挙してください。本当に可変なら、調べ方を書いてください。",
    ),
    bad=Example(sample("update_order", changes={"type": "object"})),
    good=Example(sample("update_order", changes={"type": "object", "properties": {"note": TEXT}})),
)
def shapeless_object(tool: Subject) -> Iterator[Hit]:
    for parameter in tool.parameters:
        listed = "array" in parameter.types
        schema = parameter.keywords.get("items") if listed else parameter.keywords
        if not isinstance(schema, dict) or (
            schema.get("type") != "object" and "object" not in parameter.types
        ):
            continue
        if any(
            schema.get(key)
            for key in ("properties", "patternProperties", *(_INDIRECT if listed else ()))
        ):
            continue
        if schema.get("additionalProperties", True) in (True, {}):
            # A validator has to take what may be wrong.
            is_told = _SHOWS_SHAPE.search(parameter.text.lstrip(":： ")) or "{" in tool.description
            is_payload = parameter.required or (not tool.reads and parameter.last in _PAYLOADS)
            lenient = is_told or not is_payload or tool.verb == "validate"
            severity = Severity.INFO if lenient else None
            yield Hit(parameter.pointer, severity=severity, kind="object", name=parameter.label)
