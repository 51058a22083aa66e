"""Words that mean the same in a tool's name or description, and words that mean nothing."""

from collections.abc import Iterable

from dogudana.text.words import stem, words

SYNONYMS = [
    line.split()
    for line in """
        get fetch retrieve read load obtain 取得 参照 照会
        search find lookup query 検索
        create add new make insert 作成 登録 追加
        update edit modify change patch 更新 変更 編集
        delete remove destroy erase 削除 消去
        cancel void abort 取消 キャンセル
        run execute exec 実行
        calculate calc compute 計算 算出
        user person people ユーザー 利用者
        customer client 顧客
        stock inventory 在庫
        invoice bill 請求
        directory folder dir ディレクトリ フォルダ
        document doc documentation ドキュメント 文書
        email mail メール
        ticket issue チケット
        repository repo リポジトリ
        image picture photo 画像 写真
        web internet online ウェブ
        setting config configuration preference 設定
        employee staff 従業員 社員
    """.strip().splitlines()
]
_CANONICAL = {term: stem(group[0]) for group in SYNONYMS for term in words(" ".join(group))}

FILLER = frozenset(
    words("""
        data info information detail content item thing stuff value result tool function
        helper util utility handle process manage do perform operation action request various
        useful helpful work specific specified given particular provided use used
        existing single one some all mcp api general generic purpose appropriate necessary relevant
        データ 情報 詳細 内容 処理 操作 ツール 機能 指定 特定 各種 関数 結果 管理
        便利 適切 必要 汎用 色々 様々 行 信息 数据 获取
    """)
)


def meanings(terms: Iterable[str]) -> frozenset[str]:
    """Terms from `words`, with one spelling for each set of synonyms and no filler."""
    return frozenset([_CANONICAL.get(term, term) for term in terms if term not in FILLER])
