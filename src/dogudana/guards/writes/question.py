"""A request for approval, as text for a person.

Other people's text is shown as it is written. Each of its lines is either quoted after a name or
set behind a bar, so that none can pass for ours.
"""

import re
from collections.abc import Iterator

from dogudana.core import Approval, Json, Language, dump_json
from dogudana.text import Phrase, moment, visible

ASKS = Phrase("{caller} asks to run {tool}.", "{caller} が {tool} を実行しようとしています。")
ASKS_WITH = Phrase(
    "{caller} asks to run {tool} with:", "{caller} が次の引数で {tool} を実行しようとしています:"
)
IN_ROLE = Phrase("{caller} (role {role})", "{caller} (ロール {role})")
PREVIEW = Phrase("Preview:", "プレビュー:")
DESCRIPTION = Phrase("The tool's description:", "ツールの説明:")
ALREADY_RAN = Phrase(
    "This very call already ran at {at}. Approving it runs it again.",
    "まったく同じ呼び出しが {at} に実行済みです。承認するともう一度実行されます。",
)
IN_DOUBT = Phrase(
    "This very call was started at {at}, and may have taken effect. Check before approving it.",
    "まったく同じ呼び出しが {at} に開始されており、反映済みの可能性があります。"
    "承認する前に確認してください。",
)


def question(approval: Approval, language: Language) -> str:
    """All that a person needs in order to decide. Warnings come before what may be long."""
    lines = []
    if approval.already_ran_at:
        lines.append(ALREADY_RAN.say(language, at=moment(approval.already_ran_at)))
    if approval.in_doubt_at:
        lines.append(IN_DOUBT.say(language, at=moment(approval.in_doubt_at)))
    asks = ASKS_WITH if approval.arguments else ASKS
    lines.append(asks.say(language, caller=asker(approval, language), tool=one_line(approval.tool)))
    lines += _members(approval.arguments)
    for heading, text in ((PREVIEW, approval.preview), (DESCRIPTION, approval.description)):
        if text:
            lines += [heading.say(language), *_barred(text)]
    return visible("\n".join(lines))


def asker(approval: Approval, language: Language) -> str:
    caller, role = approval.caller, approval.role
    return one_line(IN_ROLE.say(language, caller=caller, role=role) if role else caller)


def one_line(text: str) -> str:
    return text.replace("\n", "<U+000A>")


def _members(value: dict[str, Json] | list[Json]) -> Iterator[str]:
    """An indented outline, as in YAML."""
    if isinstance(value, dict):
        labelled = [(f"{_name(key)}:", inner) for key, inner in value.items()]
    else:
        labelled = [("-", inner) for inner in value]
    for label, inner in labelled:
        yield from (f"  {line}" for line in _member(label, inner))


def _member(label: str, value: Json) -> list[str]:
    if value and isinstance(value, dict | list):
        return [label, *_members(value)]
    if not isinstance(value, str):
        return [f"{label} {dump_json(value)}"]
    # Quoted, the text "2" is not the number 2. A quote of its own would seem to end it.
    return [label, *_barred(value)] if "\n" in value or '"' in value else [f'{label} "{value}"']


def _name(key: str) -> str:
    return key if re.fullmatch(r"[\w$@.-]+", key) else dump_json(key, ensure_ascii=False)


def _barred(text: str) -> list[str]:
    return [f"  | {line}" for line in text.split("\n")]
