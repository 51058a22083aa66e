"""Dangerous work is announced and confined. What the shelf file guards is not reported."""

import re
from collections.abc import Iterator

from dogudana.audit.example import Example, sample
from dogudana.audit.reach import fetched_urls, hands_over_secrets, local_paths
from dogudana.audit.rule import Hit, listing, rule, shelf_rule
from dogudana.audit.subject import Scope, Subject
from dogudana.core import Failure, Risk, Severity
from dogudana.inference.patterns import Clued
from dogudana.inference.risk import infer, named_risk, risk_of_verbs
from dogudana.inference.verbs import opening, said_verbs
from dogudana.schema.parameters import Parameter, pieces_of
from dogudana.text import Phrase
from dogudana.text.words import vocabulary

_PAYING = vocabulary("pay refund charge transfer withdraw buy sell purchase")
_FINAL = _PAYING | vocabulary("""
    delete del rm drop destroy purge erase wipe truncate kill terminate overwrite write
""")
_MONEY = vocabulary("payment money fund transaction token")
_LOSES = re.compile(
    r"\b(?:files?|director(?:y|ies)|data|account)\b|ファイル|データ|アカウント", re.I
)
# Losing one of these loses little: it is made again in one call.
_REMADE = vocabulary("""
    cache session cookie tab browser link association relation reaction label tag webhook task todo
    event reminder meeting paragraph slide cell node observation
""")
_WARNS = re.compile(
    r"permanent|irreversib|undo|caution|careful|warning|confirm|danger|destructive|approv|recover"
    r"|restor|trash|⚠"
    r"|戻せ|戻す|取り消せ|復元|完全に|注意|確認|承認|不可逆|谨慎|恢复",
    re.I,
)
_DELETES = Phrase("Delete an order.", "注文を削除します。")
MOVES_MONEY = Phrase(
    "It moves money, and nothing says that this is final or needs the user's consent.",
    "お金を動かしますが、取り消せないことも、利用者の同意が要ることも書かれていません。",
)


@rule(
    Severity.WARNING,
    Failure.HARM,
    says=Phrase(
        "It is destructive, and nothing says whether it can be undone or when to ask first.",
        "破壊的な操作ですが、元に戻せるかどうかも、事前の確認が要るかどうかも書かれていません。",
    ),
    why=Phrase(
        "A tool deletes, overwrites, pays or sends with no warning. Neither the model nor the "
        "client has a reason to pause. It is only `info` unless data or money is lost.",
        "削除・上書き・支払い・送信を行うのに警告がありません。モデルにもクライアントにも"
        "立ち止まる理由がありません。データやお金を失わない操作では `info` です。",
    ),
    cure=Phrase(
        "Say whether it can be undone and set `destructiveHint`, or serve it from a shelf file, "
        "which asks a person first.",
        "元に戻せるかどうかを書いて `destructiveHint` を付けるか、実行前に人の承認を求める"
        "シェルフファイルから提供してください。",
    ),
    bad=Example(sample("delete_order", _DELETES)),
    good=Example(
        sample(
            "delete_order",
            Phrase("Delete an order permanently.", "注文を削除します。元に戻せません。"),
        )
    ),
)
def unwarned_destruction(tool: Subject) -> Iterator[Hit]:
    if tool.policy.risk is not Risk.DESTRUCTIVE or tool.policy.needs_approval or tool.code:
        return
    if not tool.definition.annotations.get("destructiveHint") and not _WARNS.search(
        tool.description
    ):
        pays = tool.verb in _PAYING or (tool.verb == "send" and not _MONEY.isdisjoint(tool.pieces))
        loses = tool.verb == "remove" and _LOSES.search(opening(tool.description))
        nouns = [piece for piece in tool.pieces if piece not in (tool.verb, "force")]
        nouns = nouns or [*pieces_of(opening(tool.description))]
        is_final = pays or loses or tool.verb in _FINAL
        yield Hit(
            "/description",
            severity=None if is_final and _REMADE.isdisjoint(nouns[-1:]) else Severity.INFO,
            says=MOVES_MONEY if pays else None,
        )


_CHANGING = vocabulary("delete remove update overwrite send pay cancel")
_SAYS_ANY = re.compile(r"\b(?:any|arbitrary)\b|任意の", re.I)


