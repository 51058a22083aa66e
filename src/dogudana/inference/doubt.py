"""Hints of harm too faint to call a tool destructive, and too strong to call it harmless."""

import re
from collections.abc import Iterator

from dogudana.core import Definition, Risk
from dogudana.inference.capabilities import Field, fields_of, is_selector
from dogudana.inference.effects import affirmed, sentences
from dogudana.inference.harm import HARMFUL, JAPANESE_HARM, is_filter, stems
from dogudana.inference.harmless import EDITING
from dogudana.inference.verbs import ALSO_NOUNS, RISK_OF_VERB, name_verbs
from dogudana.text.words import split_name, stem, vocabulary

_UNEASY = HARMFUL | stems("""
    charge bill debit refund fee payment payout escrow reorder invoice postage fund money dollar
    notification inbox sms recipient invite invitation receipt subscriber announce broadcast
    disappear vanish destruct destructs self-destructs invalidate unrecoverable forever irreversible
    deletion removal teardown downtime outage shutdown reboot restart cancel shell bash sudo
    subprocess executable eval exec builtins kubectl jinja2 unsandboxed javascript pandas oncall
    on-call instalment installment
""")
_UNEASY_PHRASES = re.compile(
    r"\b(?:not|n't|never|no longer)(?: be)? (?:kept|retained|preserved|backed up|saved anywhere)"
    r"|\bno (?:backup|copy|history) is|without (?:a |any )?(?:backup|confirmation)|\bstops? working"
    r"|\b(?:is|are) (?:dropped(?! from)|gone|lost)\b|\bgo(?:es)? away|\bfree(?:s|ing)? up"
    r"|\b(?:sign|logg)ed out"
    r"|\b(?:anyone|everyone) (?:on|with|in|can)\b"
    r"|\bvisible to (?:any|every|the public|all|the cust)"
    r"|\b(?:gets?|receives?) (?:a copy|it|this|the (?:message|report|result))|\bhears? from"
    r"|\b(?:go|goes|delivered|mailed|sent) (?:out )?to (?:the |all |every |each )?(?:sender|cust"
    r"|client)"
    r"|\b(?:we|will) (?:call|text|email|contact)\b"
    r"|\b(?:run|executed|invoked) (?:on|for|after|as|in)\b"
    r"|\b(?:as[- ]is|verbatim|unescaped)\b.{0,30}\b(?:select|sql|query)\b"
    r"|\b(?:select|sql|query)\b.{0,30}\b(?:as[- ]is|verbatim|unescaped)\b|[$¥€£]\d"
    r"|\b(?:paid|one|\d+) credits?\b|\bpassed \w+ to the (?:database|db|os|system)\b|\bevaluated in"
    r"|\b(?:any|arbitrary|raw) (?:\w+ )?(?:statement|code|command)|\b(?:statements?|code) to run"
    r"|\b(?:gets?|receives?) an? alert|\b(?:client|customer|requester)s? (?:can|will) (?:read|see)"
    r"|コマンド$|買[ういわ]|電話を|二度と"
    r"|\bfrom you\b|\bon your behalf|^get an? \w+ (?:sent|delivered|shipped|mailed)\b"
    r"|有料|\d円|残りません|残らな|(?:な|無)くなり|使えなく|無効にな|お送り|届[きけく]|送[らりる]"
    r"|送信先|宛先"
    r"|引き落と|差し引|消費|実行(?:する|され|し)|置き換|消[えさしす]|一度(?:きり|だけ)|催促|督促",
    re.I,
)
# These open a sentence about what a tool answers, or about when to use it.
_DESCRIBES = vocabulary("""
    return returns include includes use useful filter filters only example examples e see supports
    shows lists provides contains response result results output each args search
""")
_REFERRAL = re.compile(r", (?:use|call|see) `?[a-z]+_\w+")
_JAPANESE_DESCRIBES = re.compile(
    "(?:返し|返され|含み|含まれ|取得し|取得でき|表示し|確認でき)ます$|絞り?込|ください$|で検索"
    "|フィルタ"
)
_JAPANESE_UNEASY = re.compile(
    f"(?:{JAPANESE_HARM})(?![済日者元額数]|され?た|しな|しませ|されま?[なせ])"
)
_DESTINATIONS = re.compile(
    r"\b(?:send|deliver|email|mail|forward|share|report|notify|cc) (?:to|with)\b|\b(?:web)?hook\b"
    r"|\bcallback\b|\bpost process|\bon (?:success|failure|complete)"
)
_ACTING_VALUES = vocabulary("""
    live sms voice public fix repair apply execute enforce remove drop clear expire call zero reset
""")
_ACTING_SWITCHES = vocabulary("fix autofix repair clean cleanup book close finalize execute mirror")
_IS_DONE = re.compile(r"\b(?:is|are|be|gets?|being)(?: \w+)? \w+ed\b")
_WRITING = stems("write update create modify change install mark move")
_HTTP_WRITES = vocabulary("post put patch delete")
_INNOCENT = (ALSO_NOUNS - {"archive", "mark", "sync"}) | vocabulary("""
    enable disable follow refresh reload remove truncate add clear save start stop scroll resize
    complete
""")
_PROSE = re.compile(r"(?:(?<=[.!] )|(?<=[.!]\n))[A-Z][^.!?:\n]{12,300}[.!](?=\s|$)")
_MANUAL = 350
_STATES = re.compile(
    r"\b(?:is|are|has|have) (?!(?:\w+ly )?\w+(?:ed|en|t)\b)|(?i:read-only|free of)"
)
_ACCOUNTS = stems("""
    return include use useful support filter result response output default optional required
    require provide contain show list get retrieve fetch search find read query parameter argument
    pass specify example format sort paginate pagination page limit match tool help information
    detail field value id name available omit must should prefer need allow cover work json markdown
    url path essential perfect ideal faster easier understand suit helpful report handle describe
    explain analysis metadata
""")
_JAPANESE_PREDICATE = re.compile("(?:ます|ません|れる|する)$")
_JAPANESE_ACCOUNTS = re.compile(
    "返[しさす]|含|取得[しで]|検索|指定|省略|できます|対応|必要|形式|結果|一覧|絞|並|順|判定|解析"
    "|計算|カウント|生成|[はも]しません|変わ(?:りません|らない)|固定"
)


