"""The text of the shelf file that `init` writes. What the user wrote stays as it is."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence

import tomlkit

from dogudana.config.init_api import ApiPlan
from dogudana.core import JsonObject, Language, Tool
from dogudana.inference.paths import paths_at_any_depth
from dogudana.text import Phrase, visible

HEADING = Phrase(
    "${{NAME}} is read from the environment. `dogudana audit` lists every tool with its risk.",
    "${{NAME}} は環境変数から読み込みます。全ツールとリスクは `dogudana audit` で確認できます。",
)
WITHIN = Phrase(
    'within = "./folder"  # Keeps the paths in every call inside one folder.',
    'within = "./folder"  # すべての呼び出しのパスを一つのフォルダー内に限ります。',
)
ASKS = Phrase("Need a person's yes: {tools}", "人の承認が必要: {tools}")
ASSUMED = Phrase(
    "Need a yes until their risk is declared: {tools}", "リスクを指定するまで承認が必要: {tools}"
)
RISKS = Phrase(
    "To declare a tool's risk, which outranks what its server says:\n[tools.NAME]\n"
    'risk = "write"  # It can be put back. "read" changes nothing; "destructive" needs a yes.',
    "ツールのリスクを指定するには (サーバーの申告より優先されます):\n[tools.NAME]\n"
    'risk = "write"  # 元に戻せます。"read" は何も変えず、"destructive" は承認が必要です。',
)
READER = Phrase(
    "`dogudana serve --role reader` serves only the tools that read.",
    "`dogudana serve --role reader` は読み取りのツールだけを配信します。",
)

_ORIGIN = "init --update reads: "
_WIDTH = 98


def file_text(
    old: str,
    *,
    keys: JsonObject,
    origins: Sequence[str],
    tightened: Mapping[str, JsonObject],
    tables: Mapping[str, JsonObject],
    notes: Mapping[str, Iterable[str]],
    overlays: Mapping[str, JsonObject],
    language: Language,
) -> str:
    """`tables` and `notes` are by new server, `overlays` by tool. `old` may be empty."""
    document = tomlkit.parse(old)
    for name, added in tightened.items():
        document["servers"][name].update(added)
    head = [_ORIGIN + origin for origin in origins if origin not in origins_in(old)]
    head += [] if old else [HEADING.say(language)]
    blocks = [_comment(head) + (tomlkit.dumps(document) if old else _keys(keys))]
    for name, table in tables.items():
        blocks.append(f"[servers.{_key(name)}]\n{_keys(table)}{_comment(notes[name])}")
    blocks += (f"[tools.{_key(key)}]\n{_keys(table)}" for key, table in overlays.items())
    if not old:
        blocks.append(_comment(RISKS.say(language).splitlines()))
        blocks.append(_comment([READER.say(language)]) + '[roles.reader]\nmax_risk = "read"\n')
    return "\n".join(block if block.endswith("\n") else block + "\n" for block in blocks)


def origins_in(text: str) -> list[str]:
    """The configs that a shelf file says it was written from."""
    return re.findall(rf"^# {_ORIGIN}(.*?)\r?$", text, re.MULTILINE)


def notes(tools: Mapping[str, Tool], plan: ApiPlan | None, language: Language) -> Iterator[str]:
    """Comments only: a risk in the file would outrank what the server says later."""
    if plan:
        yield from (*plan.settings, *plan.groups)
        if plan.is_large:
            return
    elif any(paths_at_any_depth(tool.definition) for tool in tools.values()):
        yield WITHIN.say(language)
    gated = {
        n: t.policy.risk_basis == "assumed" for n, t in tools.items() if t.policy.needs_approval
    }
    for phrase, is_assumed in ((ASKS, False), (ASSUMED, True)):
        if names := [name for name in gated if gated[name] is is_assumed]:
            said = phrase.say(language, tools=", ".join(names))
            yield from textwrap.wrap(said, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def _comment(lines: Iterable[str]) -> str:
    """A line break in a server's words would end the comment."""
    return "".join("# " + visible(line).replace("\n", " ") + "\n" for line in lines)


def _keys(values: JsonObject) -> str:
    table = tomlkit.table()
    for key, value in values.items():
        if isinstance(value, dict):
            table[key] = tomlkit.inline_table()
            table[key].update(value)
        else:
            table[key] = int(value) if isinstance(value, float) and value.is_integer() else value
    return table.as_string()


def _key(name: str) -> str:
    return tomlkit.key(name).as_string()
