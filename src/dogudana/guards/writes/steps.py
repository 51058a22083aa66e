"""The writes that a task-level tool makes: each once under its key, and told of on failure."""

from dataclasses import replace
from itertools import count

from dogudana.core import Call, Code, Proceed, Result
from dogudana.text import Phrase

RESUME_IT = Phrase(
    " The same call goes on from where this one stopped, and repeats nothing that was done.",
    "同じ呼び出しを繰り返すと、完了した処理は繰り返さず、止まったところから続けます。",
)
DO_NOT_REPEAT = Phrase(
    "Part of it was done, as `partial_results` says, and a repeat would do that again. Tell the "
    "user.",
    "`partial_results` のとおり一部は実行済みで、繰り返すと二重になります。"
    "ユーザーに伝えてください。",
)


async def as_step(call: Call, proceed: Proceed) -> Result:
    """A nested write's key is its parent's and its number among that tool's writes.

    Its arguments are no part of the key: they may differ after a crash, as a time or a free slot
    does, and the write must then be refused rather than made again.
    """
    parent = call.parent
    assert parent is not None
    trace, key = call.trace, call.tool.key
    step = next((key, number) for number in count() if (key, number) not in parent.trace.steps)
    parent.trace.steps.add(step)
    if parent.once_keys and not call.dry_run:
        call = replace(call, idempotency_key=f"{parent.once_keys[0]}/{step[1]}")
    result = None
    try:
        result = await proceed(call)
    finally:
        is_in_doubt = result and result.error and result.error.code == Code.OUTCOME_UNKNOWN
        if trace.may_have_written or trace.replayed or is_in_doubt:
            parent.trace.written.append((call.tool.name, bool(result and result.ok)))
            for ancestor in call.ancestors:
                ancestor.trace.has_nested_write = True
        else:
            parent.trace.steps.remove(step)
    return result


def with_steps(result: Result, call: Call) -> Result:
    """A failure part-way says what was done."""
    if not (problem := result.error):
        return result
    if call.trace.written and problem.partial_results is None:
        outcomes = {"done": True, "in_doubt": False}
        partial = {
            outcome: names
            for outcome, wanted in outcomes.items()
            if (names := [name for name, is_done in call.trace.written if is_done is wanted])
        }
        problem = replace(problem, partial_results=partial)
    if call.once_keys and call.tool.policy.uses:
        problem = replace(problem, hint=(problem.hint + RESUME_IT.say(call.language)).strip())
    elif not call.once_keys:
        problem = replace(problem, hint=DO_NOT_REPEAT.say(call.language), retryable=False)
    return replace(result, error=problem)
