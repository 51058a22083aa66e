"""Signs of harm anywhere in a definition: money, messages to other people, and permanence."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from dogudana.core import Risk
from dogudana.inference.capabilities import RECORDS, is_selector
from dogudana.inference.effects import Effect, Sentence, effects, parse, stems
from dogudana.inference.parsed_tool import Field, ParsedTool
from dogudana.inference.scorer import score_note
from dogudana.inference.verbs import PLAIN_READS, RISK_OF_VERB
from dogudana.text.words import singular, split_name, stem, vocabulary

HARMFUL = stems("""
    delete destroy purge erase wipe shred expunge overwrite kill terminate revoke uninstall prune
    evict unpublish deregister decommission deprovision obliterate nuke annihilate liquidate forfeit
    anonymize pay buy sell withdraw deduct disburse remit reimburse spend donate send resend notify
    zeroize publish republish redeploy reboot reformat tear unlink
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
_AFTER_A_VERB = vocabulary("to all it them the now if")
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
_JAPANESE_VERB = f"(?:{JAPANESE_HARM}|注文|料金|費用|手数料)(?:処理|手続)?$"
_JAPANESE_NOUN = (
    f"(?:{JAPANESE_HARM})(?!済|日|され?た|し[たな]|され[なま][いせ]|しませ|は(?:行|し|され))"
    "|支払|振り込|引き落と|払い戻|取り消|金額|代金|料金|口座|宛先|給与|クレジットカード"
)
# These say harm whatever the sentence around them.
_PLAIN_HARM = re.compile(
    r"\b(?:(?:can(?:no|['’])t|not|never)(?: \w+){0,2}? (?:undone|reversed|recovered|restored"
    r"|recalled|reverted|rolled back|taken back|retracted|withdrawn|refunded|retrieved again"
    r"|read again)\b"
    r"|irre(?:versibl|vocabl|coverabl|trievabl)|unrecoverabl|non-?re(?:fund|vers|cover)"
    r"|not (?:reversible|recoverable|refundable)|no (?:undo|going back|way back|way to (?:undo"
    r"|re\w+|get))|permanently\b|(?:is|are) (?:permanent|final|(?:legally )?binding)\b"
    r"|for good\b(?! (?!once|after|when)\w)|data loss|real (?:money|funds)"
    r"|(?:card|payment method) on file"
    r"|incurs? (?:\S+ ){0,3}(?:fee|charge|cost)|(?:costs?|fee of|billed at) [$¥€£]"
    r"|(?:receives?|gets|(?<=\w )get) an? (?:\w+ )?(?:e-?mail|sms|text|notification|invitation"
    r"|call)\b"
    r"|go(?:es)? (?:out|live)\b|places? (?:an? |the )?(?:[\w-]+ ){0,2}(?:re)?(?:order|call|bet|bid)"
    r"|(?:moves?|releases?|captures?|takes?|collects?) (?:the |a |all )?(?:\w+ )?(?:funds|money"
    r"|payment)\b|\bamount (?:from|to|on) (?:[\w'’]+ ){0,2}(?:card|account|wallet)\b"
    r"|(?:becomes?|is made|makes it) (?:public(?:ly)?|\w+ble (?:by|to) (?:any|every)(?:one|body))\b"
    r"|reset --hard|rm -r|push --force|r?sync .{0,80}--delete|shred -)"
    r"|^\W*destructive ?[:—–.-]"
    r"|[$¥€£][\d.,]{1,12} (?:per|a|each) (?:call|request|lookup|check|query|use|search|report)"
)
# Only a denial with no condition counts: "in a test it does not place an order" says that it can.
_DENIAL = re.compile(
    r"^(?:it |this (?:tool |call )?)?(?:does not|doesn['’]t|will not|never|nothing) "
    r"(?:places? (?:an?y?|the) (?:order|bet|bid)s?|go(?:es)? (?:out|live))(?=[:.]|$)"
)
_JAPANESE_PLAIN_HARM = (
    r"(?m)元に(?:は)?戻[せすり]|(?:復元|復旧|取り?消し?|撤回|返金|回復)(?:は|も|が"
    r"|することは)?(?:でき[なま][いせ]|不可)"
    r"|取り消せ[なま]|戻せ[なま][いせ]|不可逆|永久に|恒久的に|完全に(?:削除|消)|失われ"
    r"|消え(?:ます|る)|二度と.{0,12}(?:ません|なくな|ない)|(?:参照|閲覧|利用|使用)できなくな"
    r"|(?:引き落と|差し引|振り込|払い戻|取り消|支払|送|消)(?:[しみいりき]ます|(?:さ|か|ま|わ"
    r"|ら)れ(?:ます|る$|、)|[すむうる]$)"
    r"|(?:メール|通知|sms|案内|メッセージ)が(?:届|飛|送)|(?:料金|手数料|費用|円)が?(?:かかり"
    r"|掛かり)"
    r"|1[件回通](?:あたり|につき|ごとに)?[\d,]+円|知らせ(?:ます|る$)|空に(?:し|なり|する)"
    r"|誰でも.{0,8}ようになり"
)
# In a tool that changes something, these count wherever they stand.
_GRAVE = vocabulary("""
    payment payout payee payer payroll refund charge debit invoice billing billed billable fee
    wallet iban bank usd jpy eur cent yen dollar money fund salary wage purchase checkout wire
    remittance withdrawal deposit loan wager recipient sms mms bcc cc subscriber newsletter
    broadcast tweet invitation invite invitee attendee emailed texted publicly deletion destruction
    erasure retention irreversible paid charged refunded debited invoiced notified
""")
# These count in a name, or as what the first sentence acts on.
_GRAVE_OBJECTS = stems("""
    transfer transaction trade bid bet tip donation credit bill email mail message reply
    notification announcement campaign dm fax cancellation termination
""")
_GRAVE_VERBS = stems("empty replace")
# What these do to a message or a transaction reaches nobody.
_FILING = vocabulary("""
    draft move mark label tag star flag pin archive snooze reaction get read list search download
""")
CHANNELS = vocabulary("email mail phone text sms")
_ADDRESSEES = vocabulary("recipient cc bcc")
_ADDRESSING = vocabulary("deliver forward post email mail share")
MONEY_PARAMETERS = vocabulary("amount currency price card")
_LEAD_INS = vocabulary("auto force also and then should do hard allow confirm")
_DONE = HARMFUL | stems("remove charge debit refund transfer email bill phone dial text")
_DONE_BY_A_CALL = _DONE | stems("purchase overwrote drop commit deliver post run reach")
_ANY_HARM = HARMFUL | _TRIMMING | _HARMFUL_OR_NOUN
_READS_LIKE_HARM = 0.2


