from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.rules.compatibility import AS_FOUND, DESCRIPTIONS, GET_ORDER, violation_hits
from dogudana.audit.subject import DEFAULT_TARGETS, Subject
from dogudana.core import Failure, Severity
from dogudana.core.pointers import value_at
from dogudana.providers.limits import Need
from dogudana.providers.parse import Written
from dogudana.text import Phrase


@rule(
    Severity.ERROR,
    Failure.WRONG_TOOL,
    says=AS_FOUND,
    why=Phrase(
        "A description is too long for a target, or empty where it may not be. Clients cut long "
        "ones, and older OpenAI and Azure deployments refuse them.",
        "説明がターゲットには長すぎるか、空にできないのに空です。クライアントは長い説明を切り詰め、"
        "古い OpenAI や Azure のデプロイは拒否します。",
    ),
    cure=Phrase(
        "Say what the tool does and when to use it, first and briefly; move reference material "
        "into a resource.",
        "何をするか、いつ使うかを先頭に簡潔に書き、参照情報はリソースに移してください。",
    ),
    bad=Example(sample("get_order"), targets=["bedrock"]),
    good=Example(GET_ORDER, targets=["bedrock"]),
)
def description_length(tool: Subject) -> Iterator[Hit]:
    for found in violation_hits(tool, *DESCRIPTIONS):
        # Of the default targets only OpenAI had a cap, since lifted. It warns when asked for.
        if tuple(tool.targets) == DEFAULT_TARGETS:
            found.severity = Severity.INFO
        yield found
    if not _leaves_description_out(tool):
        yield from violation_hits(tool, Need.DESCRIPTION)


def _leaves_description_out(tool: Subject) -> bool:
    """Bedrock allows that. It is converters from other dialects that send an empty one."""
    origin = tool.definition.origin
    if not isinstance(origin, Written) or origin.dialect != "bedrock":
        return False
    return value_at(origin.document.value, origin.locate("/description")) is None
