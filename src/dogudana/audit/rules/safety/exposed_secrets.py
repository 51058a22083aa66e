from collections.abc import Iterator

from dogudana.audit.inventory import hands_over_secrets
from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.text import Phrase


@rule(
    Severity.WARNING,
    Failure.HARM,
    says=Phrase(
        "It can hand secrets, such as keys and passwords, to the model.",
        "鍵やパスワードなどの秘密情報をモデルに渡してしまう可能性があります。",
    ),
    why=Phrase(
        "A tool returns secrets. They then sit in the conversation, its logs, and within reach of "
        "any injected instruction.",
        "秘密情報を返すツールです。秘密は会話とそのログに残り、"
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
