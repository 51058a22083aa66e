"""Other people's text, made fit to show to a person."""

import getpass
import unicodedata
from datetime import UTC, datetime
from functools import cache

_HIDDEN_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Co", "Zl", "Zp"})
# Letters and marks by category, yet drawn as nothing: fillers and variation selectors.
_BLANKS = frozenset(
    map(chr, (0x34F, 0x115F, 0x1160, 0x3164, 0xFFA0, *range(0xFE00, 0xFE0E)))
) | frozenset(map(chr, range(0xE0100, 0xE01F0)))


def visible(text: str) -> str:
    """Spell out control and invisible characters, so that none steers a terminal or hides."""
    if text.isprintable() and (text.isascii() or _BLANKS.isdisjoint(text)):
        return text
    return "".join(f"<U+{ord(c):04X}>" if _is_hidden(c) else c for c in text.replace("\r\n", "\n"))


def _is_hidden(character: str) -> bool:
    return character not in "\n\t" and (
        unicodedata.category(character) in _HIDDEN_CATEGORIES or character in _BLANKS
    )


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def moment(seconds: float) -> str:
    """Seconds since the epoch, in ISO 8601 and UTC."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@cache
def os_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "unknown"
