"""Other people's text, made fit to show to a person."""

import getpass
import re
import unicodedata
from datetime import UTC, datetime
from functools import cache

_HIDDEN_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Co", "Zl", "Zp"})
# Letters and marks by category, yet drawn as nothing: fillers and variation selectors.
_BLANKS = frozenset(
    map(chr, (0x34F, 0x115F, 0x1160, 0x3164, 0xFFA0, *range(0xFE00, 0xFE0E)))
) | frozenset(map(chr, range(0xE0100, 0xE01F0)))
_EMOJI = "\u2190-\u21ff\u2600-\u27bf\u2b00-\u2bff\U0001f300-\U0001faff"
_KANJI = "\u3400-\u9fff\U00020000-\U000323af"
# A joiner between two emoji, and the one selector that picks a kanji's variant.
_PART_OF_A_GLYPH = (
    f"(?:(?<=[{_EMOJI}])|(?<=[{_EMOJI}]\ufe0f))\u200d(?=[{_EMOJI}])"
    f"|(?<=[{_KANJI}])[\ufe00-\ufe02\U000e0100-\U000e011f]"
)


def visible(text: str) -> str:
    """Spell out control and invisible characters, so that none steers a terminal or hides."""
    if text.isprintable() and (text.isascii() or _BLANKS.isdisjoint(text)):
        return text
    text = text.replace("\r\n", "\n")
    drawn = {match.start() for match in re.finditer(_PART_OF_A_GLYPH, text)}
    return "".join(
        f"<U+{ord(c):04X}>" if _is_hidden(c) and at not in drawn else c for at, c in enumerate(text)
    )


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
