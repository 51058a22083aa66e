"""The description is the model's manual."""

from dogudana.text import Phrase

GETS_ORDER = Phrase(
    "Get one order by its id. Returns its items, total and shipping status.",
    "ID を指定して注文を 1 件取得します。明細、合計金額、配送状況を返します。",
)
WRITE_A_MANUAL = Phrase(
    "Say what it does and changes, what comes back, and when to use another tool instead.",
    "何をして何を変更するか、何が返るか、どんなときは別のツールを使うかを書いてください。",
)
