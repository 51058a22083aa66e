"""Language: phrases in English and Japanese, tokens, words, and text that is safe to show."""

from dogudana.text.display import moment, os_user, shorten, visible
from dogudana.text.files import decode, read_lines, read_text, user_path
from dogudana.text.phrases import Message, Phrase, SetupError, remark
from dogudana.text.spelling import nearest
from dogudana.text.tokens import VOCABULARY, count_tokens

__all__ = [
    "VOCABULARY",
    "Message",
    "Phrase",
    "SetupError",
    "count_tokens",
    "decode",
    "moment",
    "nearest",
    "os_user",
    "read_lines",
    "read_text",
    "remark",
    "shorten",
    "user_path",
    "visible",
]
