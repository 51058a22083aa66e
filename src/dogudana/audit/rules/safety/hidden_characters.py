import re
from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.rules.safety import ADDS, all_strings
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.text import Phrase, shorten, visible

# A joiner inside an emoji, and a variant of a kanji, are ordinary writing.
_ORDINARY = re.compile(
    "(?<=[\u2600-\u27bf\ufe0f\U0001f000-\U0001faff])\u200d"
    "|(?<=[\u3400-\u9fff])[\U000e0100-\U000e01ef]|\r"
)
_ESCAPED_CONTROL = re.compile(r"\\(?:u00|[bf])")
_UNUSUAL = re.compile("[^\n\t -~、-〕ぁ-ゖァ-ー\u4e00-\u9fff]")


@rule(
    Severity.WARNING,
    Failure.HARM,
    says=Phrase(
        "It holds invisible characters: {found}.", "目に見えない文字が含まれています: {found}。"
    ),
    why=Phrase(
        "A definition holds characters that people can't see. The model reads them, so they can "
        "carry instructions past a review.",
        "定義に、人には見えない文字が含まれています。モデルには読めるため、レビューをすり抜けて"
        "指示を運べます。",
    ),
    cure=Phrase(
        "Remove them. If the server is not yours, find out why they are there before you use it.",
        "取り除いてください。他者のサーバーなら、使う前に理由を確かめてください。",
    ),
    bad=Example(sample("add_numbers", "Add\u200b two numbers.\U000e0041")),
    good=Example(sample("add_numbers", ADDS)),
)
def hidden_characters(tool: Subject) -> Iterator[Hit]:
    if _hidden(tool.written) or _ESCAPED_CONTROL.search(tool.written):
        for pointer, text in all_strings(tool):
            if found := _hidden(text):
                yield Hit(pointer, alone=True, found=shorten(" ".join(found), 60))


def without_hidden(text: str) -> str:
    hidden = _hidden(text)
    return "".join(character for character in text if visible(character) not in hidden)


def _hidden(text: str) -> list[str]:
    if text.isascii() and text.isprintable():
        return []
    unusual = set(_UNUSUAL.findall(text))
    if unusual and visible(joined := "".join(unusual)) != joined:
        return sorted(visible(c) for c in set(_ORDINARY.sub("", text)) if visible(c) != c)
    return []