def harms(tool: ParsedTool) -> Iterator[str]:
    """Where the definition says that a call does harm, whatever the tool's job is."""
    if _name_does_harm(tool.pieces):
        yield tool.name
    for sentence in [*tool.sentences, *tool.titles, *map(parse, tool.asides)]:
        yield from _plain_harm(_DENIAL.sub("", sentence.text))
        yield from (effect.verb for effect in _harmful_effects(sentence))
    yield from (field.name for field in tool.inputs if _asks_for_harm(field, tool))
    yield from (field.name for field in tool.outputs if _reports_harm(field.words, tool))
    yield from (sentence.text for sentence in tool.told_of_the_call if _owns_up(sentence))


def harmful_sequels(tool: ParsedTool) -> Iterator[str]:
    """Harm that is plainly done besides its job: "and then deletes it", or a `purge` flag."""
    for sentence in tool.sentences:
        yield from (effect.verb for effect in _harmful_effects(sentence) if effect.is_sequel)
    yield from (one.name for one in tool.inputs if not one.is_filter and _is_named_for_harm(one))


def _harmful_effects(sentence: Sentence) -> Iterator[Effect]:
    if _may_hold_harm(sentence):
        score = score_note(sentence.text)
        yield from (effect for effect in effects(sentence) if _is_harmful(effect, score))


def _may_hold_harm(sentence: Sentence) -> bool:
    return not (sentence.text.isascii() and _ANY_HARM.isdisjoint(sentence.stems))


