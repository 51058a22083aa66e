"""What is positively recognised as harmless: a read, or an everyday change."""

import re
from itertools import takewhile

from dogudana.core import Definition, Risk
from dogudana.inference.capabilities import fields_of
from dogudana.inference.effects import Effect, affirmed, effects, sentences
from dogudana.inference.harm import OF_THE_ANSWER, parameter_effects, stems
from dogudana.inference.verbs import (
    ALSO_NOUNS,
    ONLY_VERBS,
    RISK_OF_VERB,
    RUNNING,
    VERB_OF_STEM,
    cjk_verbs,
    name_verbs,
    opening,
    said_verbs,
)
from dogudana.schema.parameters import pieces_of
from dogudana.schema.walk import required_of
from dogudana.text.words import singular, split_name, stem, vocabulary

# A name that ends in one of these, and has no verb, only tells something.
_FACTS = vocabulary("""
    status info information stat statistic history log detail summary metadata schema metric doc
    documentation version health tree overview balance price weather snapshot screenshot usage blame
    analytic report result data insight trend ranking breakdown changelog diagnostic guide
    capability analysis timeline comparison structure context doctor screen
""")
# Without a description, these may as well be what an unknown verb acts on: `expire_data`.
_STORED = vocabulary("history log data snapshot balance price doc version result schema report")
# What these take or open, they hand to the caller.
_HANDING = stems("take capture export dump print give report generate open present produce pull")
_TELLING = vocabulary("""
    is has can whether what which who how where current latest recent nearest
""")
PLAIN_READS = vocabulary("get list search find")
# Running one of these is a way to read.
_INQUIRIES = vocabulary("audit report search diagnostic info status analysis lookup")
_WRITERS_INPUTS = vocabulary("dryrun confirm idempotencykey apply")
_NOUN_PHRASE = re.compile(r"\w+s (?:of|for|in|on|by|from|about|that)\b")
# A verb that reads in a description may act in a name: "Returns the order", but `return_order`.
_ACTING_NAME = re.compile(
    r"check (?:in|out|off)\b|(?:return|provide|answer) "
    r"|(?:show|display) (?:message|alert|notification|banner)$"
    r"|(?:ping|tell|ask|greet|poll) (?:\w+ )?(?:team|user|customer|client|member|owner|expert|all)"
)
# Generating an image or a key leaves something behind; generating one of these does not.
_TEXTS = vocabulary("""
    code snippet password uuid chart graph diagram summary locator query sql hash url regex type
""")
_SAYS_READ_ONLY = re.compile(
    r"(?:^|[.(\[] ?|\bis )read[- ]?only(?:[.)\]:;,]|$)|no side[- ]effects|読み?取り?専用|参照専用"
    r"|参照のみ|\bmakes no changes\b"
    r"|\b(?:does not|doesn't|never) (?:change|modif(?:y|ie))s? anything",
    re.I,
)
_SAVES = re.compile(
    r"\b(?:sav(?:e|ed|ing)|writ(?:e|ten)|output|destination|download)\b|保存|出力先", re.I
)
_PLACES = vocabulary("path file filename dir directory folder")
_DETERMINERS = vocabulary("a an the this one all every any your")
_HARMLESS = re.compile(r"\btest (?:\w+ )?connection|\brandom\b|(?:thinking|reasoning)$")

