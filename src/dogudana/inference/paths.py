"""Which parameters hold file paths, by their definitions, and which values read as one."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, takewhile

from dogudana.core import Definition, Json
from dogudana.core.policy import PathKind
from dogudana.schema.parameters import described, passage_on, pieces_of
from dogudana.schema.walk import alternatives, listed, properties_of, referent, walk
from dogudana.text.words import singular, split_name, vocabulary

_PATH_WORDS = vocabulary("""
    path file filename dir directory folder cwd pwd workdir basedir dirname pathname
""")
_PATH_ENDINGS = ("path", "file", "filename", "dir", "directory", "folder")
_NOT_PATH_WORDS = vocabulary("xpath jsonpath jmespath profile percentile")
# These mean a path only where the words around them speak of files.
_PLACES = vocabulary("""
    source src destination dest dst target from to old new input output in out location root base
    repo repository workspace project original left right
""")
# In a tool that sends files or writes a mail, these are people.
_ADDRESSEES = vocabulary("to from target destination dest dst")
# As a name's last word, these say that the value is something about a file, not its place.
_ABOUT = vocabulary("""
    id key token content data text body type format extension ext encoding size count pattern glob
    filter regex mode url uri hash sha query description title label base64 64 byte separator
""")
_OTHER_TREES = vocabulary("""
    url uri api http endpoint route request json jq yaml xml field key property attribute object
    cookie dom css selector category menu node
""")
_FILES = re.compile(
    r"\b(?:file|director(?:y|ie)|folder)s?\b|ファイル|ディレクトリ|フォルダ|文件", re.I
)
_SAYS_PATH = re.compile(
    r"\b(?:(?:file|directory|folder|absolute|relative|local|full|output) ?paths?"
    r"|paths? (?:to|of|where)\b|(?:working|output|local) (?:directory|folder))"
    r"|^(?:the |an? )?(?:path|directory|folder)\b|^[^。]{0,30}(?:パス(?!ワ|フ|ポ|コ)|ディレクトリ)",
    re.I,
)
_SAYS_OTHER = re.compile(
    r"\b(?:url|api|http|endpoint|route|request|json|jq|jmes|dot(?:ted)?|cookie|x) ?-?paths?\b"
    r"|\bpath (?:of|in|within) the (?:url|request|endpoint)|\bdot[- ]notation|\bapi endpoint"
    r"|^(?:the )?(?:base64|(?:file )?contents?\b)|(?:URL|API|JSON|エンドポイント) ?の? ?パス",
    re.I,
)
_PATH_FORMATS = vocabulary("path file-path directory-path filepath")
_JAPANESE_NAME = re.compile("パス$|ファイル名?$|ディレクトリ|フォルダ")
_OPENING = 80


def path_parameters(definition: Definition) -> list[str]:
    """The top-level parameters that hold a file path, or a list of them."""
    return [
        name
        for name, schema in definition.parameters.items()
        if _is_path(name, schema, definition)
        and takes_text(_resolved(schema, definition.input_schema))
    ]


def _resolved(schema: Json, root: Json) -> Json:
    target = referent(schema.get("$ref"), root) if isinstance(schema, dict) else None
    return target if isinstance(target, dict) else schema


def _is_path(name: str, schema: Json, definition: Definition) -> bool:
    if isinstance(schema, dict) and str(schema.get("format")) in _PATH_FORMATS:
        return True
    if not (pieces := _pieces_if_possible(name)):
        return False
    said = described(schema)[:_OPENING]
    return _reads_as_path(name, pieces, said, definition) and not _SAYS_OTHER.search(said)


@lru_cache(maxsize=16384)
def _pieces_if_possible(name: str) -> tuple[str, ...]:
    """The words of a name, or none if they rule a path out. `path_or_url` may be a path."""
    pieces = tuple(map(singular, takewhile("or".__ne__, split_name(name))))
    ruled_out = not _ABOUT.isdisjoint(pieces[-1:]) or not _NOT_PATH_WORDS.isdisjoint(pieces)
    return () if ruled_out else pieces


def _reads_as_path(name: str, pieces: tuple[str, ...], said: str, definition: Definition) -> bool:
    if not _PATH_WORDS.isdisjoint(pieces) or pieces[-1].endswith(_PATH_ENDINGS):
        in_other_tree = pieces[-1] == "path" and not _OTHER_TREES.isdisjoint(pieces[-2:-1])
        return not in_other_tree or bool(_FILES.search(said))
    if _PLACES.issuperset(pieces):
        is_addressee = _ADDRESSEES.issuperset(pieces) and _sends(definition)
        if _FILES.search(said or ("" if is_addressee else _purpose(definition))):
            return True
    return bool(_SAYS_PATH.search(said) or _JAPANESE_NAME.search(name))


def _purpose(definition: Definition) -> str:
    return " ".join([*split_name(definition.name), definition.description])


def _sends(definition: Definition) -> bool:
    is_mail = {"to", "subject"} <= definition.parameters.keys()
    return is_mail or "send" in split_name(definition.name)


def takes_text(schema: Json) -> bool:
    """Whether free text, or a list of it, is among the values that a schema allows."""
    if not isinstance(schema, dict):
        return schema is not False
    if "enum" in schema or "const" in schema:
        return False
    if isinstance(branches := schema.get("anyOf") or schema.get("oneOf"), list):
        return any(map(takes_text, branches))
    kind = schema.get("type", "string")
    kinds = [str(one).lower() for one in (kind if isinstance(kind, list) else [kind])]
    return "string" in kinds or ("array" in kinds and takes_text(schema.get("items", True)))


# `within` casts a wider net than `path_parameters`, which the audit reports from.
PATH_KINDS = vocabulary("path path_or_url folder base")
_DEEPEST, _MOST_PARAMETERS = 6, 2000
_NAMES_A_FILE = re.compile(
    r"^(?:(?!(?:of|in|for|from|to|the|an?|per|whether|if)\b)[\w.-]+ |the |an? |list of ){0,4}"
    r"(?:file|director(?:y|ie)|folder)s?(?:$|[.,;:]| \(| (?:to|that|which|where|containing)\b)"
    r"|^where to (?:save|write|store)|\b(?:local|file|absolute) path|^paths? to\b"
    r"|^[^。、]{0,20}(?:ファイル|フォルダー?|保存先|出力先)(?:$|[。(（])",
    re.I,
)
_SAVES = re.compile(r"(?:save|write|export|download)(?:as|to)|保存先|出力先")
_OR_URL = re.compile(
    r"\bor (?:an? )?(?:\w+ )?ur[li]|\bur[li]s?,? or\b|(?:または|か) ?URL|URL ?(?:または|か)", re.I
)
_BASE = re.compile(
    r"cwd|work(ing)?_?dir(ectory)?|(repo(sitory)?|base|root|project)_?(path|dir|root)", re.I
)
_FOLDER_WORDS = vocabulary("dir directory folder pwd basedir root workspace repo repository")
_SAYS_CURRENT = re.compile(r"\b(?:current|working) (?:\w+ )?(?:dir|folder)|\bcwd\b|カレント", re.I)
_TEXT_WORDS = vocabulary("""
    content text message msg body comment title description note summary replacement regex regexp
