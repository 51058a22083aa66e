"""Rewrites descriptions, and keeps a rewrite only if it gains on held-out cases."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from dogudana.audit.engine import audit
from dogudana.core import JsonObject, Tool, digest
from dogudana.evals.cached_model import CachedModel
from dogudana.evals.cases import Case
from dogudana.evals.prepare import prepare_cases, reachable_tools
from dogudana.evals.report import compare
from dogudana.evals.rewrite_prompt import own_parameters, rewrite_request
from dogudana.evals.runner import Attempt
from dogudana.evals.scoring import PreparedCase
from dogudana.evals.structured_output import MalformedAnswerError, as_shown
from dogudana.evals.variants import with_overlays
from dogudana.shelf import Shelf
from dogudana.text import Phrase, SetupError, count_tokens, shorten

MOST_TOOLS = 5
FEWEST_CASES = 10
TOKENS_A_POINT = 50
"""How many added tokens of definitions one point of accuracy pays for."""

TOO_FEW = Phrase(
    "Half the cases are held out to check each rewrite, so at least {fewest} that use the "
    "shelf's tools are needed, and there are {count}. `dogudana cases` drafts more.",
    "書き直しの検証用にケースの半分を取り分けるため、シェルフのツールを使うケースが {fewest} 件以上"
    "必要ですが、{count} 件しかありません。`dogudana cases` で下書きを作れます。",
)
PROVIDER_FAILED = Phrase(
    "Rewrites can't be judged while the provider fails. Run again to go on from here.\n{error}",
    "プロバイダーの障害中は書き直しを評価できません。再実行すると続きから進みます。\n{error}",
)
MISS = Phrase('Asked "{prompt}": {reason}', "依頼「{prompt}」: {reason}")
UNCHANGED = Phrase("The rewriter changed nothing.", "書き直しによる変更はありませんでした。")
FELL_SHORT = Phrase(
    "Dropped: {gain:+.1f} points on the {which} cases, for {tokens:+} tokens.",
    "不採用: {which}ケースで {gain:+.1f} ポイント、トークンは {tokens:+}。",
)
KEPT = Phrase(
    "Kept: {gain:+.1f} points on the held-out cases, for {tokens:+} tokens.",
    "採用: 検証用ケースで {gain:+.1f} ポイント、トークンは {tokens:+}。",
)
SEEN = Phrase("training", "訓練用")
HELD_OUT = Phrase("held-out", "検証用")

Measure: TypeAlias = Callable[[Shelf, Sequence[Case]], Awaitable[list[Attempt]]]
"""Runs cases on a shelf, and gives the attempts at them."""


@dataclass(slots=True)
class Rewrite:
    tool: str
    key: str
    overlay: JsonObject = field(default_factory=dict)
    """Keys for its `[tools.KEY]` table."""
    changes: list[JsonObject] = field(default_factory=list)
    """Each has `parameter` (None for the tool itself), `before` and `after`."""
    added_tokens: int = 0
    gains: dict[str, float] = field(default_factory=dict)
    """On the `training` and `held_out` cases, as far as it was tried."""
    kept: bool = False
    outcome: str = ""


class Improver:
    """Tries one rewrite after another, each on top of those that were kept."""

    def __init__(
        self, shelf: Shelf, cases: Sequence[Case], measure: Measure, role: str | None
    ) -> None:
        usable = [case for case in cases if case.tools is None]
        if (count := len({case.prompt for case in usable})) < FEWEST_CASES:
            raise SetupError(TOO_FEW(fewest=FEWEST_CASES, count=count))
        self.training, self.held_out = split(prepare_cases(shelf, usable, role))
        self._original = self._shelf = shelf
        self._measure = measure
        self._role = role
        self._findings = audit(shelf, role=role).findings
        self._attempts: dict[tuple[Shelf, str], list[Attempt]] = {}

    async def most_missed_tools(self) -> list[str]:
        """The tools that the most training misses involve."""
        attempts = await self._attempted(self._shelf, self.training)
        blame = Counter(name for a in attempts if a.failure for name in _involved(a))
        return [name for name, _ in blame.most_common() if name in self._tools()][:MOST_TOOLS]

    async def try_rewriting(self, name: str, writer: CachedModel) -> Rewrite:
        language = self._shelf.language
        tools = self._tools()
        tool = tools[name]
        misses = [
            MISS.say(language, prompt=shorten(a.prompt, 300), reason=a.reason)
            for a in await self._attempted(self._shelf, self.training)
            if a.failure and name in _involved(a)
        ]
        request = rewrite_request(
            tool, list(tools.values()), self._findings, language, list(dict.fromkeys(misses))
        )
        try:
            rewrite = _rewrite(tool, await request.send_to(writer))
        except MalformedAnswerError as error:
            return Rewrite(name, tool.key, outcome=error.message.say(language))
        if rewrite.changes:
            await self._judge(rewrite, tool)
        else:
            rewrite.outcome = UNCHANGED.say(language)
        return rewrite

    async def overall(self) -> JsonObject:
        """All the kept rewrites against none, on the held-out cases."""
        return await self._compared(self._shelf, self._original, self.held_out)

    async def _judge(self, rewrite: Rewrite, tool: Tool) -> None:
        language = self._shelf.language
        candidate = with_overlays(self._shelf, {rewrite.key: rewrite.overlay})
        rewritten = next(t for t in reachable_tools(candidate, self._role) if t.key == tool.key)
        rewrite.added_tokens = tokens = _tokens(rewritten) - _tokens(tool)
        # Training cases go first, so that a poor rewrite never draws on the held-out ones.
        for name, which, cases in (
            ("training", SEEN, self.training),
            ("held_out", HELD_OUT, self.held_out),
        ):
            comparison = await self._compared(candidate, self._shelf, cases)
            rewrite.gains[name] = comparison["gain"]
            points = 100 * comparison["gain"]
            if points <= max(tokens, 0) / TOKENS_A_POINT:
                rewrite.outcome = FELL_SHORT.say(language, gain=points, which=which, tokens=tokens)
                return
        self._shelf, rewrite.kept = candidate, True
        rewrite.outcome = KEPT.say(language, gain=points, tokens=tokens)

    async def _compared(self, new: Shelf, old: Shelf, cases: list[Case]) -> JsonObject:
        before = await self._attempted(old, cases)
        comparison = compare(await self._attempted(new, cases), before)
        assert comparison, "every attempt was scored"
        return comparison

    async def _attempted(self, shelf: Shelf, cases: list[Case]) -> list[Attempt]:
        """Measured once, so that the rewriter and the judge see the same replies."""
        key = shelf, cases[0].id
        if key not in self._attempts:
            self._attempts[key] = await self._measure(shelf, cases)
        attempts = self._attempts[key]
        if error := next((attempt.error for attempt in attempts if attempt.error), None):
            raise SetupError(PROVIDER_FAILED(error=error))
        return attempts

    def _tools(self) -> dict[str, Tool]:
        return {tool.name: tool for tool in reachable_tools(self._shelf, self._role)}


def split(prepared_cases: Sequence[PreparedCase]) -> tuple[list[Case], list[Case]]:
    """A deterministic split, stratified by tool. Cases with the same prompt stay together."""
    by_prompt: dict[str, list[Case]] = {}
    for prepared in sorted(
        prepared_cases, key=lambda one: (one.expected_names, digest(one.case.prompt))
    ):
        by_prompt.setdefault(prepared.case.prompt, []).append(prepared.case)
    groups = list(by_prompt.values())
    training, held_out = ([c for group in groups[start::2] for c in group] for start in (0, 1))
    return training, held_out


def _involved(attempt: Attempt) -> list[str]:
    return list(dict.fromkeys([*attempt.prepared.expected_names, *attempt.called]))


def _rewrite(tool: Tool, answer: JsonObject) -> Rewrite:
    rewrite = Rewrite(tool.name, tool.key)
    sources = own_parameters(tool)
    for parameter, text in [(None, answer["description"]), *answer.get("parameters", {}).items()]:
        schema = tool.definition.parameters[parameter] if parameter else tool.definition.to_mcp()
        before = schema.get("description", "") if isinstance(schema, dict) else ""
        if (after := text.strip()) and after != before.strip():
            rewrite.changes.append({"parameter": parameter, "before": before, "after": after})
            table = rewrite.overlay
            if parameter:
                table = table.setdefault("parameters", {}).setdefault(sources[parameter], {})
            table["description"] = after
    return rewrite


def _tokens(tool: Tool) -> int:
    return count_tokens(as_shown(tool.definition))