# Verbs that tell how a tool answers, and not what it changes.
_DESCRIBING = _HANDING | stems("""
    include contain support accept use require need allow offer handle cover sort order group rank
    limit omit exclude skip ignore match follow resolve format paginate cache truncate keep preserve
    indicate highlight surface reveal expose mention note carry hold have has mean represent respect
    default fall fail raise throw try retry select choose pick combine derive infer treat normalize
    map yield output emit load enable let make work apply add call pass specify know understand
    suggest flag name cite walk traverse iterate reflect depend vary differ respond receive gather
    collect expand trim strip cap mask redact escape score weigh evaluate review confirm ensure test
    append attach set fill populate calculate build do does run perform is are then all and its plus
    across per
""")
_JAPANESE_DESCRIBING = re.compile(
    "(?:指定|使用|利用|対応|出力|提供|生成|省略|除外|ソート|フィルタ|フィルター|フィルタリング"
    "|整形|表現|"
    "意味|該当|一致|適用|無視|制限|選択|入力|判断|評価|特定|推奨|提案|サポート|説明|案内|予測|調査"
    "|検出|"
    "識別|把握|収集|分類|抜粋|確保|優先|考慮|存在|必要|可視化|展開|提示|紹介|解説|分割|並替"
    "|カウント)$"
)
# A change to one of these stays in the user's own workspace, and can be put back.
_EVERYDAY = stems("""
    note memo notebook task todo subtask checklist reminder issue ticket bug epic story sprint
    milestone project board card column section list item label tag category folder directory file
    document doc page wiki article draft template comment discussion thread reaction emoji review
    branch commit repository repo pull request gist snippet fork worklog attachment link bookmark
    favorite star pin watcher assignee priority title name description text paragraph heading table
    row cell sheet spreadsheet worksheet workbook range formula slide presentation shape image
    picture chart graph diagram dashboard panel widget view filter report annotation highlight style
    font color colour theme layout format header footer footnote border frame layer component canvas
    node entity relation relationship observation memory knowledge fact thought entry record field
    property metadata contact company lead engagement association calendar event goal habit journal
    timer playlist track album collection library dataset experiment prompt tab window viewport
    browser element mouse cursor screenshot snapshot trace tracing recording video audio pdf
    workspace space form question preference language locale timezone profile avatar cart wishlist
    recipe feedback idea outline summary block content index variable feature requirement test case
    scene object material sprite map marker session context cookie storage read unread progress
    version release iteration topic glossary term flashcard deck asset media photo icon number
    status mail email message
""")
_JAPANESE_EVERYDAY = re.compile(
    "メモ|ノート|タスク|課題|チケット|ラベル|タグ|カテゴリ|フォルダ|ファイル|文書|ドキュメント"
    "|ページ|記事|"
    "下書き|コメント|ブックマーク|お気に入り|リマインダ|予定|既読|未読|プロジェクト|シート"
    "|スライド|日報|"
    "日記|議事録|テンプレート|リスト|タイトル|名前|レコード|リンク|画像|グラフ|カート|笔记|任务"
    "|文档|文件"
)
_EVERYDAY_VERBS = vocabulary("""
    hover scroll navigate click drag tap swipe resize star unstar pin unpin label tag untag bookmark
    remember memorize mkdir reorder rename react stage unstage stash commit snooze mute unmute login
    logout authenticate
""")
# Whatever else is everyday about a change, these make it one for a person to judge.
_SENSITIVE = vocabulary("""
    permission role admin administrator privilege acl ownership collaborator password credential
    secret mfa 2fa firewall dns certificate policy protection production prod webhook cron public
    visibility grant share suspend deactivate approve approval order booking reservation
    subscription contract legal tax patient dose dosage medication prescription valve door alarm
    seat tier quota api endpoint vehicle firmware cluster deployment migration forwarding customer
    supplier vendor carrier
""")
_JAPANESE_SENSITIVE = re.compile(
    "権限|管理者|パスワード|本番|共有|承認|注文|予約|契約|申請|患者|投与|処方|解錠|顧客|取引先"
    "|全員|社外|外部"
)
EDITING = stems("""
    create add insert update set edit modify change save store append prepend rename copy duplicate
    attach link mark tag label assign move put write record log select open close clear remove
    replace keep leave merge place position convert upload import capture extend enable disable
    download compress
""")
_SENSITIVE_NAMES = vocabulary("account bucket server instance device plan access key")
_SENSITIVE_INPUTS = vocabulary("force permanent production admin sudo signer guest phone")
_ALSO_EDITING = stems("format draft compose bookmark highlight type new draw comment sort")
_NO_VERBS = vocabulary("""
    a an the of for in on by from about that with and or to given when if use all this per
""")


