"""What the shelf could do without: tools that nobody calls, and approvals that nobody refuses."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal

from dogudana.core import Approval, ApprovalState, Failure, JsonObject, Tool
from dogudana.insights.evidence import Evidence
from dogudana.insights.insight import Insight, overlay
from dogudana.store import approvals, call_search
from dogudana.text import Message, Phrase, shorten
from dogudana.text.words import split_name

FEWEST_CALLS = 50
"""In a shorter log, a tool may just not have had its turn."""
FEWEST_APPROVALS = 10
LATEST_APPROVALS = 1_000

UNUSED = Phrase(
    "Never called in the whole log ({count:,} of {tools:,} tools): {names}",
    "ログ全体で一度も呼ばれていません（{tools:,} 個中 {count:,} 個）: {names}",
)
HIDE = Phrase(
    "Each costs tokens on every round. Hide those that are not kept for rare occasions.",
    "どれも毎ラウンドでトークンを消費します。まれな用途に備えたもの以外は隠してください。",
)
GRANTED = Phrase(
    "All {count:,} requests to run {tool} that were decided were approved.",
    "{tool} の実行は、判断された {count:,} 件すべてが承認されています。",
)
ASK_ABOVE = Phrase(
    "People stop reading what they always approve. Ask only when `{name}` is above any so far.",
    "毎回承認するものは読まれなくなります。"
    "`{name}` がこれまでの最大を超えるときだけ確認してください。",
)
STOP_ASKING = Phrase(
    "People stop reading what they always approve. If a wrong call could be borne, stop asking.",
    "毎回承認するものは読まれなくなります。誤った呼び出しを許容できるなら、確認をやめてください。",
)

_MAGNITUDES = {"amount", "quantity", "qty", "count", "total", "price", "cost", "size", "金額"}


def unused_tools(evidence: Evidence) -> Iterator[Insight]:
    shelf, tools = evidence.shelf, evidence.tools
    if len(evidence.calls) < FEWEST_CALLS or tools.keys() <= evidence.figures.keys():
        return
    if (called := call_search.tools_called(shelf.store, shelf.name)) is None:
        return
    # The log has a renamed tool's calls under the name that it had then.
    unused = [tool for tool in tools.values() if called.isdisjoint((tool.name, tool.key))]
    if names := tuple(tool.name for tool in unused):
        yield Insight(
            "unused-tools",
            Failure.COST,
            None,
            len(names),
            UNUSED(count=len(names), tools=len(tools), names=shorten(", ".join(names), 400)),
            HIDE(),
            {"tools": {tool.key: {"hidden": True} for tool in unused}},
            related=names,
        )


def granted_approvals(evidence: Evidence) -> Iterator[Insight]:
    shelf = evidence.shelf
    decided: defaultdict[str, list[Approval]] = defaultdict(list)
    for approval in approvals.find(shelf.store, shelf=shelf.name, limit=LATEST_APPROVALS):
        if approval.decided_at and approval.requested_at >= evidence.since:
            decided[approval.tool].append(approval)
    for name, decisions in decided.items():
        tool, count = evidence.tools.get(name), len(decisions)
        if (
            tool
            and tool.policy.needs_approval
            and count >= FEWEST_APPROVALS
            and all(one.state is not ApprovalState.REJECTED for one in decisions)
        ):
            message = GRANTED(count=count, tool=name)
            advice, change = _relaxed(tool, decisions)
            yield Insight("always-approved", Failure.COST, name, count, message, advice, change)


def _relaxed(tool: Tool, granted: Sequence[Approval]) -> tuple[Message, JsonObject]:
    for name in granted[0].arguments:
        values = [approval.arguments.get(name) for approval in granted]
        # TOML can't hold a Decimal.
        values = [float(value) if isinstance(value, Decimal) else value for value in values]
        amounts = [value for value in values if isinstance(value, int | float)]
        if _MAGNITUDES.intersection(split_name(name)) and len(amounts) == len(values):
            rule = (tool.policy.approval_if or {}) | {name: {"exclusiveMinimum": max(amounts)}}
            is_made = rule == tool.policy.approval_if
            return ASK_ABOVE(name=name), {} if is_made else overlay(tool, approval_if=rule)
    return STOP_ASKING(), overlay(tool, approval="off")
