from collections.abc import Iterator

from dogudana.audit.rule import Hit, rule
from dogudana.audit.rules.compatibility import PARAMETERS, example_with_schema
from dogudana.audit.subject import Subject
from dogudana.core import Failure, JsonObject, Severity
from dogudana.core.pointers import keys_of
from dogudana.schema.walk import alternatives, properties_of, required_of
from dogudana.text import Phrase, shorten

_WHOLE_VALUES = ("items", "additionalProperties")


@rule(
    Severity.ERROR,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "`required` names {names}, which `properties` does not define.",
        "`required` にある {names} が `properties` に定義されていません。",
    ),
    why=Phrase(
        "The model must send a value that nothing describes. Gemini and the strict modes refuse "
        "the tool; elsewhere its calls fail.",
        "モデルは、どこにも説明のない値を送らなければなりません。Gemini と strict モードはツールを"
        "拒否し、それ以外では呼び出しが失敗します。",
    ),
    cure=Phrase(
        "Define the property, or take its name out of `required`.",
        "プロパティを定義するか、`required` から名前を外してください。",
    ),
    bad=example_with_schema(type="object", properties=PARAMETERS, required=["id"]),
    good=example_with_schema(type="object", properties=PARAMETERS, required=["order_id"]),
)
def undefined_required(tool: Subject) -> Iterator[Hit]:
    root = tool.definition.input_schema
    for pointer, schema in tool.schemas:
        if "required" not in schema:
            continue
        missing = [name for name in required_of(schema) if name not in properties_of(schema)]
        if missing and _stands_alone(pointer):
            parts = alternatives(schema, root)
            if not any(map(_describes_other_keys, parts)):
                defined = {name for part in parts for name in properties_of(part)}
                if names := ", ".join(f"`{name}`" for name in missing if name not in defined):
                    yield Hit(f"{pointer}/required", names=shorten(names, 200))


def _stands_alone(pointer: str) -> bool:
    """Under `anyOf`, `if` and the like, a schema may require what its parent defines."""
    keys = iter(keys_of(pointer)[1:])
    return all(
        key in _WHOLE_VALUES or (key == "properties" and next(keys, None) is not None)
        for key in keys
    )


def _describes_other_keys(schema: JsonObject) -> bool:
    return "patternProperties" in schema or isinstance(schema.get("additionalProperties"), dict)