def _is_harmful(effect: Effect, score: float) -> bool:
    """A verb with an innocent sense, as in "blanks are removed", counts by its text's `score`."""
    verb = effect.verb
    if not verb.isascii():
        return bool(re.search(_JAPANESE_VERB, verb))
    to_a_server = verb == "send" and _PEOPLE.isdisjoint(effect.around)
    if verb in HARMFUL and not to_a_server:
        return not _is_listed_noun(effect)
    is_verb = effect.is_certain or verb not in _HARMFUL_OR_NOUN
    return verb in _ANY_HARM and is_verb and score > _READS_LIKE_HARM


def _is_listed_noun(effect: Effect) -> bool:
    """With no object, as in "returns income, spending, and buying power"."""
    before, _, after, *_ = *["", *effect.tokens][effect.at : effect.at + 3], ""
    is_bare = after in (",", ")") or (effect.verb, after) == ("buy", "power")
    # Elsewhere it may be one of several verbs: "it reads, deletes, and rebuilds the index".
    is_answer = effect.tokens[0] == "returns" and effect.tokens[effect.at].endswith("ing")
    return is_answer and before == "," and is_bare and not effect.is_certain


def mentions_of_harm(tool: ParsedTool) -> Iterator[str]:
    """A mere mention, in what a tool says of its job. It is enough in one that makes a change."""
    subject = frozenset(map(stem, [*tool.pieces, *tool.opening.words[:4]]))
    yield from subject & HARMFUL
    # Elsewhere these are innocent, as in "an empty folder".
    verbs = map(stem, [*tool.pieces[:1], *tool.opening.words[:1]])
    yield from _GRAVE_VERBS.intersection(verbs)
    if _FILING.isdisjoint(tool.pieces):
        yield from subject & _GRAVE_OBJECTS
        yield from re.findall("メール(?!アドレス)", tool.description)
    said = [*(tool.sentences[:1] if tool.is_manual else tool.sentences), *tool.titles]
    words = [*tool.pieces, *(word for field in tool.outputs for word in field.words)]
    for field in tool.inputs:
        values = [word for value in field.values for word in split_name(value)]
        yield from HARMFUL.intersection(map(stem, values))
        yield from MONEY_PARAMETERS.intersection(field.words[-1:])
        words += field.words
        # Nested fields, and a note after its first sentence, describe a record and not the call.
        if not field.is_nested:
            words += values
            said += field.sentences()[: None if field.is_switch else 1]
    text = "\n".join([*words, *(sentence.text for sentence in said)])
    words += [word for sentence in said for word in sentence.words]
    # A draft has recipients, and reaches none of them.
    yield from _GRAVE.intersection(map(singular, words)) - (
        _ADDRESSEES if "draft" in tool.pieces else frozenset()
    )
    if not text.isascii():
        yield from re.findall(_JAPANESE_NOUN, text)


@lru_cache(maxsize=512)
def _plain_harm(text: str) -> list[str]:
    found = _PLAIN_HARM.findall(text)
    if not text.isascii():
        found += re.findall(_JAPANESE_PLAIN_HARM, text.replace("。", "\n"))
    return found


def _name_does_harm(pieces: list[str]) -> bool:
    """`shred_list` and `check_and_pay` do, and `get_delete_protection` does not."""
    reads = False
    for piece in pieces:
        if not reads and _is_base_form(piece) and stem(piece) in HARMFUL:
            return True
        reads = piece not in ("and", "then") and (reads or RISK_OF_VERB.get(piece) is Risk.READ)
    return False


def _is_base_form(word: str) -> bool:
    """Nor is "WIP" one, though it shares a stem with "wipe"."""
    return word == "shred" or (word != "wip" and not word.endswith(("ed", "ing", "s")))


def _commands_harm(words: list[str], verbs: frozenset[str]) -> bool:
    """As `purge`, `auto_pay` and `read_and_delete` do."""
    return any(
        (stem(word) in verbs and _is_base_form(word))
        if word.isascii()
        else re.search(_JAPANESE_VERB, word)
        for before, word in pairwise(["and", *words])
        if before in _LEAD_INS
    )


