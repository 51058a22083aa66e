"""One tool, one job, and a job is a task rather than an endpoint."""

import re
from collections import defaultdict
from collections.abc import Iterator

from dogudana.audit.example import Example, sample
from dogudana.audit.rule import Hit, listing, rule, shelf_rule
from dogudana.audit.splits import splits
from dogudana.audit.subject import Scope, Subject
from dogudana.core import Failure, Risk, Severity
from dogudana.core.pointers import below
from dogudana.inference.patterns import Clued
from dogudana.inference.verbs import (
    RISK_OF_VERB,
    RUNNING,
    VERB_OF_STEM,
    cjk_verbs,
    name_verbs,
    opening,
    said_verbs,
    side_effects,
)
from dogudana.text import Phrase
from dogudana.text.words import vocabulary

MANAGES_ORDER = Phrase("Manage an order.", "注文を管理します。")
GETS_ORDER = Phrase(
    "Get one order with its items and status.", "注文を 1 件、明細と状態つきで返します。"
)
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
_JOBS = vocabulary("""
    get look list search read view create add update edit write delete remove cancel refund send pay
""")
SPLIT_INTO = Phrase("Split it into {tools}.", "{tools} に分割してください。")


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
        if jobs := _jobs_listed(tool):
            yield Hit("/description", says=LISTS_JOBS, jobs=listing(jobs))
        return
    pointer = below("/inputSchema/properties", choice.parameter)
    if parts := splits(tool):
        mixed = len({part.risk for part in parts}) > 1
        only_reads = all(part.risk is Risk.READ for part in parts)
        is_grave = mixed or (tool.verb in ("", "manage") and not only_reads)
        # No role is given one edit of an open document and denied another.
        positions = (one for one in tool.parameters if one.last == "index" and one.is_number)
        is_grave = is_grave and not any(one.required for one in positions)
        yield Hit(
            pointer,
            says=MIXES_RISKS if mixed else None,
            severity=None if is_grave else Severity.INFO,
            cure=SPLIT_INTO,
            name=choice.parameter,
            jobs=listing(choice.values),
            tools=listing(part.name for part in parts),
        )
    elif tool.verb in ("", "manage") and not tool.reads:
        yield Hit(pointer, says=ANY_JOB, name=choice.parameter)


def _jobs_listed(tool: Subject) -> list[str]:
    """The jobs that a tool with no verb of its own opens its description with."""
    if tool.code or set(name_verbs(tool.name)) - {"manage"}:
        return []
    said = [*map(VERB_OF_STEM.get, tool.opening_terms), *cjk_verbs(opening(tool.description))]
    jobs = [verb for verb in dict.fromkeys(said) if verb in _JOBS]
    return jobs if len(jobs) > 2 and len({RISK_OF_VERB[job] for job in jobs}) > 1 else []


@rule(
    Severity.WARNING,
    Failure.HARM,
    says=Phrase(
        "It is presented as a read (`{read}`), yet it makes a change (`{write}`).",
        "読み取り (`{read}`) に見えますが、変更 (`{write}`) を行います。",
    ),
    why=Phrase(
        "A tool both reads and writes. Models call what looks like a read freely, and people "
        "approve it without a thought.",
        "一つのツールが読み取りと書き込みを兼ねています。読み取りに見えるものをモデルは気軽に"
        "呼び、人もよく見ずに承認します。",
    ),
    cure=Phrase(
        "Move the change into a tool of its own, or name the tool after the change.",
        "変更を別のツールに分けるか、変更の内容が分かる名前にしてください。",
    ),
    bad=Example(
        sample(
            "get_messages",
            Phrase("Get new messages and delete them.", "新着メッセージを取得し、削除します。"),
        )
    ),
    good=Example(
        sample("get_messages", Phrase("Get new messages.", "新着メッセージを取得します。"))
    ),
)
def read_that_writes(tool: Subject) -> Iterator[Hit]:
    if tool.reads or tool.choice or tool.code:
        return
    verbs = [*name_verbs(tool.name), *said_verbs(tool.description), *side_effects(tool.description)]
    if "replace" in verbs:
        return
    reads = [
        verb
        for verb in verbs
        if verb in ("get", "list", "search", "read", "fetch", "view", "find", "check")
    ]
    writes = [verb for verb in verbs if RISK_OF_VERB[verb] is not Risk.READ and verb not in RUNNING]
    if reads and writes and (verbs[0] in reads or verbs[0] == "manage"):
        yield Hit("/description", read=reads[0], write=writes[0])


_ENDPOINT = Clued(r"\b(?:GET|POST|PUT|PATCH|DELETE) /|\b(?:request|call)s? to the /", clues=" /")
_REQUEST_PARTS = vocabulary("path query body")
_CRUD = vocabulary("get list create update delete")
_ROUTES = [("get", "GET"), ("create", "POST"), ("update", "PUT"), ("delete", "DELETE")]
SAME_KEY = Phrase(
    "{tools} each return one part of what is known about the same `{key}`.",
    "{tools} は、同じ `{key}` についての情報を一部ずつ返します。",
)