def own_verbs(definition: Definition) -> tuple[str, ...]:
    """The verbs of the name and of the first sentence, less those that the other shows as nouns."""
    named, said = name_verbs(definition.name), said_verbs(definition.description)
    if not named or named[:1] == said[:1]:
        return *named, *said
    if not said:
        if _opens_with_unknown_verb(definition):
            # In `grade_answer`, "Grades an answer", what looked like the verb is its object.
            return tuple(verb for verb in named if RISK_OF_VERB[verb] is not Risk.READ)
        is_noun = named[0] in ALSO_NOUNS and RISK_OF_VERB[named[0]] is not Risk.READ
        return named[1:] if is_noun and _opens_as_answer(definition) else named
    if all(RISK_OF_VERB[verb] is Risk.READ for verb in said):
        # `tag_objects` and `login_status`, where each is said to get something.
        qualifies = named[0] not in ONLY_VERBS and pieces_of(definition.name)[-1] in _FACTS
        return *(named[1:] if named[0] in ALSO_NOUNS or qualifies else named), *said
    if named[0] in PLAIN_READS and _NOUN_PHRASE.match(opening(definition.description)):
        return *named, *said[1:]  # `list_replies`, "Replies for a message".
    return *named, *said


def only_tells(definition: Definition, *, runs: bool) -> bool:
    """With no verb that reads or writes: whether all else shows a read."""
    pieces = [piece for piece in pieces_of(definition.name) if piece != "tool"] or [""]
    if runs:
        return pieces[-1] in _INQUIRIES
    if _HARMLESS.search(" ".join(pieces)) or _SAYS_READ_ONLY.search(definition.description):
        return True
    if "generate" in pieces:
        return pieces[-1] in _TEXTS and not _SAVES.search(definition.description)
    if _opens_with_unknown_verb(definition):
        return False
    if pieces[0] in _TELLING or _opens_as_answer(definition):
        return True
    sentence = opening(definition.description)
    if not sentence:
        return pieces[-1] in _FACTS - _STORED or (len(pieces) == 1 and pieces[0] in _FACTS)
    # A Japanese verb follows its object: in 確認メールを出します, 確認 is no verb.
    if not sentence.isascii() and (verbs := cjk_verbs(sentence.rpartition("を")[2])):
        return all(RISK_OF_VERB[verb] is Risk.READ for verb in verbs)
    return pieces[-1] in _FACTS or singular("".join(split_name(sentence)[-1:])) in _FACTS - _STORED


def changes_all_the_same(definition: Definition, verbs: list[str]) -> bool:
    """Whether a tool whose verbs only read shows some other sign of a change."""
    if _converts_record(definition, verbs):
        return True
    if not PLAIN_READS.isdisjoint(verbs) or verbs[:1] == ["validate"]:
        return False
    inputs = ("".join(pieces_of(name)) for name in definition.parameters)
    name = " ".join(split_name(definition.name))
    return bool(_ACTING_NAME.match(name)) or not _WRITERS_INPUTS.isdisjoint(inputs)


def leaves_files(definition: Definition) -> bool:
    """Whether what it reads goes to the disk rather than to the caller."""
    pieces = split_name(definition.name)
    if "git" in pieces and "fetch" in pieces:
        return True
    downloads = "download" in name_verbs(definition.name)
    if downloads and re.search(r"\b(?:disk|local|sav)|保存", definition.description):
        return True
    return any(
        _SAVES.search(" ".join([*field.words, field.text[:120]]))
        for field in fields_of(definition.input_schema)
        if _PLACES.intersection(field.words[-1:]) and field.takes_text
    )


def side_effects(definition: Definition) -> list[str]:
    """The verbs, known to us or not, for what a call does besides answering."""
    found = [one for sentence in sentences(definition.description) for one in effects(sentence)]
    switches = (field for field in fields_of(definition.input_schema) if field.is_switch)
    found += [one for field in switches for one in parameter_effects(field)]
    return [effect.verb for effect in found if _changes(effect)]


