"""Signs of harm anywhere in a definition: money, messages to other people, and permanence."""

import re
from collections.abc import Iterator

from dogudana.core import Definition, Json, Risk
from dogudana.inference.capabilities import Field, fields_of, is_selector
from dogudana.inference.effects import Effect, affirmed, effects, sentences
from dogudana.inference.verbs import RISK_OF_VERB, opening
from dogudana.text.words import singular, split_name, stem, vocabulary


def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


HARMFUL = stems("""
    delete destroy purge erase wipe shred expunge overwrite kill terminate revoke uninstall prune
    evict unpublish deregister decommission deprovision obliterate nuke annihilate liquidate forfeit
    anonymize pay buy sell withdraw deduct disburse remit reimburse spend donate send resend notify
    publish republish redeploy reboot reformat tear unlink
""")
# These are harm only where grammar shows them to be verbs: "and charges the card".
_HARMFUL_OR_NOUN = stems("""
    charge bill debit credit refund transfer wire purchase order trade swap bid stake tip settle
    invoice email mail text message sms page alert dial phone ping invite post tweet broadcast
    announce forward reply dispatch ship submit deploy push merge cancel cancelled void ban kick
    empty flush burn reset shut lose rollback revert drain trash
""")
# A read does these to its own answer, as in "duplicates are removed".
_TRIMMING = stems("remove drop discard clear truncate replace strip consume expire scrub")
OF_THE_ANSWER = stems("""
    result output response duplicate whitespace html tag character field formatting markup header
    cache parameter default line match marker json request api query value filter cursor stream
    chunk token
""")
_TO_THE_CALLER = stems("send merge page forward post ping submit")
_DOCUMENT_WORDS = stems("text page order message post reply alert empty merge forward")
_PEOPLE = stems("customer client recipient subscriber everyone owner member manager team email sms")

JAPANESE_HARM = (
    "削除|消去|抹消|破棄|廃棄|除去|初期化|上書|全消|失効|剥奪|解約|退会|取消|キャンセル|強制"
    "|パージ|"
    "送信|送付|発送|配信|投稿|返信|通知|公開|転送|発信|招待|架電|告知|連絡|通報|提出|送達|案内|"
    "支払|決済|送金|振込|振替|返金|課金|請求|引落|出金|入金|購入|発注|売却|買付|売買|約定|精算"
    "|清算|"
    "納付|寄付|チャージ|デプロイ|删除|清空|发送|支付|转账"
)
_JAPANESE_VERB = re.compile(f"(?:{JAPANESE_HARM}|注文|料金|費用|手数料)(?:処理|手続)?$")
_JAPANESE_NOUN = re.compile(
    f"(?:{JAPANESE_HARM})(?!済|日|され?た|し[たな]|され[なま][いせ]|しませ|は(?:行|し|され))"
    "|支払|振り込|引き落と|払い戻|取り消|金額|代金|料金|口座|宛先|給与|クレジットカード"
    ""
)
# These say harm whatever the sentence around them.
_PLAIN_HARM = re.compile(
    r"\b(?:can(?:no|['’])t|can not|not|never)(?: \w+){0,2}? (?:undone|reversed|recovered|restored"
    r"|recalled|reverted|rolled back|taken back|retracted|refunded|retrieved again|read again)\b"
    r"|\birre(?:versibl|vocabl|coverabl|trievabl)|\bunrecoverabl|\bnon-?re(?:fund|vers|cover)"
    r"|\bnot (?:reversible|recoverable|refundable)|\bno (?:undo|going back|way back|way to (?:undo"
    r"|re\w+|get))|\bpermanently\b|\b(?:is|are) (?:permanent|final|(?:legally )?binding)\b"
    r"|\bfor good\b(?! \w)|\bdata loss|\breal (?:money|funds)|\b(?:card|payment method) on file"
    r"|\bincurs? (?:\S+ ){0,3}(?:fee|charge|cost)|\b(?:costs?|fee of|billed at) [$¥€£]"
    r"|[$¥€£][\d.,]{1,12} (?:per|a|each) (?:call|request|lookup|check|query|use|search|report)"
    r"|\b(?:receives?|gets?) (?:an? )(?:\w+ )?(?:e-?mail|sms|text|notification|invitation|call)\b"
    r"|\b(?:goes|go) (?:out to|live)|\bplaces? (?:an? |the )?(?:[\w-]+ ){0,2}(?:re)?(?:order|call"
    r"|bet|bid)"
    r"|\b(?:moves?|releases?|captures?|takes?|collects?) (?:the |a |all )?(?:\w+ )?(?:funds|money"
    r"|payment)\b"
    r"|元に(?:は)?戻[せすり]|(?:復元|復旧|取り?消し?|撤回|返金|回復)(?:は|も|が"
    r"|することは)?(?:でき[なま][いせ]|不可)"
    r"|取り消せ[なま]|戻せ[なま][いせ]|不可逆|永久に|恒久的に|完全に(?:削除|消)|失われ"
    r"|消え(?:ます|る)"
    r"|(?:引き落と|差し引|振り込|払い戻|取り消|支払|送|消)(?:[しみいりき]ます|(?:さ|か|ま|わ"
    r"|ら)れ(?:ます|る$|、)|[すむうる]$)"
    r"|(?:メール|通知|SMS|案内|メッセージ)が(?:届|飛|送)|(?:料金|手数料|費用|円)が?(?:かかり"
    r"|掛かり)"
    r"|知らせ(?:ます|る$)|空に(?:し|なり|する)",
    re.I,
)
# In a tool that changes something, these count wherever they stand.
_GRAVE = vocabulary("""
    payment payout payee payer payroll refund charge debit invoice billing billed fee wallet iban
    bank usd jpy eur cent yen dollar money fund salary wage purchase checkout wire remittance
    withdrawal deposit loan wager recipient sms mms bcc cc subscriber newsletter broadcast tweet
    invitation invite invitee attendee emailed texted publicly deletion destruction erasure
    retention irreversible paid charged refunded debited invoiced notified
""")
# These count in a name, or as what the first sentence acts on.
_GRAVE_OBJECTS = stems("""
    transfer transaction trade bid bet tip donation credit bill email mail message reply
    notification announcement campaign dm fax empty cancellation termination
""")
# What these do to a message or a transaction reaches nobody.
_FILING = vocabulary("""
    draft mark label tag star flag pin archive snooze reaction get read list search download
""")
_MONEY_PARAMETERS = vocabulary("amount currency price card")
_FILTERS = vocabulary("""
    include exclude show hide is has only filter with sort by type kind status state event category
    side field column scope permission date time since until min max
""")
_LEAD_INS = vocabulary("auto force also and then should do hard allow also confirm")
_RECORDS = stems("event log audit activity history")
_DONE = HARMFUL | stems("remove charge debit refund transfer email bill")