@shelf_rule(
    Severity.WARNING,
    Failure.WRONG_TOOL,
    says=Phrase(
        "{count} tools mirror an API endpoint by endpoint, such as {tools}.",
        "{count} 個のツールが API のエンドポイントをそのまま写しています ({tools} など)。",
    ),
    why=Phrase(
        "The tools are an API's endpoints rather than tasks. The model must chain several calls "
        "for one task, and reads every result on the way.",
        "ツールがタスクではなく API のエンドポイントの単位になっています。モデルは一つのタスクに"
        "何度も呼び出しを重ね、途中の結果をすべて読むことになります。",
    ),
    cure=Phrase(
        "Offer tools for whole tasks, such as `get_customer_context`, and hide the rest. Merge "
        "only steps of the same risk.",
        "`get_customer_context` のようにタスク単位のツールを用意し、残りは隠してください。"
        "まとめるのはリスクが同じ手順だけにします。",
    ),
    bad=Example(*(sample(f"{verb}_order", f"{method} /orders") for verb, method in _ROUTES)),
    good=Example(sample("get_order", GETS_ORDER)),
)
def endpoint_wrappers(scope: Scope) -> Iterator[Hit]:
    for tools in scope.servers:
        families: dict[frozenset[str], list[Subject]] = defaultdict(list)
        by_key: dict[str, list[str]] = defaultdict(list)
        for tool in tools:
            if tool.verb in _CRUD:
                families[frozenset(tool.pieces) - _CRUD].append(tool)
            needed = [one for one in tool.parameters if one.required]
            if tool.reads and len(needed) == 1 and needed[0].last == "id" != needed[0].name:
                by_key[needed[0].name].append(tool.name)
        whole = [family for family in families.values() if len(family) >= 4]
        names = [tool.name for tool in tools if _is_endpoint(tool)]
        if len(names) < 4 and len(whole) >= 3:
            names = [tool.name for family in whole for tool in family]
        if len(names) >= 4:
            yield Hit(related=names, count=len(names), tools=listing(names[:3]))
            continue
        for key, names in by_key.items():
            if len(names) >= 3:
                yield Hit(
                    related=names,
                    severity=Severity.INFO,
                    says=SAME_KEY,
                    key=key,
                    tools=listing(names),
                )


def _is_endpoint(tool: Subject) -> bool:
    outer = [one for one in tool.parameters if one.label == one.name]
    in_parts = all(one.name in _REQUEST_PARTS and "object" in one.types for one in outer)
    return bool((outer and in_parts) or _ENDPOINT.search(tool.description))


_REFERENCE = vocabulary("""
    schema documentation doc guide guideline help manual glossary reference template prompt policy
    instruction supported enum constant cheatsheet readme faq
""")
_GUIDANCE = vocabulary("instruction reference help manual")
"""Written for the model, to which many clients never show a resource."""
_SAYS_FIXED = re.compile(
    r"\b(?:static|fixed|constant)\b|固定|静的|コード一覧"
    r"|コード表|用語集",
    re.I,
)
_NEVER_CHANGES = re.compile(
    r"(?:never|does not|doesn't) changes?[.;]|always the same|hard-?coded"
    r"|変わりません|不変|常に同じ",
    re.I,
)
_SCHEMA = Phrase("Return the tables and their columns.", "テーブルとその列を返します。")


@rule(
    Severity.WARNING,
    Failure.WRONG_TOOL,
    says=Phrase(
        "It takes no arguments and returns reference material.",
        "引数を取らず、参照用の資料を返すだけのツールです。",
    ),
    why=Phrase(
        "Fixed reference data is posing as a tool. It competes with real tools for the model's "
        "choice, and costs a round to read.",
        "固定の参照データがツールになっています。本来のツールと選択を競い、"
        "読むだけで一往復かかります。",
    ),
    cure=Phrase(
        "Serve it as an MCP resource (a template as a prompt), or put a short list in an `enum`.",
        "MCP のリソース (テンプレートならプロンプト) にするか、短い一覧なら `enum` "
        "に入れてください。",
    ),
    bad=Example(sample("get_schema", _SCHEMA)),
    good=Example(sample("get_schema", _SCHEMA, database=Phrase("Its name", "データベース名"))),
)
def static_data(tool: Subject) -> Iterator[Hit]:
    if not tool.reads or tool.parameters:
        return
    if _SAYS_FIXED.search(opening(tool.description)) or _NEVER_CHANGES.search(tool.description):
        yield Hit("/name")
    elif not _REFERENCE.isdisjoint(tool.pieces) or "codes" in tool.name.lower():
        # What is supported may change, and a model needs to be able to ask.
        # In `get_template_stats` the word only qualifies something else.
        qualifies = _REFERENCE.isdisjoint(tool.pieces[-1:]) and "codes" not in tool.name.lower()
        may_change = tool.verb == "list" or "supported" in tool.pieces or qualifies
        is_slight = may_change or tool.pieces[-1] in _GUIDANCE
        yield Hit("/name", severity=Severity.INFO if is_slight else None)
    elif re.search(r"\bsupported\b|種別一覧", opening(tool.description), re.I):
        yield Hit("/name", severity=Severity.INFO)
