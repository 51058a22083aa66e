from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, sample, shelf_rule
from dogudana.audit.subject import Scope
from dogudana.core import Failure, Severity
from dogudana.text import Phrase

_NO_SUCH_TOOL = Phrase("no server has this tool", "このツールはどのサーバーにもありません")
IN_ROLE = Phrase("[roles.{key}]: {reason}", "[roles.{key}]: {reason}")
MEND_ROLE = Phrase(
    "Correct the entry in the role's `tools`, or delete it.",
    "ロールの `tools` の項目を直すか、削除してください。",
)


@shelf_rule(
    Severity.WARNING,
    Failure.HARM,
    says=Phrase("[tools.{key}]: {reason}", "[tools.{key}]: {reason}"),
    why=Phrase(
        "An overlay or a role's entry in the shelf file no longer matches its tool. What it was "
        "meant to improve, guard or allow is not covered.",
        "シェルフファイルのオーバーレイやロールの項目がツールと一致しなくなっています。"
        "改善・保護・許可のつもりの設定が効いていません。",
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
    for role, reason in scope.stale_roles:
        yield Hit(says=IN_ROLE, cure=MEND_ROLE, key=role, reason=reason)
