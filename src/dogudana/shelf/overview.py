"""What a searched shelf holds, in a few lines, so that a model knows what to search for."""

from collections import Counter
from collections.abc import Sequence

from dogudana.core import Language, Tool
from dogudana.text import Phrase, shorten
from dogudana.text.words import STOP_WORDS, split_name

HEADING = Phrase(
    "Servers, with how many tools each has and words from their names:",
    "サーバーと、そのツールの数、ツール名にある語:",
)
MORE = Phrase("and {count} more", "ほか {count} 個")

_MOST_CHARACTERS = 1500
"""Some clients cut a description at 2,048."""
_WORDS_A_SERVER = (12, 8, 5, 3, 1, 0)


def overview(tools: Sequence[Tool], language: Language) -> str:
    """The more servers there are, the less is said of each."""
    by_server: dict[str, list[Tool]] = {}
    for tool in tools:
        by_server.setdefault(tool.server, []).append(tool)
    words = {server: _common_words(server, own) for server, own in by_server.items()}
    for most in _WORDS_A_SERVER:
        lines = [
            f"{shorten(server, 40)} ({len(own)}): {' '.join(words[server][:most])}".rstrip(": ")
            for server, own in by_server.items()
        ]
        if sum(len(line) + 1 for line in lines) <= _MOST_CHARACTERS:
            break
    while sum(len(line) + 1 for line in lines) > _MOST_CHARACTERS:
        lines.pop()
    if left := len(by_server) - len(lines):
        lines.append(MORE.say(language, count=left))
    return "\n".join([HEADING.say(language), *lines]) if lines else ""


def _common_words(server: str, tools: Sequence[Tool]) -> list[str]:
    """Without those that any server's names have, which tell nothing of this one."""
    counts = Counter(word for tool in tools for word in split_name(tool.name))
    dull = {*STOP_WORDS, *split_name(server), "get", "list", "tool", "mcp"}
    return [shorten(word, 20) for word, _ in counts.most_common() if word not in dull]
