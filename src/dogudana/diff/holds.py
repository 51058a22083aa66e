"""Why a tool is held, in the words that the model and its owner are both told."""

from dogudana.core import Hold
from dogudana.text import Message, Phrase

HELD = Phrase("{name} is held: {why}.", "{name} は保留中です: {why}。")
HOLDS = {
    Hold.ADDED: Phrase("it is new, and has not been reviewed", "新しいツールで、未確認です"),
    Hold.REMOVED: Phrase("its server no longer has it", "サーバーから削除されました"),
    Hold.BREAKING: Phrase(
        "its server changed what it takes or returns", "サーバー側で引数か結果が変わりました"
    ),
    Hold.RISKIER: Phrase(
        "it has become riskier since it was reviewed", "確認時よりリスクが高くなりました"
    ),
}


def why_held(name: str, hold: Hold) -> Message:
    return HELD(name=name, why=HOLDS[hold])