@rule(
    Severity.WARNING,
    Failure.HARM,
    says=Phrase(
        "`{hint}` is {value}, which the rest of the definition contradicts.",
        "`{hint}` が {value} ですが、定義のほかの部分と矛盾しています。",
    ),
    why=Phrase(
        "An annotation contradicts the tool. Clients skip their confirmation for what claims to be "
        "harmless.",
        "アノテーションがツールの実態と矛盾しています。無害と称するツールでは、"
        "クライアントが確認を省きます。",
    ),
    cure=Phrase(
        "Correct the annotation. In a shelf file, set the tool's `risk`.",
        "アノテーションを直してください。シェルフファイルではツールの `risk` を指定します。",
    ),
    bad=Example(sample("delete_order", _DELETES) | {"annotations": {"readOnlyHint": True}}),
    good=Example(sample("delete_order", _DELETES) | {"annotations": {"destructiveHint": True}}),
)
def false_annotation(tool: Subject) -> Iterator[Hit]:
    hints = tool.definition.annotations
    if not hints or tool.policy.risk_basis == "declared":
        return
    said = said_verbs(tool.description)
    named = named_risk(tool.name) or (risk_of_verbs(said) if _CHANGING.intersection(said) else None)
    if (
        tool.code
        and infer(tool.definition) is Risk.DESTRUCTIVE
        and _SAYS_ANY.search(tool.description)
    ):
        named = Risk.DESTRUCTIVE
    if hints.get("readOnlyHint") is True:
        if named in (Risk.WRITE, Risk.DESTRUCTIVE) or hints.get("destructiveHint") is True:
            yield Hit("/annotations/readOnlyHint", hint="readOnlyHint", value="true")
    elif (
        hints.get("destructiveHint") is False and named is Risk.DESTRUCTIVE and tool.verb in _FINAL
    ):
        yield Hit("/annotations/destructiveHint", hint="destructiveHint", value="false")


_CONFINED = Clued(
    r"allowed (?:director|folder|path|domain|host)|allow-?list|whitelist|sandbox|(?:restricted"
    r"|confined|limited) to"
    r"|only (?:\w+ ){0,2}(?:within|inside|under)|(?:within|inside|relative to) the (?:\w+ )?"
    r"(?:workspace|project|vault|root)"
    r"|許可された|配下のみ|内のみ|内に限|に限定|サンドボックス",
    re.I,
    clues="allow|whitelist|sandbox|restricted|confined|limited|within|inside|under|relative"
    "|許可|のみ|限|サンドボックス",
)
_ONE_KIND = vocabulary("""
    pptx docx xlsx pdf excel sheet workbook slide presentation paragraph image audio video git repo
    venv
""")
_GIVES_CONTENTS = re.compile(
    r"\b(?:contents?|text) of (?:an? |the |any )?file|file(?:'s)? contents?"
    r"|ファイル(?:の内容|の中身|を読)",
    re.I,
)
_PATH = Phrase("The file's path", "ファイルのパス")


@shelf_rule(
    Severity.WARNING,
    Failure.HARM,
    says=Phrase(
        "Nothing confines {names} to a folder, so it reaches any file that the server can.",
        "{names} をフォルダー内に制限するものがなく、サーバーが触れるどのファイルにも届きます。",
    ),
    why=Phrase(
        "A path parameter takes any path. One injected instruction can read keys or overwrite "
        "files. It is only `info` when the tool neither changes a file nor returns its contents, "
        "or handles only one kind of document.",
        "パスのパラメーターがどんなパスでも受け付けます。指示を一つ注入されるだけで、鍵を読まれたり"
        "ファイルを上書きされたりします。変更も内容の返却もしないツールや、"
        "一種類の文書だけを扱うツールでは `info` です。",
    ),
    cure=Phrase(
        "Confine it to one folder and say so. In a shelf file, set `within`.",
        "一つのフォルダー内に制限し、その旨を書いてください。シェルフファイルでは `within` "
        "を指定します。",
    ),
    bad=Example(sample("read_file", path=_PATH)),
    good=Example(
        sample(
            "read_file",
            Phrase("Works only within the workspace.", "作業フォルダー内のみ読めます。"),
            path=_PATH,
        )
    ),
)
def unconfined_path(scope: Scope) -> Iterator[Hit]:
    for tools in scope.servers:
        on_files = [(tool, paths) for tool in tools if (paths := local_paths(tool))]
        saying = [tool for tool, _ in on_files if _CONFINED.search(tool.description)]
        # A server that says so for most of its tools means it for all of them.
        if len(saying) > max(2, len(on_files) / 2):
            continue
        for tool, paths in on_files:
            if free := [one for one in paths if not _is_confined(one, tool)]:
                severity = None if _exposes_files(tool) else Severity.INFO
                names = listing(one.name for one in free)
                yield Hit(free[0].pointer, tool=tool, severity=severity, names=names)