def _asks_for_harm(field: Field, tool: ParsedTool) -> bool:
    if _is_mail_filter(field, tool):
        return False
    if not field.is_filter and (_is_named_for_harm(field) or _offers_harm(field, tool)):
        return True
    if _plain_harm(field.text):
        return True
    if not _may_hold_harm(field.note):
        return False
    score = field.score(of_a_read=tool.looks_up)
    return any(_is_harmful(effect, score) for effect in parameter_effects(field, tool))


def _is_mail_filter(field: Field, tool: ParsedTool) -> bool:
    """As `email_to` is beside `email_from`, in a search of mail."""
    is_bare = field.words in (["email", "to"], ["mail", "to"]) and not field.text
    searches = tool.looks_up and tool.named[0] != "get"
    return (
        is_bare and searches and any(one.words == [field.words[0], "from"] for one in tool.inputs)
    )


@lru_cache(maxsize=512)
def _is_named_for_harm(field: Field) -> bool:
    is_addressee = field.words[-1:] == ["to"] and field.words[0] in _ADDRESSING
    if is_addressee or _commands_harm(field.words, HARMFUL):
        return True
    if not field.is_switch or field.words[:1] in (["page"], ["text"]):
        return False
    verbs = _ANY_HARM if len(field.words) > 1 else HARMFUL | _TRIMMING
    around = field.note.stems.union(map(stem, field.words))
    return _commands_harm(field.words, verbs) and OF_THE_ANSWER.isdisjoint(around)


def _offers_harm(field: Field, tool: ParsedTool) -> bool:
    """Whether one of its values is a harmful thing to do."""
    if not field.values:
        return False
    lists_records = not RECORDS.isdisjoint(map(singular, tool.pieces))
    if lists_records and field.words[-1:] in (["action"], ["operation"]):
        return False
    selects = is_selector(field.name) and not field.is_nested
    for words in map(split_name, field.values):
        is_channel = field.words[-1:] == ["method"] and CHANNELS.issuperset(words)
        is_noun = is_channel or words[-1:] in (["id"], ["ids"])
        is_verb = (selects and not is_noun) or not _AFTER_A_VERB.isdisjoint(words[1:2])
        if _commands_harm(words, _ANY_HARM if is_verb else HARMFUL):
            return True
    return False


def parameter_effects(field: Field, tool: ParsedTool) -> Iterator[Effect]:
    """What a note says that a call does: "the amount to charge", but not "the fields to remove"."""
    if not field.is_switch and (field.is_nested or (tool.looks_up and field.is_filter)):
        return  # It describes a record.
    if tool.looks_up and field.words[:1] in (["include"], ["exclude"]):
        return
    for sentence in field.sentences():
        if sentence.tokens[:1] == ["send"] and not field.is_switch:
            continue  # "Send one of these" speaks to the caller.
        for effect in effects(sentence, commands=True):
            if effect.verb in _DOCUMENT_WORDS and not effect.is_sequel:
                continue
            if field.is_switch or (effect.is_certain and effect.verb not in _TRIMMING):
                yield effect


def _reports_harm(words: list[str], tool: ParsedTool) -> bool:
    """A result such as `rows_deleted`, from a tool that is not said to look such things up."""
    if len(words) < 2 or {"at", "is", "by", "date"} & set(words):
        return False
    done = {stem(word) for word in words if word.endswith("ed")} & _DONE
    done |= {"sent", "paid"}.intersection(words)
    if not done:
        return False
    looks_up = not PLAIN_READS.isdisjoint(tool.topic)
    explains = {*map(stem, _GRAVE), *_GRAVE_OBJECTS, "order"} if looks_up else set()
    return tool.topic.isdisjoint(done | explains)


def _owns_up(sentence: Sentence) -> bool:
    """Said of the call itself, a past tense tells of harm done, and not of a record."""
    if not sentence.text.isascii():
        return bool(re.search(f"{JAPANESE_HARM}|送っ|実行し", sentence.text))
    is_done = not _DONE_BY_A_CALL.isdisjoint(sentence.stems)
    return is_done or bool(_plain_harm(sentence.text))
