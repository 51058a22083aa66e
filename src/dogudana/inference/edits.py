"""Recognising an everyday edit: a change that stays in the user's workspace and can be put back."""

import re

from dogudana.core import Risk
from dogudana.inference.effects import Effect, stems
from dogudana.inference.harm import OF_THE_ANSWER, parameter_effects
from dogudana.inference.lookups import DETERMINERS, HANDING, NO_VERBS
from dogudana.inference.parsed_tool import ParsedTool
from dogudana.inference.verbs import RISK_OF_VERB, RUNNING, VERB_OF_STEM, cjk_verbs
from dogudana.text.words import singular, stem, vocabulary

# Verbs that tell how a tool answers, and not what it changes.
_DESCRIBING = HANDING | stems("""
    include contain support accept use require need allow offer handle cover sort order group rank
    limit omit exclude skip ignore match follow resolve format paginate cache truncate keep preserve
    indicate highlight surface reveal expose mention note carry hold have has mean represent respect
    default fall fail raise throw try retry select choose pick combine derive infer treat normalize
    map yield output emit load enable let make work apply add call pass specify know understand
    suggest flag name cite walk traverse iterate reflect depend vary differ respond receive gather
    collect expand trim strip cap mask redact escape score weigh evaluate review confirm ensure test
    append attach set fill populate calculate build do does run perform is are then all and its plus
    across per reload refresh succeed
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
    seat tier quota api endpoint vehicle firmware cluster deployment migration forwarding
""")
# A record of one of these is everyday. Doing something else to them is not.
_OUTSIDERS = stems("customer supplier vendor carrier")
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
_WRITING = stems("write update create modify change mark")
_PLAIN_EDITS = vocabulary("create add insert append update edit modify rename duplicate")
_CAPTIONS = vocabulary("title description note label color colour tag")


def side_effects(tool: ParsedTool) -> list[str]:
    """The verbs, known to us or not, for what a call changes."""
    # Only a verb that we know stands out from a manual's talk of its field.
    found = [one for one in tool.effects if not tool.is_manual or _stands_out(one)]
    changes = [effect.verb for effect in found if _changes(effect)]
    for field in tool.inputs:
        if field.is_switch and not field.is_filter:
            leading = {*map(stem, field.note.words[:4])}
            said = filter(_changes, parameter_effects(field, tool))
            changes += [one.verb for one in said if one.is_sequel or one.verb in leading]
            changes += _WRITING.intersection(map(stem, [*field.words[:1], *field.note.words[:1]]))
    return changes


def is_everyday_edit(tool: ParsedTool, verbs: list[str], changes: list[str]) -> bool:
    """Whether it plainly edits, or acts on something known to be harmless, and does no more."""
    if _is_sensitive(tool) or not all(
        _is_editing(v) or v in map(stem, tool.named) for v in changes
    ):
        return False
    leading = tool.opening.words[:1] or tool.pieces[:1]
    if not verbs and EDITING.union(HANDING, _ALSO_EDITING).isdisjoint(map(stem, leading)):
        return False
    return bool(
        tool.looks_up
        or _keeps_a_record(tool, verbs)
        or _EVERYDAY_VERBS.intersection(verbs[:1])
        or _EVERYDAY.intersection(map(stem, [*tool.pieces, *tool.opening.words[1:5]]))
        or _JAPANESE_EVERYDAY.search(f"{tool.name} {tool.opening.text}")
    )


def _keeps_a_record(tool: ParsedTool, verbs: list[str]) -> bool:
    """Whatever its noun, a thing that is plainly edited and given a title or notes is a record."""
    is_plain = (tool.said or not tool.description) and _PLAIN_EDITS.intersection(tool.named)
    if not is_plain or not EDITING.issuperset(map(stem, verbs)):
        return False
    if tool.pieces == ["edit"]:
        return any("path" in field.words for field in tool.inputs)
    return any(_CAPTIONS.intersection(map(singular, field.words[-1:])) for field in tool.inputs)


def _is_sensitive(tool: ParsedTool) -> bool:
    subject = [*tool.pieces, *tool.opening.words]
    inputs = (word for field in tool.inputs for word in field.words)
    return bool(
        _SENSITIVE.intersection([*subject, *map(singular, subject)])
        or (tool.topic & _OUTSIDERS and _OUTSIDERS.isdisjoint(map(stem, tool.pieces[-1:])))
        or _SENSITIVE_NAMES.intersection(map(singular, tool.pieces))
        or _SENSITIVE_INPUTS.intersection(map(singular, inputs))
        or _JAPANESE_SENSITIVE.search(f"{tool.name} {tool.description}")
    )


def _stands_out(effect: Effect) -> bool:
    is_known = effect.verb in VERB_OF_STEM or not effect.verb.isascii()
    return is_known and effect.is_sequel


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
    is_about_the_world = effect.is_passive and OF_THE_ANSWER.isdisjoint(effect.around)
    if verb in NO_VERBS or verb in DETERMINERS:
        return False
    if known := VERB_OF_STEM.get(verb):
        acts = effect.is_sequel or not effect.is_passive or is_about_the_world
        return acts and RISK_OF_VERB[known] is not Risk.READ and known not in RUNNING
    return effect.is_sequel
