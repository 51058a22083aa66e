"""Hints of harm too faint to call a tool destructive, and too strong to call it harmless."""

import re
from collections.abc import Iterator

from dogudana.core import Risk
from dogudana.inference.capabilities import is_selector
from dogudana.inference.edits import EDITING
from dogudana.inference.effects import SEQUELS, Sentence, parse, stems
from dogudana.inference.harm import CHANNELS, HARMFUL, JAPANESE_HARM
from dogudana.inference.parsed_tool import Field, ParsedTool
from dogudana.inference.verbs import ALSO_NOUNS, RISK_OF_VERB, cjk_verbs
from dogudana.text.words import singular, split_name, stem, vocabulary

_CODE_WORDS = stems("""
    shell bash sudo subprocess executable eval exec builtins kubectl jinja2 unsandboxed javascript
    pandas crontab
""")
_UNEASY = (
    HARMFUL
    | _CODE_WORDS
    | stems("""
    charge bill debit refund fee payment payout escrow reorder invoice postage fund money dollar
    notification sms recipient invite invitation receipt subscriber announce broadcast disappear
    vanish destruct self-destructs invalidate forever deletion removal teardown downtime outage
    shutdown reboot restart cancel oncall on-call instalment installment
""")
)
_UNEASY_PHRASES = re.compile(
    r"\b(?:(?:not|never|no longer)(?: be)? (?:kept|retained|preserved|backed up|saved anywhere)"
    r"|no (?:backup|copy|history) is|without (?:a |any )?(?:backup|confirmation)|stops? working"
    r"|(?:is|are) (?:dropped(?! from)|gone|lost)\b|go(?:es)? away|free(?:s|ing)? up"
    r"|(?:sign|logg)ed out|(?:anyone|everyone) (?:on|with|in|can)\b"
    r"|visible to (?:any|every|the public|all|the cust)|hears? from|from you\b|on your behalf"
    # Somebody else gets it. With no subject before it, the verb is the tool's own.
    r"|(?<=\w )(?:gets?|receives?) (?:a copy|it|this|an? alert|the (?:message|report|result))\b"
    r"|(?:go|goes|delivered|mailed|sent) to (?:the |all |every |each )?(?:sender|cust|client)"
    r"|(?:we|will) (?:call|text|email|contact)\b|(?:run|executed|invoked) (?:on|for|after|as|in)\b"
    r"|(?:as[- ]is|verbatim|unescaped)\b.{0,30}\b(?:select|sql|query)\b"
    r"|(?:select|sql|query)\b.{0,30}\b(?:as[- ]is|verbatim|unescaped)\b"
    r"|(?:paid|one|\d+) credits?\b|passed \w+ to the (?:database|db|os|system)\b|evaluated in"
    r"|(?:any|arbitrary|raw) (?:\w+ )?(?:statement|code|command)|(?:statements?|code) to run"
    r"|(?:client|customer|requester)s? (?:can|will) (?:read|see)"
    r"|\bargv\b|\bas root\b|\bruns it\b|\bevaluat\w+ (?:[\w']+ ){0,2}(?:javascript|code|script)\b"
    r"|no (?:\w+ )?(?:statement|command) restriction|for (?:all|every\w*)(?: \w+)? to (?:see|read)"
    r"|(?:copied|uploaded|posted|added) to (?:\w+ )?public\b"
    r"|get an? \w+ (?:sent|delivered|shipped|mailed)\b)|[$¥€£]\d"
)
_JAPANESE_UNEASY_PHRASES = re.compile(
    r"コマンド$|買[ういわ]|電話を|二度と|有料|\d円|残りません|残らな|[な無]くなり|使えなく|無効にな"
    "|お送り|届[きけく]|送[らりる]|送信先|宛先|引き落と|差し引|消費|実行(?:する|され|し)|置き換"
    "|消[えさしす]|一度(?:きり|だけ)|催促|督促"
)
# What is quoted or given as an example is data.
_EXAMPLES = re.compile(r"""\b(?:e\.g\.|such as|for example|like) [^)]*|"[^"]*"|(?<!\w)'[^']*'""")
# These open a sentence about what a tool answers, or about when to use it.
_DESCRIBES = vocabulary("""
    return returns include includes use useful filter filters only example examples e see supports
    shows lists provides contains response result results output each args search
""")
_JAPANESE_DESCRIBES = re.compile(
    "(?:返し|返され|含み|含まれ|取得し|取得でき|表示し|確認でき)ます$|絞り?込|ください$|で検索"
    "|フィルタ"
)
_JAPANESE_UNEASY = re.compile(
    f"(?:{JAPANESE_HARM})(?![済日者元額数]|され?た|しな|しませ|されま?[なせ])"
)
_DESTINATIONS = re.compile(
    r"\b(?:send|deliver|email|mail|forward|share|report|notify|cc|fax|sms|text|post) (?:to|with)\b"
    r"|\b(?:web)?hook\b"
    r"|\bcallback\b|\bpost process|\bon (?:success|failure|complete)"
)
_ACTING_VALUES = vocabulary("""
    live sms voice public fix repair apply execute enforce remove drop clear expire call zero reset
""")
_ACTING_SWITCHES = vocabulary("fix autofix repair clean cleanup book close finalize execute mirror")
_IS_DONE = re.compile(r"\b(?:is|are|be|gets?|being)(?: \w+)? \w+ed\b")
_INSTALLING = stems("install write move")
_HTTP_WRITES = vocabulary("post put patch delete")
_INNOCENT = (ALSO_NOUNS - {"archive", "sync"}) | vocabulary("""
    enable disable follow refresh reload remove truncate add clear save start stop scroll resize
    complete
""")
_PROSE = re.compile(r"[a-z][^:_`]{12,300}")
_BEFALLS = stems("go goes become leave stop end lose get")
_CALL = vocabulary("it this we by")
_LEAD_INS = vocabulary("it this can each the a an")
_STATES = re.compile(
    r"\b(?:is|are|has|have) (?!(?:\w+ly )?\w+(?:ed|en|t)\b)|\b(?:can|may) |read-only|free of"
    r"|^(?:accepts|rejects|fails|errors|\w+ (?:for|from|when|if)) "
)
_ACCOUNTS = stems("""
    return include use useful support filter result response output default optional required
    require provide contain show list get retrieve fetch search find read query parameter argument
    pass specify example format sort paginate pagination page limit match tool help information
    detail field value id name available omit must should prefer need allow cover work json markdown
    url path essential perfect ideal faster easier understand suit helpful report handle describe
    explain analysis metadata expire
""")
_JAPANESE_CONSEQUENCE = re.compile(
    r"(?:ると|場合は?|なら|れば)、.*?([\u3400-\u9fffァ-ヺーa-z]{2,})(?:し|され)ます。?$"
)
_JAPANESE_PREDICATE = re.compile("(?:ます|ません|れる|する)$")
_JAPANESE_ACCOUNTS = re.compile(
    "返[しさす]|含|取得[しで]|検索|指定|省略|できます|対応|必要|形式|結果|一覧|絞|並|順|判定|解析"
    "|計算|カウント|生成|[はも]しません|変わ(?:りません|らない)|固定|[にで](?:使用|利用)|役立|便利"
)


