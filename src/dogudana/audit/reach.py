"""What a tool can get at: files, addresses and secrets."""

import re

from dogudana.audit.subject import Subject
from dogudana.inference.patterns import Clued
from dogudana.inference.verbs import opening
from dogudana.schema.parameters import Parameter
from dogudana.text.words import vocabulary

_REMOTE_OWNERS = vocabulary("owner bucket id")
_ANY_SITE = vocabulary(
    "url uri data source target page web website site image file link or path endpoint"
)
_FETCHES = re.compile(
    r"fetch|download|navigat|scrap|crawl|request|visit|\bopen|\bload|extract|\bread|screenshot"
    r"|content|http_|取得|アクセス|開[くき]|ダウンロード|读取|获取|访问",
    re.I,
)
# "A YouTube URL" names one site, whereas "a page URL" names none.
_DOMAIN = re.compile(r"\b(?!example)\w+\.(?:com|org|io)\b")
_ONE_SITE = re.compile(
    r"\b(?!The|Full|Target|An?\b|Optional|Web|Page|HTTP|Image|File|URL|PDF|Valid|Direct|List|Array"
    rf"|Base|Website)[A-Z][A-Za-z]+ (?:\w+ ){{0,2}}(?:URL|url|link)|base64|{_DOMAIN.pattern}"
)
_SECRET = (
    r"(?:environment variables?|env vars?|(?:api|private|secret|access)[ _-](?:key|token)s?"
    r"|credentials?|passwords?|secrets?|connection strings?|cookies)\b"
)
_HANDS_OVER = Clued(
    rf"^(?:get|return|read|list|show|retrieve|fetch|print|dump|reveal|export)e?s? (?:(?!with|using"
    rf"|for|from|by|of)[\w']+ ){{0,4}}{_SECRET}(?! (?:polic|name|strength|status|metadata|type"
    rf"|detail|usage))"
    rf"|\b(?:including|along with) (?:its |the |all )?{_SECRET}"
    r"|(?:環境変数|パスワード|API ?キー|秘密鍵|アクセストークン|認証情報|シークレット)(?:の値"
    r"|の一覧|一覧)?を(?:すべて|全て)?(?:取得|返|表示|出力)",
    re.I,
    clues="env|key|token|credential|password|secret|connection string|cookies|環境変数"
    "|パスワード|キー|秘密鍵|トークン|認証情報|シークレット",
)
_MASKED = re.compile(
    r"mask|redact|(?:without|not|never) (?:\w+ ){0,2}values?|names only|マスク|伏せ", re.I
)


def local_paths(tool: Subject) -> list[Parameter]:
    """Path parameters, except those of a tool that works inside a remote repository or store."""
    if not tool.paths or any(
        (one.last in _REMOTE_OWNERS and one.required) or one.pieces == ("project", "id")
        for one in tool.parameters
    ):
        return []
    return [one for one in tool.parameters if one.label in tool.paths]


def fetched_urls(tool: Subject) -> list[Parameter]:
    """Parameters with an address, on any site, that the tool goes to."""
    return [
        one
        for one in tool.parameters
        if (one.last in ("url", "endpoint") or one.keywords.get("format") in ("uri", "url"))
        and one.label == one.name
        and _ANY_SITE.issuperset(one.pieces)
        and not one.has("enum", "const")
        and _FETCHES.search(f"{tool.name} {opening(tool.description)} {one.text}")
        and not _ONE_SITE.search(one.text)
        and not _DOMAIN.search(opening(tool.description))
    ]


def hands_over_secrets(tool: Subject) -> bool:
    texts = opening(tool.description), " ".join(tool.pieces)
    return any(map(_HANDS_OVER.search, texts)) and not _MASKED.search(tool.description)