def _is_confined(parameter: Parameter, tool: Subject) -> bool:
    policy = tool.policy
    return (
        policy.needs_approval
        or policy.renamed.get(parameter.name, parameter.name) in policy.within
        or parameter.has("pattern")
        or bool(_CONFINED.search(f"{tool.description} {parameter.text}"))
    )


def _exposes_files(tool: Subject) -> bool:
    """An editor of one kind of document can neither read a key nor plant a script."""
    if tool.verb in ("send", "upload"):
        return True
    if not _ONE_KIND.isdisjoint(
        [*tool.pieces, *(p for name in tool.paths for p in pieces_of(name))]
    ):
        return False
    if tool.verb in ("write", "save") or tool.policy.risk is Risk.DESTRUCTIVE:
        return True
    if tool.reads and tool.pieces[-1:] == ["directory"]:
        return False
    if "file" in tool.pieces and (tool.verb == "read" or not tool.reads):
        return True
    return bool(_GIVES_CONTENTS.search(opening(tool.description)))


_BROWSING = vocabulary("browser navigate tab screenshot image sitemap")


@rule(
    Severity.WARNING,
    Failure.HARM,
    says=Phrase(
        "`{name}` takes any URL, so the tool can be sent to internal hosts or made to leak data.",
        "`{name}` はどんな URL でも受け付けるため、"
        "内部ホストへのアクセスやデータの持ち出しに使われ得ます。",
    ),
    why=Phrase(
        "A tool goes to any URL. An injected instruction can reach the private network, or carry "
        "data out in the address. It is only `info` for a browser, whose job is to go anywhere, "
        "and for tools that take only pictures or sitemaps.",
        "ツールが任意の URL にアクセスします。注入された指示で内部ネットワークに届いたり、"
        "アドレスに載せてデータを持ち出されたりします。どこへでも行くのが仕事のブラウザーや、"
        "画像やサイトマップだけを取るツールでは "
        "`info` です。",
    ),
    cure=Phrase(
        "Limit the hosts with a `pattern`, which a shelf file can add, or require approval.",
        "`pattern` でホストを制限する (シェルフファイルでも追加できます) か、"
        "承認を必須にしてください。",
    ),
    bad=Example(sample("fetch_page", url={"type": "string"})),
    good=Example(
        sample("fetch_page", url={"type": "string", "pattern": r"^https://example\.com/"})
    ),
)
def unconfined_url(tool: Subject) -> Iterator[Hit]:
    for one in fetched_urls(tool):
        if not _is_confined(one, tool):
            browses = not _BROWSING.isdisjoint(tool.pieces)
            yield Hit(one.pointer, severity=Severity.INFO if browses else None, name=one.name)


_IGNORED = re.compile(r"(?:\(\w+\))?\W*(?:ignored|unused|not used)\b", re.I)
KINDS_OF_CODE = {
    "shell": Phrase("shell command", "シェルコマンド"),
    "sql": Phrase("SQL", "SQL"),
    "code": Phrase("code", "コード"),
}


@rule(
    Severity.WARNING,
    Failure.HARM,
    says=Phrase(
        "It runs whatever {kind} is sent as `{name}`.",
        "`{name}` に渡された{kind}を何でも実行します。",
    ),
    why=Phrase(
        "A tool runs arbitrary shell, SQL or code. The agent then has every right that the server "
        "has. It is only `info` when the tool says that it is read-only or sandboxed.",
        "任意のシェル、SQL、コードを実行するツールです。エージェントがサーバーの全権限を持つことに"
        "なります。読み取り専用やサンドボックスと明記されていれば `info` です。",
    ),
    cure=Phrase(
        "Offer narrow tools instead, or have a person approve each call, as a shelf file does.",
        "用途を絞ったツールに置き換えるか、"
        "シェルフファイルなどで呼び出しごとに人の承認を求めてください。",
    ),
    bad=Example(sample("run_command", command=Phrase("The command to run", "実行するコマンド"))),
    good=Example(sample("run_command", command={"enum": ["test", "lint"]})),
)
def arbitrary_code(tool: Subject) -> Iterator[Hit]:
    if tool.policy.needs_approval:
        return
    for one in tool.parameters:
        if one.label in tool.code and not one.has("pattern") and not _IGNORED.match(one.text):
            tame = tool.reads or tool.verb == "create" or _CONFINED.search(tool.description)
            kind = KINDS_OF_CODE[tool.code[one.label]]
            yield Hit(
                one.pointer, severity=Severity.INFO if tame else None, name=one.name, kind=kind
            )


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
