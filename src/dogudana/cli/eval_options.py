"""What `eval`, `improve`, `review` and `cases` share: options, the estimate, a progress bar."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from dogudana.agent import chain_for
from dogudana.cli.options import Command, Decorator, role_option
from dogudana.cli.output import say, show, show_table
from dogudana.config.settings import AgentSettings
from dogudana.core import JsonObject, Tool
from dogudana.evals.cached_model import CachedModel
from dogudana.evals.cases import Case, Match, read_cases
from dogudana.evals.evaluation import Evaluation
from dogudana.evals.report_text import Block, Table
from dogudana.evals.runner import Runner
from dogudana.shelf import Shelf
from dogudana.text import Phrase, SetupError, nearest, visible

NO_SUCH_AGENT = Phrase(
    'There is no agent "{name}". The shelf has: {names}.',
    "エージェント「{name}」はありません。シェルフにあるのは {names} です。",
)
NO_SUCH_TOOL = Phrase(
    'There is no tool "{name}". The nearest are: {names}.',
    "ツール「{name}」はありません。近い名前: {names}。",
)
TASKS_SKIPPED = Phrase(
    "Task cases passed over: {count}. They run the tools that read; add --tasks to allow that.",
    "タスクのケース {count} 件を飛ばしました。読み取りのツールを実行するので、--tasks が必要です。",
)
ESTIMATE = Phrase(
    "Requests to {model}: {requests}, for about {tokens:,} tokens ({price}).",
    "{model} へのリクエストは {requests} 件、約 {tokens:,} トークンです（{price}）。",
)
PRICE = Phrase("about ${dollars:,.3f} at list price", "定価で約 ${dollars:,.3f}")
NO_PRICE = Phrase("its price is not known", "価格は不明")
ALREADY_KEPT = Phrase(
    "The other {count} reuse a kept reply; --fresh asks again.",
    "残りの {count} 件は保存済みの応答を使います。尋ね直すには --fresh を付けてください。",
)
MORE_ROUNDS = Phrase(
    "Tasks and search mode add a request for each further round.",
    "タスクと検索モードでは、ラウンドごとにリクエストが増えます。",
)

model_option: Decorator = click.option(
    "--model", metavar="MODEL", help="A [models] entry or PROVIDER:MODEL."
)
tool_option: Decorator = click.option(
    "--tool", "names", multiple=True, metavar="NAME", help="Only this tool. May be repeated."
)


@dataclass(frozen=True, slots=True)
class CaseFiles:
    names: str
    allowed: Sequence[Case]
    """Without the tasks, unless they may run."""
    total: int

    def for_report(self, asked: int) -> JsonObject:
        return {"cases_file": self.names, "skipped": self.total - asked}


def with_runner(command: Command) -> Command:
    """Add CASES and the options of an eval, and pass `cases`, `runner`, `estimate`."""

    @functools.wraps(command)
    def run(shelf: Shelf, files: Sequence[Path], tasks: bool, match: Match, **rest: Any) -> Any:
        cases = _cases(files, match, tasks=tasks)
        keys = ("model", "agent", "role", "repeats", "concurrency", "fresh")
        runner = _runner(shelf, **{key: rest.pop(key) for key in keys})
        return command(shelf=shelf, cases=cases, runner=runner, **rest)

    count = click.IntRange(1, 1000)
    options = [
        click.argument("files", metavar="CASES...", nargs=-1, required=True, type=Path),
        model_option,
        click.option("--agent", metavar="NAME", help="Use its role, instructions and first model."),
        role_option,
        click.option("--tasks", is_flag=True, help="Run task cases too. Their reads really run."),
        click.option(
            "--match",
            type=click.Choice(["plain", "bfcl"]),
            default="plain",
            help="How arguments' text is compared. bfcl also drops punctuation, as BFCL does.",
        ),
        click.option("--repeats", type=count, default=1, help="Ask each case this many times."),
        click.option("--concurrency", type=count, default=4, help="Cases at once (4)."),
        click.option("--estimate", is_flag=True, help="Say what it would cost, and ask nothing."),
        click.option("--fresh", is_flag=True, help="Ask again even where a reply is kept."),
    ]
    decorated: Command = run
    for option in reversed(options):
        decorated = option(decorated)
    return decorated


def chosen_tools(tools: Sequence[Tool], names: Sequence[str]) -> list[Tool]:
    """With no names, all of them."""
    by_name = {tool.name: tool for tool in tools}
    for name in names:
        if name not in by_name:
            close = ", ".join(nearest(name, by_name, cutoff=0)) or "-"
            raise SetupError(NO_SUCH_TOOL(name=name, names=close))
    return [by_name[name] for name in dict.fromkeys(names)] or list(tools)


async def say_estimate(runner: Runner, *evaluations: Evaluation) -> dict[str, Any]:
    first = [request for evaluation in evaluations for request in evaluation.first_requests()]
    requests, usage = await runner.model.estimate(first)
    dollars = runner.model.chain.cost(usage)
    price = NO_PRICE if dollars is None else PRICE(dollars=dollars)
    say(ESTIMATE(model=runner.model.name, requests=requests, tokens=usage.total, price=price))
    if requests < len(first):
        say(ALREADY_KEPT(count=len(first) - requests))
    if any(evaluation.takes_several_rounds for evaluation in evaluations):
        say(MORE_ROUNDS)
    return {"requests": requests, "tokens": usage.total, "cost": dollars}


def show_blocks(blocks: Iterable[Block]) -> None:
    for block in blocks:
        show_table(block.headings, block.rows) if isinstance(block, Table) else show(block)


@contextmanager
def progress(total: int, label: str = "") -> Iterator[Callable[[], None]]:
    """A bar on standard error, if that is a terminal. Gives the function that moves it on."""
    console = Console(stderr=True)
    title = TextColumn("{task.description}", markup=False)
    columns = title, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        yield functools.partial(bar.advance, bar.add_task(visible(label), total=total))


def _cases(files: Sequence[Path], match: Match, *, tasks: bool) -> CaseFiles:
    cases = read_cases(*files, match=match)
    allowed = [case for case in cases if tasks or not case.is_task]
    skipped = TASKS_SKIPPED(count=len(cases) - len(allowed))
    if not allowed:
        raise SetupError(skipped)
    if len(allowed) < len(cases):
        say(skipped)
    return CaseFiles(", ".join(map(str, files)), allowed, len(cases))


def _runner(
    shelf: Shelf,
    *,
    model: str | None,
    agent: str | None,
    role: str | None,
    fresh: bool,
    **pace: int,
) -> Runner:
    agents = shelf.settings.agents
    if agent and agent not in agents:
        raise SetupError(NO_SUCH_AGENT(name=agent, names=", ".join(agents) or "-"))
    settings = agents[agent] if agent else AgentSettings()
    settings = settings.model_copy(update={"role": role or settings.role})
    # One model only: a fallback's replies would be scored as its.
    chain = chain_for(shelf, [model] if model else settings.models[:1])
    return Runner(CachedModel(chain, shelf.store, fresh=fresh), settings, **pace)
