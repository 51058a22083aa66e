"""An agent's run as a person reads it, live or afterwards."""

from collections.abc import Iterator

from dogudana.agent import Run
from dogudana.agent.loop import CUTS
from dogudana.cli.output import said, say
from dogudana.core import JsonObject, compact
from dogudana.store.outcomes import meaning
from dogudana.text import Phrase, shorten

ROUND = Phrase("Round {round} ({model})", "ラウンド {round}（{model}）")
DECIDED_BY = Phrase(" {by} decided its request.", "承認依頼は {by} が判断しました。")
TOTALS = Phrase(
    "{id}: model: {model}; rounds: {rounds}; "
    "tokens: {input:,} in, {cached:,} cached, {output:,} out",
    "{id}: 応答モデル {model}、ラウンド数 {rounds}、"
    "トークン: 入力 {input:,}、キャッシュ {cached:,}、出力 {output:,}",
)
WAS_CUT = Phrase("The run was cut short. {reason}", "実行は途中で打ち切られました。{reason}")
PAUSED = Phrase(
    "{tool} waits for approval. Decide with `dogudana approvals approve {approval}` (or `reject`), "
    "then go on with `dogudana run --resume {id}`, or leave that to a worker.",
    "{tool} は承認待ちです。`dogudana approvals approve {approval}`（または `reject`）で決定し、"
    "`dogudana run --resume {id}` で再開するか、ワーカーに任せてください。",
)
UNFINISHED = Phrase(
    "The run has not finished. To go on: dogudana run --resume {id}",
    "実行は完了していません。続けるには: dogudana run --resume {id}",
)


def lines_of(entry: JsonObject, *, limit: int | None = None) -> Iterator[str]:
    """A transcript's entry. With a limit, what a model or tool wrote is kept to one short line."""

    def fitted(text: str) -> str:
        if limit:
            return shorten(" ".join(text[: 4 * limit].split()), limit)
        # Indented, so that no line of it passes for one of ours.
        return text.replace("\n", "\n      ")

    if entry["kind"] == "prompt":
        yield f"> {fitted(entry['text'])}"
    elif entry["kind"] == "outcome":
        yield f"  ← {fitted(entry['tool'])}: {fitted(entry['text'])}"
    elif entry["calls"]:
        yield said(ROUND(round=entry["round"], model=entry["model"]))
        if entry["text"].strip():
            yield f"  {fitted(entry['text'])}"
        for call in entry["calls"]:
            yield f"  → {fitted(call['tool'] + ' ' + compact(call['arguments']))}"
            if "outcome" in call:
                outcome = said(meaning(call["outcome"], call["settled_by"]))
                decider = said(DECIDED_BY(by=call["decided_by"])) if call["decided_by"] else ""
                yield f"    {call['id']}: {fitted(outcome + decider)}"
    else:
        yield entry["text"]


def show_ending(run: Run) -> None:
    """Why the run stopped, if not with a full answer, and what it used."""
    if run.stopped == "approval":
        say(PAUSED(tool=run.pending[0].call.name, approval=run.approval_id, id=run.id))
    elif not run.answered:
        if run.error:
            say(run.error)
        say(UNFINISHED(id=run.id))
    elif run.cut:
        say(WAS_CUT(reason=CUTS[run.cut]))
    if run.model:
        used = run.usage
        counts = {"input": used.input + used.cache_write, "cached": used.cached}
        say(TOTALS(id=run.id, model=run.model, rounds=run.rounds, output=used.output, **counts))
