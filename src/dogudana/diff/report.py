"""A diff for a terminal, a pull request or a program. What a server wrote stays text."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from dogudana.core import Json, JsonObject, Language, compact
from dogudana.diff.changes import Change, Kind
from dogudana.diff.servers import Diff
from dogudana.text import Phrase, visible

TITLE = Phrase("Tool changes", "ツールの変更")
WHOLE_SERVER = Phrase("(the server)", "(サーバー)")
NO_CHANGES = Phrase("No changes.", "変更はありません。")
TOTALS = Phrase(
    "Changes: {counts}. Tokens of the tools {form}: {old:,} → {new:,} ({difference:+,}).",
    "変更: {counts}。{form}ツールのトークン: {old:,} → {new:,} ({difference:+,})。",
)
AS_WRITTEN = Phrase("as their servers wrote them", "サーバーが書いたままの")
AS_SERVED = Phrase("as the shelf serves them", "シェルフが配信する形での")


def as_json(diff: Diff, language: Language) -> JsonObject:
    changes = [
        {
            "tool": change.tool or None,
            "kind": change.kind.value,
            "pointer": change.pointer,
            "message": change.message.say(language),
            "server": change.server or None,
            "old": change.old,
            "new": change.new,
        }
        for change in diff.changes
    ]
    return {"changes": changes, "tokens": dict(zip(("old", "new"), diff.tokens, strict=True))}


def as_text(diff: Diff, language: Language) -> str:
    return "\n\n".join([*_blocks(diff, language, "    {sign} {line}"), summary(diff, language)])


def as_markdown(diff: Diff, language: Language) -> str:
    """Everything that a server wrote is in one code block, whose fence it can't close."""
    parts = [f"## {TITLE.say(language)}", summary(diff, language)]
    if body := "\n\n".join(_blocks(diff, language, "{sign}     {line}", margin=" ")):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
        parts.append(f"{fence}diff\n{body}\n{fence}")
    return "\n\n".join(parts)


def summary(diff: Diff, language: Language) -> str:
    if not diff.changes:
        return NO_CHANGES.say(language)
    counted, (old, new) = Counter(change.kind for change in diff.changes), diff.tokens
    counts = ", ".join(f"{counted[kind]:,} {kind}" for kind in Kind if counted[kind])
    form = AS_SERVED if diff.is_as_served else AS_WRITTEN
    return TOTALS.say(language, counts=counts, form=form, old=old, new=new, difference=new - old)


def _blocks(diff: Diff, language: Language, quote: str, margin: str = "") -> Iterator[str]:
    """One for each tool. `quote` is the form of a line of old or new text."""
    for (server, tool), changes in groupby(diff.changes, lambda one: (one.server, one.tool)):
        heading = ": ".join(filter(None, (server, tool or WHOLE_SERVER.say(language))))
        lines = [margin + _one_line(heading)]
        for change in changes:
            lines.append(f"{margin}  {change.kind:<10}  {_one_line(_said(change, language))}")
            for sign, value in (("-", change.old), ("+", change.new)):
                lines += (quote.format(sign=sign, line=line).rstrip() for line in _lines(value))
        yield "\n".join(lines)


def _said(change: Change, language: Language) -> str:
    return ": ".join(filter(None, (change.pointer, change.message.say(language))))


def _lines(value: Json) -> list[str]:
    if value is None:
        return []
    if isinstance(value, dict) and value:
        value = "\n".join(
            f"{key}: {inner if isinstance(inner, str) else compact(inner)}"
            for key, inner in value.items()
        )
    return visible(value if isinstance(value, str) and value else compact(value)).split("\n")


def _one_line(text: str) -> str:
    return visible(text).replace("\n", " ")