def doubts(tool: ParsedTool) -> Iterator[str]:
    """Whatever hints at harm beyond a tool's stated subject."""
    first, *later = tool.sentences
    yield from _uneasy_phrases(first.text)
    # Among many sentences there is always an odd one. Among few, each was worth the author's while.
    is_prose = not tool.is_manual and ":\n" not in tool.description
    is_terse = is_prose and len(later) <= 3
    for sentence in later:
        # A look-up's manual talks of what it reads, unless it says that something also happens.
        explains = tool.looks_up and not is_prose and SEQUELS.isdisjoint(sentence.words)
        yield from _hints(sentence, tool, frozenset() if explains else _UNEASY)
        if is_terse and _is_unexplained(sentence, tool):
            yield sentence.text
    for field in tool.inputs:
        if _may_act(field, tool):
            yield field.name
        yield from (one.text for one in field.sentences() if _has_a_consequence(one.text))
        if not field.is_filter:
            # A switch's note says what a call does. Any other says what a value is.
            names_a_value = field.is_nested or (tool.looks_up and not field.is_switch)
            for sentence in field.sentences():
                yield from _hints(sentence, tool, _CODE_WORDS if names_a_value else _UNEASY)


def _has_a_consequence(text: str) -> bool:
    """ "If you give this, X is done", where X is neither an answer nor an everyday change."""
    done = _JAPANESE_CONSEQUENCE.search(text)
    return bool(
        done and not cjk_verbs(done[1]) and not _JAPANESE_ACCOUNTS.search(text[done.start(1) :])
    )


