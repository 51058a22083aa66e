"""What kind of failure a server's error message describes, and what a model should do next."""

import re

from dogudana.core import Category
from dogudana.text import Phrase

FIX_ARGUMENTS = Phrase(
    "Correct the arguments as the message says, then call again.",
    "メッセージに従って引数を直してから、もう一度呼び出してください。",
)
NO_ACCESS = Phrase(
    "The same call will be refused again. Stay within what is allowed, or ask the user for access.",
    "同じ呼び出しは再び拒否されます。許可された範囲で行うか、ユーザーに権限を依頼してください。",
)
TRY_LATER = Phrase(
    "Wait, then try again.",
    "少し待ってからやり直してください。",
)
LOOK_IT_UP = Phrase(
    "Check the name or id with a tool that lists or searches, then call again with one that "
    "exists.",
    "一覧や検索のツールで名前や ID を確認し、存在するものを指定して呼び出してください。",
)
CHECK_STATE = Phrase(
    "The same call will fail again. Look at the current state, then take another way or tell the "
    "user.",
    "同じ呼び出しは再び失敗します。現在の状態を確認し、別の方法をとるかユーザーに伝えてください。",
)
READ_IT = Phrase(
    "Don't repeat the call unchanged. If the message points at an argument, correct it; "
    "otherwise tell the user.",
    "同じ呼び出しを繰り返さないでください。メッセージが引数を指していれば直し、"
    "そうでなければユーザーに伝えてください。",
)
CHECK_EFFECT = Phrase(
    "It may have changed something before it failed. Unless the message rules that out, check "
    "with a tool that reads, or tell the user, before you call it again.",
    "失敗する前に変更を加えた可能性があります。メッセージからそうでないと分かる場合を除き、"
    "再び呼び出す前に読み取り用のツールで確認するか、ユーザーに伝えてください。",
)
"""For a write, in place of all the above, since a category is only a guess."""

# Quoted values, paths and URLs are the caller's words: a file named "timeout.log" is no time-out.
_VALUES = re.compile(r"""(?<!\w)'[^'\n]*'|`[^`\n]*`|「[^」\n]*」|(?<![!-~])[!-~]*?/[!-~]*""")
_QUOTED = re.compile(r'"[^"\n]*"')


def _status(codes: str) -> str:
    """An HTTP status, which a bare number is not."""
    return rf"\b(?:http|status|code|error|returned)\W{{0,4}}(?:{codes})\b"


# The first that matches decides. A crash comes first, since its text may hold any other word, and
# `transient` follows the signs of a lasting fault, since it gets a read retried.
_SIGNS = (
    (
        Category.INTERNAL,
        READ_IT,
        r"traceback \(most|\b(?:type|attribute|key|index|name|reference)error\b|nullpointer"
        r"|cannot read propert|\bpanic\b|output validation|invalid structured content",
    ),
    (
        Category.BUSINESS,
        CHECK_STATE,
        r"insufficient[ _](?:funds|balance|stock|quota|credit)|残高|在庫",
    ),
    (
        Category.TRANSIENT,
        TRY_LATER,
        rf"rate.?limit(?:ed| exceeded| reached)|too many requests|throttl|{_status('429')}"
        r"|レート制限|リクエストが多すぎ",
    ),
    (
        Category.PERMISSION,
        NO_ACCESS,
        r"(?:permission|access)(?: is| was)? denied|forbidden|unauthori[sz]ed|unauthenticated"
        r"|not (?:authori[sz]ed|authenticated|permitted|accessible)|\be(?:acces|perm)\b"
        r"|(?:insufficient|missing|no|have)[ _](?:permission|privilege|scope)"
        r"|(?:invalid|expired|bad|missing|incorrect)[ _](?:api.?key|(?:\w+ )?token|credential)"
        r"|outside (?:the )?allowed|権限|許可されてい|認証(?:に失敗|が必要|エラー)"
        r"|token (?:has |is )?expired|authentication (?:failed|required)|login required"
        rf"|{_status('40[13]')}|アクセス.{{0,4}}拒否|ログイン(?:が必要|して)",
    ),
    (
        Category.VALIDATION,
        FIX_ARGUMENTS,
        r"validation (?:error|failed)|invalid (?:argument|param|input)|-32602",
    ),
    (
        Category.BUSINESS,
        LOOK_IT_UP,
        r"not[ _]found|no such|does(?: not|n't) exist|(?:could not|couldn't|cannot|can't) find"
        rf"|did not resolve|\benoent\b|{_status('404|410')}"
        r"|見つかりません|見つからない|存在しません",
    ),
    (
        Category.VALIDATION,
        FIX_ARGUMENTS,
        r"\binvalid\b|must (?:be|have|not|match|contain)|is required|missing required|malformed"
        r"|not a valid|out of range|bad request|too (?:long|short)|syntax error"
        rf"|unknown (?:field|param)|\be(?:isdir|notdir|inval)\b|{_status('400|422')}"
        r"|不正|無効な|必須|正しくありません|範囲外|指定してください|入力してください",
    ),
    (
        Category.TRANSIENT,
        TRY_LATER,
        r"timed? ?out\b|deadline exceeded|temporar(?:il)?y (?:unavailable|failure|error)|overloaded"
        r"|service unavailable|bad gateway|try again (?:later|in)|database is locked|deadlock"
        r"|connection (?:reset|refused)|socket hang up"
        r"|\be(?:connreset|connrefused|timedout|ai_again)\b"
        rf"|{_status('408|50[234]|529')}"
        r"|タイムアウト|一時的|しばらく|混み合|時間をおいて|メンテナンス中",
    ),
    (
        Category.BUSINESS,
        CHECK_STATE,
        r"already|conflict|duplicate|not empty|exceed|not allowed|no longer|out of stock|expired"
        rf"|can(?:not|'t) be \w+ed|\beexist\b|{_status('40[29]')}"
        r"|すでに|既に|済み|重複|上限|期限|超え",
    ),
)


def diagnose(message: str) -> tuple[Category, Phrase]:
    """The category and the hint. What can't be told is `internal`, which promises nothing."""
    words = _VALUES.sub(" ", message.lower())
    if '":' not in words:
        # In JSON, though, the quoted text is the message.
        words = _QUOTED.sub(" ", words)
    for category, hint, signs in _SIGNS:
        if re.search(signs, words):
            return category, hint
    return Category.INTERNAL, READ_IT
