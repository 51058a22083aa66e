from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, rule
from dogudana.audit.rules.compatibility import VALID
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.core.pointers import keys_of, value_at
from dogudana.providers.parse import Written
from dogudana.text import Phrase

_OPENAI = ("OpenAI", "parameters")
_GEMINI = ("Gemini", "parameters", "parametersJsonSchema", "parameters_json_schema")
_READERS = {
    "function": _OPENAI,
    "functionDeclarations": _GEMINI,
    "function_declarations": _GEMINI,
    "toolSpec": ("Bedrock", "inputSchema"),
}
"""By the wrapper around a tool: whose it is, then the keys that it takes a schema from."""


def _wrapped(key: str) -> Example:
    function = {"name": VALID["name"], key: VALID["inputSchema"]}
    return Example({"type": "function", "function": function})


@rule(
    Severity.WARNING,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "It is written for {provider}, which reads the schema from `{right}`, not from `{key}`.",
        "{provider} 向けの定義ですが、"
        "{provider} はスキーマを `{key}` ではなく `{right}` から読みます。",
    ),
    why=Phrase(
        "The schema is under another provider's key. The API ignores or refuses it, so the model "
        "sees a tool with no parameters.",
        "スキーマが別のプロバイダーのキーに書かれています。API はそれを無視するか拒否するため、"
        "モデルにはパラメーターのないツールに見えます。",
    ),
    cure=Phrase("Rename the key.", "キーの名前を直してください。"),
    bad=_wrapped("input_schema"),
    good=_wrapped("parameters"),
)
def misplaced_schema(tool: Subject) -> Iterator[Hit]:
    origin = tool.definition.origin
    if not isinstance(origin, Written) or "/inputSchema" not in origin.moved:
        return
    entry = value_at(origin.document.value, origin.pointer)
    key = keys_of(origin.moved["/inputSchema"])[0]
    if not isinstance(entry, dict) or key not in entry:
        return
    wrapper = next((key for key in reversed(keys_of(origin.pointer)) if not key.isdigit()), "")
    if reader := _READERS.get("function" if entry.get("type") == "function" else wrapper):
        provider, *keys = reader
        if key not in keys:
            yield Hit("/inputSchema", provider=provider, right=keys[0], key=key)