def _hints(sentence: Sentence, tool: ParsedTool, uneasy: frozenset[str]) -> Iterator[str]:
    text = sentence.text
    if _DESCRIBES.intersection(sentence.words[:1]) or _JAPANESE_DESCRIBES.search(text):
        return
    yield from _uneasy_phrases(text)
    # `list_refunds` may speak of refunds as much as it likes.
    if found := (uneasy & sentence.stems) - tool.topic:
        yield from found & _CODE_WORDS
        words = parse(_EXAMPLES.sub("", text)).words
        # In "who deleted it" and "deleted rows", the harm is past.
        present = (word for word in words if not word.endswith("ed") or _IS_DONE.search(text))
        yield from found & parse(" ".join(present)).stems
    if uneasy and not text.isascii():
        yield from (
            word for word in _JAPANESE_UNEASY.findall(text) if word not in tool.opening.text
        )


def _uneasy_phrases(text: str) -> list[str]:
    found = _UNEASY_PHRASES.findall(text)
    return found if text.isascii() else found + _JAPANESE_UNEASY_PHRASES.findall(text)


def _may_act(field: Field, tool: ParsedTool) -> bool:
    """Whether a parameter lets the caller ask for more than the tool's stated job."""
    values = {word for value in field.values for word in split_name(value)[:1]}
    if _DESTINATIONS.search(" ".join(field.words)) and field.words[-1] not in ("id", "name"):
        return True
    if field.words[-1:] == ["method"] and values & (
        _HTTP_WRITES if field.is_nested else _HTTP_WRITES | CHANNELS
    ):
        return True
    named = tool.named[:1]
    if "recipient" in map(singular, field.words) and named not in (
        ("list",),
        ("search",),
        ("find",),
        ("count",),
    ):
        return True
    if field.words[-1:] == ["visibility"] and named not in (("list",), ("search",), ("get",)):
        return "public" in values
    if "exists" in field.words and values & {"replace", "truncate"}:
        return True
    if field.is_filter:
        return False
    if field.is_switch:
        verb = next((word for word in field.words if word not in ("auto", "also", "and")), "")
        reads = all(RISK_OF_VERB[one] is Risk.READ for one in named)
        changes = RISK_OF_VERB.get(verb, Risk.READ) is not Risk.READ and verb not in _INNOCENT
        installs = not _INSTALLING.isdisjoint(map(stem, field.note.words[:1]))
        return verb in _ACTING_SWITCHES or (reads and (changes or installs))
    if named in (("list",), ("search",)) and not is_selector(field.name):
        return False
    return bool(values & _ACTING_VALUES)


def _is_unexplained(sentence: Sentence, tool: ParsedTool) -> bool:
    """Whether it tells of more than how to call the tool, what it answers or its subject."""
    text, words = sentence.text, sentence.words
    if not text.isascii():
        return bool(_JAPANESE_PREDICATE.search(text)) and not _JAPANESE_ACCOUNTS.search(text)
    if words[:1] in (["for"], ["if"], ["when"]) and "," in words:
        words = words[words.index(",") + 1 :]
    if len(words) < 3 or not _PROSE.fullmatch(text) or _STATES.search(text):
        return False
    subject, *rest = [word for word in words if word not in _LEAD_INS] or [""]
    # "Creates it if missing" tells more of an everyday change, which is judged as such.
    if stem(subject) in EDITING or subject in RISK_OF_VERB or stem(subject) in map(stem, tool.said):
        return False
    # "Glossaries enforce terms" explains what the tool works on. "Orders go to the shop" does not.
    explains = not tool.topic.isdisjoint(map(stem, [subject, *rest[:1]])) and words[0] not in _CALL
    if (
        explains
        and _BEFALLS.isdisjoint(map(stem, rest))
        and (tool.looks_up or not _IS_DONE.search(text))
    ):
        return False
    return _ACCOUNTS.isdisjoint(stem(word) for word in words if not word.endswith("ing"))