""")
_EDITED_TEXT = re.compile(r"(?:old|new|search|replace)(?:str|string|line)|replace(?:with)?")
_SAYS_GLOB = re.compile(r"glob|wildcard|file ?(?:name )?pattern|グロブ|ワイルドカード", re.I)
_SAYS_REGEX = re.compile(
    r"regex|regular expression|grep|\btext\b|content|正規表現|文字列|内容", re.I
)
_ADDRESS_WORDS = _OTHER_TREES | vocabulary("xpath jsonpath jmespath pointer separator delimiter")
_LISTS = vocabulary("list ls tree stat info exist glob size")
_SEARCHES = vocabulary("search find")
_SAYS_INSIDE = re.compile(
    r"grep|content|\btext\b|\blines?\b|\bin(?:side)? (?:\w+ )?files|内容|本文", re.I
)


def paths_at_any_depth(definition: Definition) -> list[str]:
    """The path parameters, those in objects and lists of objects by their dotted names."""
    return [name for name, kind in path_kinds(definition).items() if kind in PATH_KINDS]


def path_kinds(definition: Definition) -> dict[str, PathKind]:
    """What each parameter holds, where its definition tells."""
    kinds: dict[str, PathKind] = {}
    holders = set()
    for parent, name, schema in _parameters(definition):
        holders.add(parent[:-1])
        kind = _kind(name, schema, definition)
        if kind and kinds.get(parent + name) not in PATH_KINDS:
            kinds[parent + name] = kind
    kinds = {name: kind for name, kind in kinds.items() if name not in holders}
    if PATH_KINDS.isdisjoint(kinds.values()):
        # With no path beside it, `content` may be how the tool takes its file.
        return {name: kind for name, kind in kinds.items() if kind != "text"}
    return kinds


def parameter_defaults(definition: Definition) -> dict[str, Json]:
    return {
        parent + name: schema["default"]
        for parent, name, schema in _parameters(definition)
        if isinstance(schema, dict) and schema.get("default") not in (None, "", [])
    }


def _parameters(definition: Definition) -> Iterator[tuple[str, str, Json]]:
    """Breadth first and bounded, since a schema may be recursive. The rest go by their values."""

    def everything() -> Iterator[tuple[str, str, Json]]:
        root = definition.input_schema
        waiting: list[tuple[str, Json, int]] = [("", root, 1)]
        for parent, schema, depth in waiting:
            forms = alternatives(schema, root)
            forms += [inner for form in forms for inner in alternatives(form.get("items"), root)]
            for name, inner in (each for form in forms for each in properties_of(form).items()):
                yield parent, name, inner
                if depth < _DEEPEST:
                    waiting.append((f"{parent}{name}.", inner, depth + 1))

    return islice(everything(), _MOST_PARAMETERS + len(definition.parameters))


def _kind(name: str, schema: Json, definition: Definition) -> PathKind | None:
    pieces = pieces_of(name)
    said = described(schema) or passage_on(name, definition.description).lstrip(":：- ")
    if _holds_paths(schema):
        return path_kind(name, schema, definition)
    if not takes_text(_resolved(schema, definition.input_schema)):
        return "address" if listed(schema, "enum") else None
    if _is_path(name, schema, definition) or _may_be_path(name, said):
        return path_kind(name, schema, definition)
    if not {"exclude", "ignore"}.isdisjoint(pieces):
        return "text"
    if not {"glob", "pattern", "include"}.isdisjoint(pieces):
        if "file" in pieces or _SAYS_GLOB.search(f"{name} {said or _purpose(definition)}"):
            return "glob"
        return "text" if _SAYS_REGEX.search(said or _purpose(definition)) else "address"
    if not _TEXT_WORDS.isdisjoint(pieces[-1:]) or _EDITED_TEXT.fullmatch("".join(pieces)):
        return None if re.search("path|パス", said, re.I) else "text"
    return "address" if not _ADDRESS_WORDS.isdisjoint(pieces) or _SAYS_OTHER.search(said) else None


def _may_be_path(name: str, said: str) -> bool:
    pieces = _pieces_if_possible(name)
    if not pieces or not _TEXT_WORDS.isdisjoint(pieces[-1:]):
        return False
    if _NAMES_A_FILE.search(said[:_OPENING]):
        return pieces[-1] == "path" or not _SAYS_OTHER.search(said[:_OPENING])
    return pieces[-2:] == ("file", "path") or bool(_SAVES.fullmatch("".join(pieces)) and not said)


def path_kind(name: str, schema: Json, definition: Definition) -> PathKind:
    """Of a parameter that is known to hold a path."""
    pieces, said = pieces_of(name), described(schema)
    if _BASE.fullmatch(name):
        return "base"
    if _OR_URL.search(" ".join([*pieces, said])):
        return "path_or_url"
    walks = not (_LISTS | _SEARCHES | {"grep"}).isdisjoint(pieces_of(definition.name))
    is_folder = not _FOLDER_WORDS.isdisjoint(pieces[-2:]) and "file" not in pieces
    is_folder = is_folder or bool(_SAYS_CURRENT.search(said)) or (walks and name == "path")
    is_list = any("items" in form for form in alternatives(schema, definition.input_schema))
    return "folder" if is_folder and not is_list else "path"


def opens_folders(definition: Definition, *, only_reads: bool) -> bool:
    """True unless the tool is known to deal in names alone, as a listing does."""
    pieces = pieces_of(definition.name)
    if pieces in (("create", "directory"), ("create", "folder"), ("mkdir",)):
        return False
    if not only_reads:
        return True
    if not _SEARCHES.isdisjoint(pieces[:1]):
        words = " ".join([*pieces, *definition.parameters, definition.description])
        return bool(_SAYS_INSIDE.search(words)) or not re.search("glob|name|名", words, re.I)
    return _LISTS.isdisjoint((*pieces[:1], *pieces[-1:]))


_STARTS_AS_PATH = re.compile(r"(?:~?/|\.\./)[\w.]")
_WORD_BREAK = re.compile(r"\s+|(?<=[!-.0-~])[をはがにでとの](?=\w)")
_FILE_NAME = re.compile(r"[\w.][\w .-]*\.\w{1,8}|[\w.][\w.-]*(?: [\w.-]+)?", re.A)


def is_prose(text: str, could_create: str | None) -> bool:
    """Whether text that names nothing on disk only mentions a path.

    `could_create` is the name that it would make in an existing folder, if taken for a path.
    """
    breaks = _WORD_BREAK.findall(text)
    if not breaks or (could_create and _FILE_NAME.fullmatch(could_create)):
        return False
    if _STARTS_AS_PATH.match(text):
        has_extension = re.search(r"\w\.[A-Za-z]\w{0,4}$", text)
        return not has_extension and (len(breaks) > 1 or not text.isascii())
    return True


def _holds_paths(schema: Json) -> bool:
    """As a list, tuple or dictionary of `Path` does."""
    inner = [one for _, one in walk(schema)]
    is_path = any(one.get("format") in _PATH_FORMATS for one in inner)
    return is_path and not any("properties" in one for one in inner)
