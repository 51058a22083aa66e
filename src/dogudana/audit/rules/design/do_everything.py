import re
from collections.abc import Iterator

from dogudana.audit.inventory import splits
from dogudana.audit.rule import Example, Hit, listing, rule, sample
from dogudana.audit.rules.design import GETS_ORDER
from dogudana.audit.rules.safety import FINAL, REMADE, rehearses
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Risk, Severity
from dogudana.core.pointers import below
from dogudana.text import Phrase

MANAGES_ORDER = Phrase("Manage an order.", "注文を管理します。")
MIXES_RISKS = Phrase(
    "`{name}` selects among jobs of different risk ({jobs}), so none can be allowed alone.",
    "`{name}` でリスクの異なる仕事 ({jobs}) を切り替えるため、一つだけを許可できません。",
)
ANY_JOB = Phrase(
    "`{name}` is free text that selects what the tool does.",
    "自由記述の `{name}` でツールの動作を切り替えています。",
)
LISTS_JOBS = Phrase(
    "Its description lists jobs of different risk ({jobs}), so none can be allowed alone.",
    "リスクの異なる仕事 ({jobs}) を一つで引き受けているため、一つだけを許可できません。",
)
SPLIT_INTO = Phrase("Split it into {tools}.", "{tools} に分割してください。")
_CALCULATES = re.compile(
    r"^(?:\w+ ){0,2}(?:calculat|arithmetic)|計算(?:します|する|ツール)?$", re.I
)
"""Its `add` stores nothing."""


@rule(
    Severity.WARNING,
    Failure.WRONG_TOOL,
    says=Phrase(
        "`{name}` selects among several jobs ({jobs}).",
        "`{name}` で複数の仕事 ({jobs}) を切り替えています。",
    ),
    why=Phrase(
        "One tool does several jobs, chosen by an argument. The model must guess which other "
        "arguments each job needs, and a role or an approval can only cover all of them.",
        "一つのツールが、引数で選ぶ複数の仕事を持っています。モデルは仕事ごとに必要な引数を"
        "推測するしかなく、ロールや承認もまとめてしか掛けられません。",
    ),
    cure=Phrase(
        "Make one tool for each job. In a shelf file, `from` and `fixed` cut them out.",
        "仕事ごとにツールを分けてください。シェルフファイルでは `from` と `fixed` で切り出せます。",
    ),
    bad=Example(sample("manage_order", MANAGES_ORDER, action={"enum": ["get", "refund"]})),
    good=Example(sample("get_order", GETS_ORDER)),
)
def do_everything(tool: Subject) -> Iterator[Hit]:
    if not (choice := tool.choice):
        if parts := splits(tool):
            jobs, tools = listing(job.value for job in parts), listing(job.name for job in parts)
            yield Hit("/description", says=LISTS_JOBS, cure=SPLIT_INTO, jobs=jobs, tools=tools)
        return
    pointer = below("/inputSchema/properties", choice.parameter)
    if parts := splits(tool):
        mixed = len({part.risk for part in parts}) > 1
        # To add a label and to remove one are one right.
        has_poles = any(part.risk is Risk.READ or part.value in FINAL for part in parts)
        mixed = mixed and not (tool.definition.annotations.get("readOnlyHint") or rehearses(tool))
        mixed = mixed and not _CALCULATES.search(tool.opening)
        is_grave = mixed and (has_poles or (tool.verb in ("", "manage") and len(parts) > 2))
        is_grave = is_grave and REMADE.isdisjoint(tool.pieces[-1:])
        # A tool with a verb of its own may only store the choice, as a saved request's method.
        is_grave = is_grave and tool.verb not in ("get", "create", "update")
        yield Hit(
            pointer,
            says=MIXES_RISKS if mixed else None,
            severity=None if is_grave else Severity.INFO,
            cure=SPLIT_INTO,
            name=choice.parameter,
            jobs=listing(part.value for part in parts),
            tools=listing(part.name for part in parts),
        )
    elif tool.verb in ("", "manage") and not tool.reads:
        # Otherwise it may be one job's setting, such as on or off.
        is_umbrella = "manage" in tool.pieces or any("object" in one.types for one in tool.outer)
        is_needed = any(one.required and one.name == choice.parameter for one in tool.outer)
        severity = None if is_umbrella and is_needed else Severity.INFO
        yield Hit(pointer, says=ANY_JOB, severity=severity, name=choice.parameter)
