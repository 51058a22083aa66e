"""Servers' instructions, as a role is told them."""

import re

from dogudana.core import Language
from dogudana.results.read_more import INSTRUCTIONS
from dogudana.shelf.catalog import Catalog
from dogudana.shelf.mentions import renamed
from dogudana.text import Phrase, shorten

RENAMED = Phrase(
    "Here, each of this server's tools is named {pattern}.",
    "ここでは、このサーバーの各ツールの名前は {pattern} です。",
)
CUT = Phrase(
    "These servers' instructions did not fit here: {servers}. Before you first use one's tools, "
    'call read_more with the cursor "{cursor}:SERVER".',
    "次のサーバーの指示はここに収まりませんでした: {servers}。そのツールを初めて使う前に、"
    'cursor に "{cursor}:サーバー名" を渡して read_more を呼んでください。',
)
STARTING = Phrase(
    "A server is still starting. When more tools appear, call read_more with the cursor "
    '"{cursor}" for its instructions.',
    '起動中のサーバーがあります。ツールが増えたら、cursor に "{cursor}" を渡して read_more を'
    "呼び、その指示を読んでください。",
)

_SHORTEST_START = 100


def sections(catalog: Catalog, role: str | None, language: Language) -> dict[str, str]:
    """Each source's, under its name if there are several, less what the role may not know of."""
    everything, seen = catalog.tools(), set(catalog.tools(role))
    by_server = {}
    for server, source in catalog.review.snapshots.items():
        own = [tool for tool in everything if tool.server == server]
        allowed = {tool.offer.definition.name for tool in own if tool in seen}
        if not source.instructions or (own and not allowed):
            continue
        denied = {tool.offer.definition.name for tool in own} - allowed
        lines = [
            renamed(line, catalog.new_names(server))
            for line in source.instructions.split("\n")
            if denied.isdisjoint(word.strip(".") for word in re.findall(r"[\w.-]+", line, re.ASCII))
        ]
        settings = catalog.settings.servers.get(server)
        if settings and (settings.prefix or settings.suffix):
            pattern = f"{settings.prefix}NAME{settings.suffix}"
            lines.insert(0, RENAMED.say(language, pattern=pattern))
        if len(catalog.sources) > 1:
            lines.insert(0, f"# {server}")
        by_server[server] = "\n".join(lines)
    return by_server


def instructions(catalog: Catalog, role: str | None, language: Language, limit: int | None) -> str:
    """In `limit` characters. What is missing is named first, with the way to read it."""
    texts = sections(catalog, role, language)
    is_partial = catalog.lifecycle.starting.keys() - catalog.review.snapshots.keys()
    remarks = [STARTING.say(language, cursor=INSTRUCTIONS)] if is_partial else []
    joined = "\n\n".join([*remarks, *texts.values()])
    if limit is None or len(joined) <= limit:
        return joined

    def pointer(servers: list[str]) -> str:
        return CUT.say(language, servers=", ".join(servers), cursor=INSTRUCTIONS)

    room = limit - len("\n\n".join([*remarks, pointer(list(texts))]))
    cut = []
    for server in sorted(texts, key=lambda server: len(texts[server])):
        if len(texts[server]) + 2 <= room:
            room -= len(texts[server]) + 2
        else:
            cut.append(server)
    share = room // len(cut) - 2
    for server in cut:
        texts[server] = shorten(texts[server], share) if share >= _SHORTEST_START else ""
    return "\n\n".join(filter(None, [*remarks, pointer(cut), *texts.values()]))