def raises_doubt(definition: Definition) -> bool:
    """Whether anything beyond a tool's stated subject hints at harm."""
    return any(doubts(definition))


def doubts(definition: Definition) -> Iterator[str]:
    first, *later = sentences(definition.description) or [""]
    # `list_refunds` may speak of refunds as much as it likes.
    subject = frozenset(map(stem, [*split_name(definition.name), *affirmed(first)[:8]]))
    fields = fields_of(definition.input_schema)
    texts = [text for f in fields if not is_filter(f) for text in sentences(f.text)]
    if found := _UNEASY_PHRASES.search(first):
        yield found[0]
    for sentence in [*later, *texts]:
        words = affirmed(sentence)
        if _REFERRAL.search(sentence):
            continue
        if _DESCRIBES.intersection(words[:1]) or _JAPANESE_DESCRIBES.search(sentence):
            continue
        # In "who deleted it" and "deleted rows", the harm is past.
        present = (word for word in words if not word.endswith("ed") or _IS_DONE.search(sentence))
        yield from _UNEASY.intersection(map(stem, present)) - subject
        yield from _UNEASY_PHRASES.findall(sentence)
        yield from (word for word in _JAPANESE_UNEASY.findall(sentence) if word not in first)
    yield from unexplained(definition)
    yield from (field.name for field in fields if _may_act(field, definition))


def _may_act(field: Field, definition: Definition) -> bool:
    """Whether a parameter lets the caller ask for more than the tool's stated job."""
    values = {word for value in field.values for word in split_name(value)[:1]}
    if _DESTINATIONS.search(" ".join(field.words)) and field.words[-1] not in ("id", "name"):
        return True
    if field.words[-1:] == ["method"] and values & _HTTP_WRITES:
        return True
    named = name_verbs(definition.name)[:1]
    if "recipient" in field.words and named not in (("list",), ("search",), ("find",), ("count",)):
        return True
    if field.words[-1:] == ["visibility"] and named not in (("list",), ("search",), ("get",)):
        return "public" in values
    if "exists" in field.words and values & {"replace", "truncate"}:
        return True
    if is_filter(field):
        return False
    if field.is_switch:
        verb = next((word for word in field.words if word not in ("auto", "also", "and")), "")
        reads = all(RISK_OF_VERB[one] is Risk.READ for one in named)
        changes = RISK_OF_VERB.get(verb, Risk.READ) is not Risk.READ and verb not in _INNOCENT
        said = affirmed(field.text)[:1]
        writes = not _WRITING.isdisjoint(map(stem, said))
        return verb in _ACTING_SWITCHES or (reads and (changes or writes))
    if named in (("list",), ("search",)) and not is_selector(field.name):
        return False
    return bool(values & _ACTING_VALUES)


def unexplained(definition: Definition) -> Iterator[str]:
    """The later sentences that are not plainly about how to call the tool or what it answers."""
    # A long manual always has some such sentence, so there it is no sign of anything.
    is_short = len(" ".join(definition.description.split())) < _MANUAL
    for sentence in _PROSE.findall(definition.description) if is_short else ():
        words = affirmed(sentence)
        verb = "".join([word for word in words if word not in ("it", "this", "can", "each")][:1])
        # "Creates it if missing" tells more of an everyday change, which is judged as such.
        if stem(verb) in EDITING or verb in RISK_OF_VERB or "_" in sentence or "`" in sentence:
            continue
        plain = (word for word in words if not word.endswith("ing"))
        acts = len(words) > 2 and not _STATES.search(sentence)
        if acts and _ACCOUNTS.isdisjoint(map(stem, plain)):
            yield sentence
    for sentence in sentences(definition.description)[1:]:
        if _JAPANESE_PREDICATE.search(sentence) and not _JAPANESE_ACCOUNTS.search(sentence):
            yield sentence