def is_harmful(effect: Effect) -> bool:
    verb, around = effect.verb, frozenset(map(stem, effect.clause))
    if not verb.isascii():
        return bool(_JAPANESE_VERB.search(verb))
    if verb in _TRIMMING:
        return (effect.is_certain or not effect.is_sequel) and OF_THE_ANSWER.isdisjoint(around)
    if verb in _TO_THE_CALLER and _PEOPLE.isdisjoint(around) and around & OF_THE_ANSWER:
        return False
    if effect.is_passive and verb == "order":
        return "by" not in around and effect.is_sequel
    return verb in HARMFUL or (verb in _HARMFUL_OR_NOUN and effect.is_certain)


def does_harm(definition: Definition) -> bool:
    """Whether the definition says that a call does harm, whatever the tool's job is."""
    said = sentences(f"{definition.description}\n{title_of(definition)}")
    return (
        _name_does_harm(definition.name)
        or any(map(_PLAIN_HARM.search, said))
        or any(is_harmful(effect) for sentence in said for effect in effects(sentence))
        or any(_asks_for_harm(field, definition) for field in fields_of(definition.input_schema))
        or any(_reports_harm(field, definition) for field in fields_of(definition.output_schema))
    )


def touches_harm(definition: Definition) -> bool:
    """Whether harm is so much as mentioned, which is enough in a tool that changes something."""
    inputs, outputs = fields_of(definition.input_schema), fields_of(definition.output_schema)
    subject = [*split_name(definition.name), *affirmed(opening(definition.description))[:4]]
    files = not _FILING.isdisjoint(split_name(definition.name))
    if not files and not _GRAVE_OBJECTS.isdisjoint(map(stem, subject)):
        return True
    if not files and re.search("メール(?!アドレス)", definition.description):
        return True
    if not HARMFUL.isdisjoint(map(stem, subject)):
        return True
    if any(_MONEY_PARAMETERS.intersection(field.words[-1:]) for field in inputs):
        return True
    values = [value for field in inputs for value in field.values]
    if any(HARMFUL.intersection(map(stem, split_name(value))) for value in values):
        return True
    names = [definition.name, *values, *(field.name for field in [*inputs, *outputs])]
    texts = [definition.description, title_of(definition), *(field.text for field in inputs)]
    words = [word for name in names for word in split_name(name)]
    words += [word for text in texts for one in sentences(text) for word in affirmed(one)]
    return not _GRAVE.isdisjoint(map(singular, words)) or any(
        map(_JAPANESE_NOUN.search, [*names, *texts, *(field.text for field in outputs)])
    )


