import re
from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.rules.safety import saved_file
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Risk, Severity
from dogudana.inference.verbs import (
    RISK_OF_VERB,
    RUNNING,
    name_verbs,
    said_verbs,
)
from dogudana.text import Phrase

SAVES = Phrase(
    "It is presented as a read (`{read}`), yet it saves a file at `{name}`.",
    "読み取り (`{read}`) に見えますが、`{name}` にファイルを保存します。",
)
_READS = ("get", "list", "search", "read", "fetch", "view", "find", "check")
_SAYS_SAVES = re.compile("save|download|writ|保存|ダウンロード|書き", re.I)
_ASIDE = re.compile(
    r"[.;:] (?:(?:it|this|this tool) )?(?:also|as a side[- ]effect,?(?: it)?) (\w+s [^.]+)"
    r"|。\s*(?:同時に|あわせて|併せて|副作用として)、?([^。]+ます)",
    re.I,
)


@rule(
    Severity.WARNING,
    Failure.HARM,
    says=Phrase(
        "It is presented as a read (`{read}`), yet it makes a change (`{write}`).",
        "読み取り (`{read}`) に見えますが、変更 (`{write}`) を行います。",
    ),
    why=Phrase(
        "A tool both reads and writes. Models call what looks like a read freely, and people "
        "approve it without a thought. It is only `info` when `readOnlyHint` is set.",
        "一つのツールが読み取りと書き込みを兼ねています。読み取りに見えるものをモデルは気軽に"
        "呼び、人もよく見ずに承認します。`readOnlyHint` がある場合は `info` です。",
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
    is_unhinted = "readOnlyHint" not in tool.definition.annotations
    if (
        tool.verb in _READS
        and tool.verb in tool.split
        and is_unhinted
        and (saved := saved_file(tool))
    ):
        severity = Severity.INFO if _SAYS_SAVES.search(tool.opening) else None
        yield Hit(saved.pointer, says=SAVES, severity=severity, read=tool.verb, name=saved.name)
        return
    if tool.reads or tool.choice or tool.code:
        return
    named, said = name_verbs(tool.name), said_verbs(tool.description)
    # Where both open with one verb, as in `check_tasks_complete`, that is how it is presented.
    told = (*said, *named) if tool.split[:1] == [*said[:1]] else (*named, *said)
    verbs = [*told, *_side_effects(tool.description)]
    if "replace" in verbs:
        return
    reads = [verb for verb in verbs if verb in _READS]
    writes = [verb for verb in verbs if RISK_OF_VERB[verb] is not Risk.READ and verb not in RUNNING]
    if reads and writes and (verbs[0] in reads or verbs[0] == "manage"):
        is_download = writes == ["save"] and "download" in said
        # An author who set the hint has told the client, and a false one is `false-annotation`.
        is_told = not is_unhinted or "or" in tool.split  # As `get_or_create` tells it.
        severity = Severity.INFO if is_download or is_told else None
        yield Hit("/description", severity=severity, read=reads[0], write=writes[0])


def _side_effects(description: str) -> list[str]:
    """The changes that later sentences own up to, as in "Also marks them as read"."""
    clauses = (found[1] or found[2] for found in _ASIDE.finditer(description[:1000]))
    verbs = (verb for clause in clauses for verb in said_verbs(clause))
    return [verb for verb in verbs if RISK_OF_VERB[verb] is not Risk.READ and verb not in RUNNING]
