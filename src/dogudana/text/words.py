"""Names and sentences as words, in English and in Japanese, with no dictionary."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import chain, repeat

_KANJI = "\u3400-\u9fff々"
_KATAKANA = "ァ-ヺー"
_HIRAGANA = "ぁ-ゖ"
_OTHER_LETTER = rf"[^\W\d_A-Z{_KANJI}{_KATAKANA}{_HIRAGANA}]"
# An acronym keeps its plural ("URLs") but gives up the capital that starts a word ("URLList").
_PIECE = re.compile(
    rf"[A-Z]{{2,}}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?{_OTHER_LETTER}+|\d+"
    rf"|[{_KANJI}]+|[{_KATAKANA}]+|[{_HIRAGANA}]+"
)
_ASCII_PIECE = re.compile(r"[a-z]+|[A-Z](?:[a-z]+|[A-Z]+s(?![a-z])|[A-Z]*(?![a-z]))|[0-9]+")


def vocabulary(text: str) -> frozenset[str]:
    """A set of words, written with spaces between them."""
    return frozenset(text.split())


STOP_WORDS = vocabulary("""
    a about also an and any are as at be been by can could do does e etc for from g has have how i
    if in into is it its may me my of on or our please s should so such than that the their them
    then there these they this those to us via was we were what when where which who will with
    would you your
""")


def split_name(name: str) -> list[str]:
    """The lower-case pieces of a name in any convention, or of a sentence."""
    if name.isascii():
        return " ".join(_ASCII_PIECE.findall(name)).lower().split()
    return [piece.lower() for piece in _PIECE.findall(unicodedata.normalize("NFKC", name))]


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """A lower-case English word without its inflection: "creates" and "creating" give "creat"."""
    word = singular(word)
    if len(word) > 4 and word.endswith("ied"):
        return word[:-3] + "y"
    root = re.sub(r"(?:ing|(?<!e)ed)\Z", "", word)
    if root != word and re.search("[aeiouy]", root):
        word = root
        if len(word) > 3 and word[-1] == word[-2] and word[-1] not in "lsfz":
            word = word[:-1]
    return word[:-1] if len(word) > 3 and word.endswith("e") else word


def words(text: str, stem: Callable[[str], str] = stem) -> list[str]:
    """The terms that carry a text's meaning, in order.

    English gives stems without stop words. Japanese is cut where its script changes: katakana
    words stay whole, kanji give overlapping pairs, and hiragana, being mostly grammar, is dropped.
    """
    return terms_of(split_name(text), stem)


def terms_of(pieces: Iterable[str], stem: Callable[[str], str] = stem) -> list[str]:
    """`words`, for a text that is already split."""
    return [*chain.from_iterable(map(_terms, pieces, repeat(stem)))]


@lru_cache(maxsize=65536)
def _terms(piece: str, stem: Callable[[str], str]) -> tuple[str, ...]:
    first = piece[0]
    if piece in STOP_WORDS or "ぁ" <= first <= "ゖ":
        return ()
    if "\u3400" <= first <= "\u9fff" and len(piece) > 2:
        return tuple(piece[at : at + 2] for at in range(len(piece) - 1))
    # サーバー and サーバ are one word.
    return (stem(piece) if piece.isascii() else piece.rstrip("ー") or piece,)


@lru_cache(maxsize=65536)
def singular(word: str) -> str:
    if len(word) < 3 or not word.endswith("s") or word.endswith(("ss", "us", "is", "news")):
        return word
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    return (
        word[:-2]
        if word.endswith(("sses", "shes", "tches", "rches", "nches", "xes", "tuses"))
        else word[:-1]
    )