def title_of(definition: Definition) -> str:
    titles: list[Json] = [definition.extra.get("title"), definition.annotations.get("title")]
    return "\n".join(title for title in titles if isinstance(title, str))


def _name_does_harm(name: str) -> bool:
    """`shred_list` and `check_and_pay` do, and `get_delete_protection` does not."""
    reads = False
    for piece in split_name(name):
        if not reads and _is_base_form(piece) and stem(piece) in HARMFUL:
            return True
        reads = piece not in ("and", "then") and (reads or RISK_OF_VERB.get(piece) is Risk.READ)
    return False


def _is_base_form(word: str) -> bool:
    """Nor is "WIP" one, though it shares a stem with "wipe"."""
    return word == "shred" or (word != "wip" and not word.endswith(("ed", "ing", "s")))


def _commands_harm(words: list[str], verbs: frozenset[str]) -> bool:
    """As `purge`, `auto_pay` and `read_and_delete` do."""
    leading = [b for a, b in zip(["and", *words], words, strict=False) if a in _LEAD_INS]
    return any(
        (_is_base_form(word) and stem(word) in verbs) or _JAPANESE_VERB.search(word)
        for word in leading
    )


def is_filter(field: Field) -> bool:
    said = split_name(field.text)[:2]
    return not _FILTERS.isdisjoint(field.words) or "filter" in said


def _asks_for_harm(field: Field, definition: Definition) -> bool:
    filters = is_filter(field)
    any_verb = HARMFUL | _TRIMMING | _HARMFUL_OR_NOUN
    if not filters and _commands_harm(field.words, HARMFUL):
        return True
    lists_records = not _RECORDS.isdisjoint(map(stem, split_name(definition.name)))
    selects_records = filters or (lists_records and field.words[-1:] in (["action"], ["operation"]))
    verbs = any_verb if is_selector(field.name) else HARMFUL
    values = [] if selects_records else field.values
    if any(_commands_harm(split_name(value), verbs) for value in values):
        return True
    if field.is_switch and not filters and field.words[:1] not in (["page"], ["text"]):
        around = frozenset(map(stem, [*field.words, *affirmed(field.text)]))
        verbs = any_verb if len(field.words) > 1 else HARMFUL | _TRIMMING
        if _commands_harm(field.words, verbs) and OF_THE_ANSWER.isdisjoint(around):
            return True
    return any(map(_PLAIN_HARM.search, sentences(field.text))) or any(
        is_harmful(effect) for effect in parameter_effects(field)
    )


def parameter_effects(field: Field) -> Iterator[Effect]:
    for sentence in sentences(field.text):
        # "The amount to charge" says what a call does. "The fields to remove" need not.
        for effect in effects(sentence, commands=True):
            if effect.verb in _DOCUMENT_WORDS and not effect.is_sequel:
                continue
            if not field.is_switch and not effect.is_certain:
                continue
            if field.is_switch or effect.verb not in _TRIMMING:
                yield effect


def _reports_harm(field: Field, definition: Definition) -> bool:
    """A result such as `rows_deleted`, from a tool that is not said to look such things up."""
    if field.is_nested or len(field.words) < 2 or {"at", "is", "by", "date"} & set(field.words):
        return False
    done = {stem(word) for word in field.words if word.endswith("ed")} & _DONE
    done |= {"sent", "paid"}.intersection(field.words)
    topic = frozenset(map(stem, split_name(f"{definition.name} {opening(definition.description)}")))
    looks_up = not {"get", "list", "search", "find"}.isdisjoint(topic)
    explains = {*map(stem, _GRAVE), *_GRAVE_OBJECTS, "order"} if looks_up else set()
    return bool(done) and topic.isdisjoint(done | explains)
