"""When two texts are one value, and when an answer mentions a thing. Signs and symbols count."""

import re
import unicodedata

_KANJI = "\u3400-\u9fff々"
_HIRAGANA = "ぁ-ゖ"
_KATAKANA = "ァ-ヺー"
_JAPANESE = f"[{_KANJI}{_HIRAGANA}{_KATAKANA}、。]"
_NUMERALS = "〇一二三四五六七八九十百千万億兆"
_LETTER = r"[^\W\d_\u0e00-\u0e7f\u3000-\ud7af]"
"""Of the scripts in which a word ends at a space."""

_WIDE_OR_NARROW = re.compile("[\u3000\uff01-\uffee]+")
_JAPANESE_SPACE = re.compile(f"(?<={_JAPANESE}) (?={_JAPANESE})")
_PLAIN_WORD = re.compile(r"""["'(]?[^\W\d_]+(?:['-][^\W\d_]+)*[.,:;!?"')]*""")
_FULL_STOP = re.compile(r"(?<=[^\W\d_])[.。]$")
_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?!\d)")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_TYPOGRAPHY = str.maketrans("’‘“”−‐‑", "''\"\"---", "*`")

_NEGATED_BEFORE = re.compile(
    r"(?:\b(?:not|never|cannot|no longer|neither|nor)|n't)(?: (?:yet|been|be|an?))* $"
    r"|\b(?:non|un)-$|[未不非無]$"
)
_NEGATED_AFTER = re.compile(
    "(?:済み?)?(?:では|じゃ|に[はも]なってい|[はも]?(?:され|し|でき)?(?:て[いは]?|ており)?)"
    "(?:ありません|ございません|ません|な[いく]|なかった)|不[可要]"
)
_NUMBER_GOES_ON_BEFORE = re.compile(
    rf"(?:[\d_.{_NUMERALS}]|\d[,:/]|(?:[-▲△]|マイナス|\bminus )[$€£¥]?|{_LETTER})$"
)
_CURRENCY = re.compile(r"(?<![-\w])(?:usd|eur|gbp|jpy)$")
_NUMBER_GOES_ON_AFTER = re.compile(
    rf"[\d{_NUMERALS}]|[-,:/]\d|\.\d|e[-+]?\d|k\b| ?(?:hundred|thousand|[mb]illion)\b"
)


def is_same_text(first: str, second: str) -> bool:
    """Whatever the width, the spacing, a last full stop, or the case of plain words.

    Ids, paths and other tokens with digits or symbols keep their case, and several lines their
    spacing.
    """
    return _comparable(first) == _comparable(second)


def is_same_for_bfcl(first: str, second: str) -> bool:
    """The Berkeley Function Calling Leaderboard's rule, by which "1.5" is "15"."""
    first, second = (
        re.sub(r"[ ,./\-_*^]", "", _one_width(text).lower()).replace("'", '"')
        for text in (first, second)
    )
    return first == second


def mentions(text: str, thing: str) -> bool:
    """As a whole word or number that is not negated, whatever its case, width or emphasis."""
    text, thing = _as_prose(text), _as_prose(thing)
    pattern = re.escape(thing)
    if _NUMBER.fullmatch(thing):
        whole, _, fraction = thing.partition(".")
        fraction = fraction.rstrip("0")
        pattern = rf"{whole}\.{fraction}0*" if fraction else rf"{whole}(?:\.0+)?"
    for found in re.finditer(f"(?=({pattern}))", text):
        start, end = found.span(1)
        before, after = text[max(start - 30, 0) : start], text[end : end + 30]
        is_negated = _NEGATED_BEFORE.search(before) or _NEGATED_AFTER.match(after)
        if not (is_negated or _starts_earlier(thing, before) or _ends_later(thing, after)):
            return True
    return False


def _starts_earlier(thing: str, before: str) -> bool:
    if re.match(r"-?\d|[$€£¥]\d", thing):
        return bool(_NUMBER_GOES_ON_BEFORE.search(before) and not _CURRENCY.search(before))
    joins = {
        _LETTER: rf"(?:{_LETTER}|\d)_?$",
        f"[{_KATAKANA}]": f"[{_KATAKANA}]$",
        f"[{_NUMERALS}]": f"[{_NUMERALS}]$",
        # Words are mostly two kanji long, so one alone belongs to what follows: 東|京都.
        f"[{_KANJI}]": f"(?<![{_KANJI}\\d])(?![約御各])[{_KANJI}]$",
    }
    return any(re.match(edge, thing) and re.search(more, before) for edge, more in joins.items())


def _ends_later(thing: str, after: str) -> bool:
    if re.fullmatch(rf"[$€£¥]?{_NUMBER.pattern}", thing):
        return bool(_NUMBER_GOES_ON_AFTER.match(re.sub(r"^\.0+(?!\d)", "", after)))
    joins = {
        rf"{_LETTER}$": rf"_?(?:{_LETTER}|\d)|'t\b",
        r"\d$": rf"[-_.]?\d|(?!t\d)_?{_LETTER}",
        f"[{_KATAKANA}]$": f"[{_KATAKANA}]",
        f"[{_NUMERALS}]$": f"[\\d{_NUMERALS}]",
        f"^[{_HIRAGANA}]+$": f"(?!で[すし]|ま[すし]|[はがをにのともだ])[{_HIRAGANA}]",
    }
    return any(re.search(edge, thing) and re.match(more, after) for edge, more in joins.items())


def _comparable(text: str) -> str:
    text = _one_width(text)
    if "\n" in text.strip():
        return text.rstrip()
    words = (word.lower() if _PLAIN_WORD.fullmatch(word) else word for word in text.split())
    return _FULL_STOP.sub("", _JAPANESE_SPACE.sub("", " ".join(words)))


def _as_prose(text: str) -> str:
    text = re.sub(r"(?<=\d)\*(?=\d)", "×", _one_width(text).lower()).translate(_TYPOGRAPHY)
    text = re.sub(r"-([$€£¥])(?=\d)", r"\1-", text)
    text = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), " ".join(text.split()))
    return _JAPANESE_SPACE.sub("", text)


def _one_width(text: str) -> str:
    """NFKC throughout would also make "2²" into "22"."""
    folded = _WIDE_OR_NARROW.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    return unicodedata.normalize("NFC", folded)
