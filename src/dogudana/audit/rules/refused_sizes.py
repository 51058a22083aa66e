"""Definitions, requests and results that are too large for a target."""

from collections.abc import Iterable, Iterator, Sequence

from dogudana.audit.example import Example, sample
from dogudana.audit.refusals import AS_FOUND, hit, hits
from dogudana.audit.rule import Hit, rule, shelf_rule
from dogudana.audit.subject import DEFAULT_TARGETS, Scope, Subject
from dogudana.core import Failure, JsonObject, Severity
from dogudana.core.pointers import value_at
from dogudana.providers.limits import Need, Size
from dogudana.providers.parse import Written
from dogudana.providers.sizes import OF_A_REQUEST, OF_A_TOOL
from dogudana.providers.targets import Limits, limits_of
from dogudana.providers.violations import oversize
from dogudana.text import Phrase

FOR_ROLE = Phrase("Role {role}: {violation}", "ロール {role}: {violation}")

_DESCRIPTIONS = (Size.DESCRIPTION, Size.PARAMETER_DESCRIPTION)
_OF_A_SCHEMA = [size for size in OF_A_TOOL if size not in _DESCRIPTIONS]
_GET_ORDER = sample("get_order", Phrase("Get one order.", "注文を 1 件取得します。"))


def _nested(levels: int) -> JsonObject:
    return {"properties": {"in": _nested(levels - 1)}} if levels else {"type": "string"}


def _with_options(count: int) -> Example:
    options = {f"p{number}": {"type": "boolean"} for number in range(count)}
    tool = {"name": "set_options", "inputSchema": {"type": "object", "properties": options}}
    return Example(tool, targets=["anthropic-strict"])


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
    good=Example(_GET_ORDER, targets=["bedrock"]),
)
def description_length(tool: Subject) -> Iterator[Hit]:
    for found in hits(tool, *_DESCRIPTIONS):
        # Of the default targets only OpenAI had a cap, since lifted. It warns when asked for.
        if tuple(tool.targets) == DEFAULT_TARGETS:
            found.severity = Severity.INFO
        yield found
    if not _leaves_description_out(tool):
        yield from hits(tool, Need.DESCRIPTION)


def _leaves_description_out(tool: Subject) -> bool:
    """Bedrock allows that. It is converters from other dialects that send an empty one."""
    origin = tool.definition.origin
    if not isinstance(origin, Written) or origin.dialect != "bedrock":
        return False
    return value_at(origin.document.value, origin.locate("/description")) is None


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
    return hits(tool, *_OF_A_SCHEMA)


@shelf_rule(
    Severity.ERROR,
    Failure.COST,
    says=AS_FOUND,
    why=Phrase(
        "Together the tools exceed what a target takes in one request. It refuses the request, or "
        "drops the tools past its limit.",
        "ツール全体で、ターゲットが 1 リクエストに受け付ける量を超えています。"
        "リクエストが拒否されるか、"
        "上限を超えたツールが捨てられます。",
    ),
    cure=Phrase(
        'Give each agent a role with fewer tools, or set `discovery = "search"`.',
        'エージェントごとにツールの少ないロールを与えるか、`discovery = "search"` にしてください。',
    ),
    bad=_with_options(25),
    good=_with_options(2),
)
def request_limit(scope: Scope) -> Iterator[Hit]:
    for role, tools in scope.audiences().items():
        # Tools that ask for strict mode by themselves count towards its limits by themselves.
        strict = [tool for tool in tools if len(tool.all_targets) > len(tool.targets)]
        modes = {tool.all_targets[-1] for tool in strict} & {"anthropic-strict"} - {*scope.targets}
        for counted, limits in ((tools, limits_of(*scope.targets)), (strict, limits_of(*modes))):
            for size, share in OF_A_REQUEST.items():
                if size in limits.sizes and _may_exceed(size, counted, limits):
                    total = sum(share(tool.definition) for tool in counted)
                    for found in map(hit, oversize(size, total, limits)):
                        found.says = FOR_ROLE if role else None
                        found.values["role"] = role
                        yield found


def _may_exceed(size: Size, tools: Sequence[Subject], limits: Limits) -> bool:
    """Spares writing every tool out again: a character takes at most four bytes."""
    if size is not Size.REQUEST_BYTES:
        return True
    most = sum(len(tool.sent) * (1 if tool.sent.isascii() else 4) for tool in tools)
    return any(oversize(size, most, limits))


@shelf_rule(
    Severity.INFO,
    Failure.MISREAD_RESULT,
    says=AS_FOUND,
    why=Phrase(
        "The shelf allows a longer result or wait than a client does. The client then cuts the "
        "result with no way to read on, or gives up on a call that is still running.",
        "シェルフが、クライアントの上限より長い結果や待ち時間を許しています。"
        "クライアントは続きを読めない"
        "形で結果を切るか、実行中の呼び出しを打ち切ります。",
    ),
    cure=Phrase(
        "Lower `max_tokens` or `timeout` in the shelf file, or raise the client's limit.",
        "シェルフファイルの `max_tokens` や `timeout` を下げるか、"
        "クライアントの上限を上げてください。",
    ),
    bad=Example(_GET_ORDER, targets=["codex"]),
    good=Example(_GET_ORDER, targets=["claude-desktop"]),
)
def client_limit(scope: Scope) -> Iterator[Hit]:
    allowed = {
        Size.RESULT_TOKENS: max((tool.policy.max_tokens for tool in scope.tools), default=0),
        Size.SECONDS: max((tool.policy.timeout for tool in scope.tools), default=0),
    }
    for size, amount in allowed.items():
        for violation in oversize(size, amount, limits_of(*scope.targets)):
            yield Hit(violation=violation.message)
