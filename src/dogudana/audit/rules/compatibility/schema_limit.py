from collections.abc import Iterable

from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.rules.compatibility import AS_FOUND, DESCRIPTIONS, violation_hits
from dogudana.audit.subject import Subject
from dogudana.core import Failure, JsonObject, Severity
from dogudana.providers.violations import OF_A_TOOL
from dogudana.text import Phrase

_OF_A_SCHEMA = [size for size in OF_A_TOOL if size not in DESCRIPTIONS]


def _nested(levels: int) -> JsonObject:
    return {"properties": {"in": _nested(levels - 1)}} if levels else {"type": "string"}


@rule(
    Severity.ERROR,
    Failure.COST,
    says=AS_FOUND,
    why=Phrase(
        "The schema is larger or deeper than a target takes. OpenAI's strict mode refuses it, and "
        "Codex strips its descriptions.",
        "スキーマがターゲットの上限より大きいか、深すぎます。OpenAI の strict モードは拒否し、"
        "Codex は"
        "説明を取り除きます。",
    ),
    cure=Phrase(
        "Flatten the schema or split the tool; offer a long list of choices through a search tool.",
        "スキーマを平らにするかツールを分け、長い選択肢は検索ツールで提供してください。",
    ),
    bad=Example(sample("set_rule", rule=_nested(10)), targets=["openai-strict"]),
    good=Example(sample("set_rule", rule=_nested(1)), targets=["openai-strict"]),
)
def schema_limit(tool: Subject) -> Iterable[Hit]:
    return violation_hits(tool, *_OF_A_SCHEMA)
