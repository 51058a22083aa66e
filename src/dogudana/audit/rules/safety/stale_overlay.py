from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, sample, shelf_rule
from dogudana.audit.subject import Scope
from dogudana.core import Failure, Severity
from dogudana.text import Phrase

_NO_SUCH_TOOL = Phrase("no server has this tool", "このツールはどのサーバーにもありません")


@shelf_rule(
    Severity.WARNING,
    Failure.HARM,
    says=Phrase("[tools.{key}]: {reason}", "[tools.{key}]: {reason}"),
    why=Phrase(
        "An overlay in the shelf file no longer matches its tool. What it was meant to improve or "
        "to guard is not covered.",
        "シェルフファイルのオーバーレイがツールと一致しなくなっています。"
        "改善や保護のつもりの設定が効いていません。",
    ),
    cure=Phrase(
        "Update the overlay to the server's present names, or delete it.",
        "サーバーの現在の名前に合わせてオーバーレイを直すか、削除してください。",
    ),
    bad=Example(sample("get_order"), stale=[("read_order", _NO_SUCH_TOOL())]),
    good=Example(sample("get_order")),
)
def stale_overlay(scope: Scope) -> Iterator[Hit]:
    for key, reason in scope.stale:
        yield Hit(key=key, reason=reason)
