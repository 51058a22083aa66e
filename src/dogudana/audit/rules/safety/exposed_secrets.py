from collections.abc import Iterator

from dogudana.audit.inventory import hands_over_secrets
from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.text import Phrase

TAKES_ONE = Phrase(
    "The model must send the credential `{name}`, so it passes through the conversation.",
    "認証情報 `{name}` をモデルが渡す必要があり、会話の中を流れてしまいます。",
)
KEEP_IT_OUT = Phrase(
    "Read it from the server's environment. In a shelf file, set the parameter's `fixed`.",
    "サーバーの環境変数から読んでください。"
    "シェルフファイルではパラメーターに `fixed` を指定します。",
)
_CREDENTIALS = {
    ("api", "key"),
    ("api", "token"),
    ("access", "token"),
    ("auth", "token"),
    ("private", "key"),
    ("secret", "key"),
    ("client", "secret"),
}


@rule(
    Severity.WARNING,
    Failure.HARM,
    says=Phrase(
        "It can hand secrets, such as keys and passwords, to the model.",
        "鍵やパスワードなどの秘密情報をモデルに渡してしまう可能性があります。",
    ),
    why=Phrase(
        "A tool returns or takes secrets. "
        "They then sit in the conversation, its logs, and within reach of "
        "any injected instruction.",
        "秘密情報を返すか、受け取るツールです。"
        "秘密は会話とそのログに残り、"
        "注入された指示からも届くようになります。",
    ),
    cure=Phrase(
        "Return names without values. In a shelf file, hide the tool or require approval.",
        "値を除いて名前だけを返してください。シェルフファイルでは、"
        "ツールを隠すか承認を必須にします。",
    ),
    bad=Example(
        sample(
            "get_env", Phrase("Returns all environment variables.", "環境変数をすべて返します。")
        )
    ),
    good=Example(
        sample("get_version", Phrase("Returns the server's version.", "バージョンを返します。"))
    ),
)
def exposed_secrets(tool: Subject) -> Iterator[Hit]:
    if not tool.policy.needs_approval and hands_over_secrets(tool):
        yield Hit("/description")
    for one in tool.outer:
        is_masked = tool.policy.renamed.get(one.name, one.name) in tool.policy.secret
        if one.pieces[-2:] in _CREDENTIALS and one.required and not is_masked:
            yield Hit(one.pointer, says=TAKES_ONE, cure=KEEP_IT_OUT, kind="taken", name=one.name)
