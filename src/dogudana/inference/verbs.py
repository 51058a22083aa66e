"""What the verbs in tools' names and descriptions say about their effect."""

import re
from functools import lru_cache
from itertools import pairwise

from dogudana.core import Risk
from dogudana.text.words import split_name, stem, vocabulary

_READING = vocabulary("""
    get list search find read fetch query retrieve lookup look show view describe check count
    inspect browse explore analyze analyse calculate calc compute compare validate verify estimate
    preview summarize summarise explain detect diff grep glob ls cat stat whoami ping echo peek
    discover identify locate recommend suggest predict forecast measure parse lint examine audit
    diagnose geocode recall tail think assess classify determine obtain enumerate filter aggregate
    decode encode ask help scan research scrape exists consult display provide return extract wait
    assert observe poll see tell answer investigate demonstrate convert render visualize
    introspect download subtract multiply divide simplify translate interpolate tally whois greet
    autocomplete infer quantify deduce tabulate contrast recognize transcribe interpret
    rerank probe
""")
_WRITING = vocabulary("""
    create add insert update set edit modify change put patch save store upload import append
    prepend rename copy clone fork duplicate register enable disable toggle start stop restart
    pause resume assign unassign attach detach link unlink mark unmark tag untag label star unstar
    pin unpin lock unlock subscribe unsubscribe follow unfollow like unlike vote react join leave
    accept approve reject decline close reopen archive unarchive restore schedule reschedule book
    reserve configure init initialize initialise install upgrade commit checkout stage unstage
    sync refresh rebuild apply upsert make manage login logout authenticate authorize connect
    disconnect switch click press fill drag hover scroll navigate tap swipe complete finish move
    activate deactivate grant mute unmute remember memorize ingest increment decrement mkdir touch
    reorder adjust scale resize provision launch trigger retry rerun rotate regenerate replace
    dismiss acknowledge snooze play bind migrate spawn setup persist undo redo mutate alter turn
    rebase stash unblock promote demote dispatch enroll mint claim associate disassociate respond
    write share escalate unset renew suspend continue transition revise amend rewrite customize
    populate allocate deallocate attest relocate reassign reconnect reauthorize reindex reload
    reactivate recreate reconcile unmerge unprotect unshare unsuspend unhide unban unflag unmount
    unload unwatch finalize initiate invalidate enqueue dequeue redeem quit bump decorate
""")
_DESTROYING = vocabulary("""
    delete del remove rm rmdir drop destroy purge erase wipe clear truncate reset kill terminate
    revoke uninstall cancel discard prune forget flush trash overwrite unpublish ban kick
    pay refund charge transfer withdraw buy sell purchase swap send reply forward publish post
    tweet broadcast notify invite submit deploy push merge shutdown reboot rollback revert abort
    evict drain unregister deregister retweet cleanup void resend resubmit redeploy
    republish expunge
""")
PLAIN_READS = vocabulary("get list search find")
RUNNING = vocabulary("run execute exec eval evaluate invoke call perform")
"""These are as harmful as what they are given to run."""
RISK_OF_VERB = {
    verb: risk
    for verbs, risk in (
        (_READING, Risk.READ),
        (_WRITING | RUNNING, Risk.WRITE),
        (_DESTROYING, Risk.DESTRUCTIVE),
    )
    for verb in verbs
}
ALSO_NOUNS = vocabulary("""
    query view check count preview diff audit forecast filter help research display return estimate
    poll answer stat lookup aggregate measure change store import copy fork link mark tag label star
    pin lock like vote leave archive schedule book commit checkout stage sync switch press scale
    trigger play setup turn stash claim share grant patch refund charge transfer purchase swap reply
    post tweet broadcast invite push merge trash run call launch rollback eval forward mint deploy
""")
"""Words that are a name's verb only if it has no other: `tag_list` lists."""
_VERB_OF_FORM = {
    form: verb
    for verb in sorted(RISK_OF_VERB)
    for form in (f"{verb}es", re.sub("y$", "ies", verb), f"{verb}s")
} | {verb: verb for verb in RISK_OF_VERB}
VERB_OF_STEM = {stem(verb): verb for verb in sorted(RISK_OF_VERB)}

