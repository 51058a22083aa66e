"""What the shelf could do without: tools that nobody calls, and approvals that nobody refuses."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal

from dogudana.core import Approval, ApprovalState, Failure, JsonObject, Tool, compact
from dogudana.insights.evidence import Evidence
from dogudana.insights.insight import Insight, State, overlay
from dogudana.insights.names import unknown_tools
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
    "Each costs tokens on every round. Hide those that are not kept for rare occasions. "
    "The change leaves out any that another tool relies on.",
    "どれも毎ラウンドでトークンを消費します。まれな用途に備えたもの以外は隠してください。"
    "他のツールが必要とするものは、変更に含めていません。",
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

NEEDED = Phrase(
    "Keep them: other tools rely on them, or models call them by other names.",
    "他のツールが必要としているか、モデルが別の名前で呼んでいるため、残してください。",
)
UP_TO = Phrase(
    "{tool} would run with nobody asked while `{name}` is at most {most}.",
    "`{name}` が {most} 以下なら、{tool} は誰の確認もなく実行されるようになります。",
)
UNASKED = Phrase(
    "{tool} would always run with nobody asked.",
    "{tool} は常に、誰の確認もなく実行されるようになります。",
)

_STOOD = (ApprovalState.APPROVED, ApprovalState.SPENT, ApprovalState.EXPIRED)
_NAME = re.compile(r"\w+(?:[-.]\w+)*", re.ASCII)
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
        needed = _needed(evidence, names)
        spare = {tool.key: {"hidden": True} for tool in unused if tool.name not in needed}
        yield Insight(
            "unused-tools",
            Failure.COST,
            None,
            len(names),
            UNUSED(count=len(names), tools=len(tools), names=shorten(", ".join(names), 400)),
            HIDE() if spare else NEEDED(),
            {"tools": spare} if spare else {},
            related=names,
            state=State.OPEN if spare else State.MANUAL,
        )


def _needed(evidence: Evidence, unused: Sequence[str]) -> set[str]:
    """Names that models reach for, or that a hint or a tool that stays sends them to."""
    needed = {n for one in unknown_tools(evidence) for n in (one.tool or "", *one.related)}
    needed.update(_NAME.findall(" ".join({call.hint or "" for call in evidence.calls})))
    staying = [
        tool for name, tool in evidence.tools.items() if name in needed or name not in unused
    ]
    for tool in staying:  # It grows, by the tools that these name.
        named = {part.name for part in tool.policy.parts}
        named.update(
            _NAME.findall(compact([tool.definition.description, tool.definition.input_schema]))
        )
        staying += (evidence.tools[name] for name in (named - needed).intersection(unused))
        needed |= named
    return needed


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
            and all(one.state in _STOOD and not one.revoked_at for one in decisions)
        ):
            message = GRANTED(count=count, tool=name)
            advice, change, loosens = _relaxed(tool, decisions)
            yield Insight(
                "always-approved",
                Failure.COST,
                name,
                count,
                message,
                advice,
                change,
                loosens=loosens,
            )


def _relaxed(tool: Tool, granted: Sequence[Approval]) -> tuple[Message, JsonObject, Message]:
    for name in granted[0].arguments:
        values = [approval.arguments.get(name) for approval in granted]
        # TOML can't hold a Decimal.
        values = [float(value) if isinstance(value, Decimal) else value for value in values]
        amounts = [value for value in values if isinstance(value, int | float)]
        if _MAGNITUDES.intersection(split_name(name)) and len(amounts) == len(values):
            rule, most = tool.policy.approval_if or {}, max(amounts)
            condition = rule.get(name, {})
            is_made = condition.get("exclusiveMinimum", -math.inf) >= most
            rule = rule | {name: condition | {"exclusiveMinimum": most}}
            change = {} if is_made else overlay(tool, approval_if=rule)
            shown = tool.policy.name_for_model(name)
            return ASK_ABOVE(name=shown), change, UP_TO(tool=tool.name, name=shown, most=most)
    return STOP_ASKING(), overlay(tool, approval="off"), UNASKED(tool=tool.name)