def is_everyday_change(definition: Definition, verbs: list[str]) -> bool:
    """Whether it acts on something known to be harmless, and does nothing else that is unknown."""
    sentence = opening(definition.description)
    named = split_name(definition.name)
    inputs = [word for field in fields_of(definition.input_schema) for word in field.words]
    subject = [*named, *affirmed(sentence)]
    if _SENSITIVE.intersection([*subject, *map(singular, subject)]):
        return False
    if _SENSITIVE_INPUTS.intersection(map(singular, inputs)):
        return False
    if _SENSITIVE_NAMES.intersection(map(singular, named)):
        return False
    if _JAPANESE_SENSITIVE.search(f"{definition.name} {definition.description}"):
        return False
    if not all(map(_is_editing, side_effects(definition))):
        return False
    leading = affirmed(sentence)[:1] or named[:1]
    if not verbs and EDITING.union(_HANDING, _ALSO_EDITING).isdisjoint(map(stem, leading)):
        return False
    return bool(
        _EVERYDAY_VERBS.intersection(verbs[:1])
        or _EVERYDAY.intersection(map(stem, [*named, *affirmed(sentence)[1:5]]))
        or _JAPANESE_EVERYDAY.search(f"{definition.name} {sentence}")
    )


def _is_editing(verb: str) -> bool:
    if not verb.isascii():
        return bool(cjk_verbs(f"{verb}に")) and "execute" not in cjk_verbs(verb)
    return verb in EDITING


def _changes(effect: Effect) -> bool:
    verb = effect.verb
    if not verb.isascii():
        reads = [RISK_OF_VERB[known] is Risk.READ for known in cjk_verbs(verb)[-1:]]
        return not (any(reads) or _JAPANESE_DESCRIBING.search(verb))
    if verb in _DESCRIBING or not effect.is_certain:
        return False
    is_about_the_world = effect.is_passive and OF_THE_ANSWER.isdisjoint(map(stem, effect.clause))
    if verb in _NO_VERBS or verb in _DETERMINERS:
        return False
    if known := VERB_OF_STEM.get(verb):
        acts = effect.is_sequel or not effect.is_passive or is_about_the_world
        return acts and RISK_OF_VERB[known] is not Risk.READ and known not in RUNNING
    return effect.is_sequel


def _opens_with_unknown_verb(definition: Definition) -> bool:
    """As "Grades an answer" does, and "Expire customer data" for `expire_data`."""
    words = [word for word in split_name(opening(definition.description)) if word[-2:] != "ly"]
    if not words or not words[0].isascii() or said_verbs(definition.description):
        return False
    first = stem(words[0])
    if first in _HANDING or words[0] in _TELLING or words[0] in _NO_VERBS:
        return False
    leading = takewhile(lambda piece: piece not in RISK_OF_VERB, split_name(definition.name)[:-1])
    is_third_person = words[0].endswith("s") and singular(words[0]) not in _FACTS
    return (
        not _DETERMINERS.isdisjoint(words[1:2])
        or first in map(stem, leading)
        or (is_third_person and words[2:3] in (["from"], ["to"]))
        or (
            is_third_person and _NO_VERBS.isdisjoint(words[1:2]) and not name_verbs(definition.name)
        )
    )


def _opens_as_answer(definition: Definition) -> bool:
    """As "Whether the job is done", "Latest deploys" and "Status of a sync" do."""
    first, second, *_ = *split_name(opening(definition.description)), "", ""
    return first in _TELLING or (singular(first) in _FACTS and second in ("of", "for", "about"))


def _converts_record(definition: Definition, verbs: list[str]) -> bool:
    """Converting a value gives another; converting what has an id changes it where it is kept."""
    ends = (split_name(name)[-1:] for name in required_of(definition.input_schema))
    return verbs[:1] == ["convert"] and any(end in (["id"], ["iid"]) for end in ends)