# Japanese and Chinese verbs, under the English ones that they mean.
_CJK = {
    "get": "取得 返す 返し 返却 読み 読む 読ん 読込 参照 表示 閲覧 照会 获取 返回 读取 查看 显示",
    "search": "検索 探す 探し 調べ 查询 搜索 查找 检索",
    "list": "一覧 列挙 列出",
    "check": "確認 検証 判定 チェック 検査 点検 診断 检查 验证",
    "calculate": "計算 算出 集計 計測 測定 数え カウント 比較 推定 计算 统计",
    "analyze": "分析 解析 要約 抽出 翻訳",
    "convert": "変換 转换",
    "create": "作成 作り 作る 登録 追加 発行 起票 予約 创建 添加 新建",
    "update": "更新 変更 編集 設定 修正 移動 承認 却下 拒否 付与 既読に 未読に 記録 修改 设置 编辑",
    "save": "保存 アップロード 上传",
    "delete": "削除 消去 破棄 除去 消し 消す 退席 退会 删除 清除 清空",
    "cancel": "取消 取り消 キャンセル 解約",
    "write": "書き込 書込 写入",
    "overwrite": "上書き",
    "send": "送信 送付 送り 送る 投稿 配信 返信 公開 发送 发布",
    "pay": "支払い 支払う 返金 決済 送金 振込 振り込 購入 発注 支付",
    "execute": "実行 执行",
}
_VERB_OF_CJK = {word: verb for verb, spellings in _CJK.items() for word in spellings.split()}
# Japanese patterns are slow to compile, so they stay text until a Japanese tool needs them.
_CJK_WORD = "|".join(sorted(_VERB_OF_CJK, key=len, reverse=True))
# A Japanese verb acts only at the end of a clause: not in 削除された記事, nor in 作成したメモ.
_JAPANESE_ACT = (
    rf"({_CJK_WORD})(?:を?行[いうっ]|でき|[しさ]せ|[しみむす]|にし)?"
    r"(?:ます|する|る|す|て(?![いあ])|、|・|$|[(（]|または|および|する(?:ため|の|ツール|機能))"
    r"(?![\u3400-\u9fffァ-ヺ](?<=[るす].))"
)
_GLOSS = re.compile(r"(?<=[a-z] )\([^)]*\)")
"""A translation in brackets, within an English sentence."""
_KANA = re.compile("[ぁ-ヺ]")
_SENTENCE_END = re.compile(r"[.!?](?<!e\.g\.)(?<!i\.e\.)(?:\s|$)|[。！？]|\n\s*(?:\n|[-*]|\w+:)")
_LABEL = re.compile(
    r"^[^\w\[<]*(?:\[[^\]]{0,40}\]|<\w+>|[\w ]{0,20} \||(?:purpose|description|start here):)?\W*",
    re.I,
)
_NEGATION = vocabulary("not never without no cannot doesn don")
_CLAUSE_STARTS = vocabulary("and or then optionally also")
_SERIES = re.compile(r"[A-Za-z]+(?:(?:, |/)[A-Za-z]+)+(?=,? (?:and|or) |(?<=[a-z]) (?:an?|the) )")
_OPENING_WORDS = 7
_JOINERS = vocabulary("and or then")
ONLY_VERBS = vocabulary("create add update delete remove set edit write insert upsert")


@lru_cache(maxsize=64)
def opening(description: str) -> str:
    """The first sentence of a description, without a label such as "[beta]"."""
    text = _LABEL.sub("", description[:400], count=1)
    return _SENTENCE_END.split(text, maxsplit=1)[0].strip()


@lru_cache(maxsize=64)
def said_verbs(description: str) -> tuple[str, ...]:
    """What the first sentence says that the tool does, the main verb first."""
    sentence = opening(description)
    if _KANA.search(sentence):
        acts = re.findall(_JAPANESE_ACT, sentence.split("\n")[0].strip())
        if acts:
            return tuple(_VERB_OF_CJK[act] for act in reversed(acts))
    elif not sentence.isascii() and (found := re.search(_CJK_WORD, _GLOSS.sub("", sentence))):
        return (_VERB_OF_CJK[found[0]],)
    pieces = split_name(sentence)
    if pieces[1:2] == ["of"]:
        return ()  # "Share of clicks" names a thing.
    verbs: list[str] = []
    # In "List, create or close a tab", only the commas show that these are verbs.
    in_series = len(split_name(series[0])) if (series := _SERIES.match(sentence)) else 0
    for at, (before, piece) in enumerate(pairwise(["", *pieces])):
        if piece in _NEGATION:
            break
        if verb := VERB_OF_STEM.get(stem(piece)) if before == "for" else _VERB_OF_FORM.get(piece):
            main = not verbs and at < _OPENING_WORDS and _leads(pieces[:at])
            joined = before in _CLAUSE_STARTS and _takes_object(pieces, at)
            if main or joined or (verbs and at < in_series):
                verbs.append(verb)
    return tuple(verbs)


@lru_cache(maxsize=256)
def name_verbs(name: str) -> tuple[str, ...]:
    """The verb of a name, wherever its convention puts it, then any that `and` or `or` joins."""
    if not name.isascii() and (verbs := cjk_verbs(name)):
        return (verbs[-1],)
    pieces = split_name(name)
    verbs = [piece for piece in pieces if piece in RISK_OF_VERB]
    if not verbs:
        return ()
    main = next((verb for verb in verbs if verb not in ALSO_NOUNS), verbs[0])
    if main in ("list", "search") and pieces[-1] in ONLY_VERBS:
        main = pieces[-1]
    joined = [b for a, b in pairwise(pieces) if a in _JOINERS and b in RISK_OF_VERB and b != main]
    return main, *(verb for verb in joined if verb not in ALSO_NOUNS or verb == pieces[-1])


def cjk_verbs(text: str) -> list[str]:
    return [] if text.isascii() else [_VERB_OF_CJK[word] for word in re.findall(_CJK_WORD, text)]


_LEAD_INS = vocabulary("""
    this the a an tool function endpoint use used it to will can that which you user users allows
    lets is for bulk batch only always please call helper when whenever need needs want wants
""")


def _leads(before: list[str]) -> bool:
    """Whether these words leave the next one to be the main verb."""
    if before[-1:] in (["a"], ["the"]):
        return False
    subject_ends = before.index("tool") + 1 if "tool" in before else 0
    return all(word in _LEAD_INS or word.endswith("ly") for word in before[subject_ends:])


_OBJECT_STARTS = vocabulary("a an the it them its their all any new")


def _takes_object(pieces: list[str], at: int) -> bool:
    """Tells "get and delete the file" from "get commits and tags"."""
    follows_verb = at <= 3 and _VERB_OF_FORM.get(pieces[at - 2]) not in (None, *ALSO_NOUNS)
    return follows_verb or not _OBJECT_STARTS.isdisjoint(pieces[at + 1 : at + 2])
