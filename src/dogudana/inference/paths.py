"""Which parameters hold file paths.

A server-wide `within` confines exactly these, so a doubtful name counts as a path.
"""

import re
from functools import lru_cache
from itertools import takewhile

from dogudana.core import Definition, Json
from dogudana.inference.patterns import Clued
from dogudana.schema.parameters import described
from dogudana.schema.walk import alternatives, properties_of, referent, walk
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
_SAYS_PATH = Clued(
    r"\b(?:(?:file|directory|folder|absolute|relative|local|full|output) ?paths?"
    r"|paths? (?:to|of|where)\b|(?:working|output|local) (?:directory|folder))"
    r"|^(?:the |an? )?(?:path|directory|folder)\b|^[^。]{0,30}(?:パス(?!ワ|フ|ポ|コ)|ディレクトリ)",
    re.I,
    clues="path|director|folder|パス|ディレクトリ",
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
    if _PLACES.issuperset(pieces) and _FILES.search(said or _purpose(definition)):
        return True
    return bool(_SAYS_PATH.search(said) or _JAPANESE_NAME.search(name))


def _purpose(definition: Definition) -> str:
    """Nothing for a tool that sends files, since its `to` is a recipient."""
    pieces = split_name(definition.name)
    return "" if "send" in pieces else " ".join([*pieces, definition.description])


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


_DEEPEST_PATH = 4


def paths_at_any_depth(definition: Definition) -> list[str]:
    """The path parameters, those in objects and lists of objects by their dotted names."""
    root, found = definition.input_schema, []
    level: list[tuple[str, Json]] = [("", root)]
    for _ in range(_DEEPEST_PATH):
        deeper = []
        for parent, schema in level:
            forms = alternatives(schema, root)
            forms += [inner for form in forms for inner in alternatives(form.get("items"), root)]
            for properties in filter(None, map(properties_of, forms)):
                holder = Definition(
                    definition.name, definition.description, root | {"properties": properties}
                )
                found += [parent + name for name in path_parameters(holder)]
                found += [parent + n for n, inner in properties.items() if _holds_paths(inner)]
                deeper += [(f"{parent}{name}.", inner) for name, inner in properties.items()]
        level = deeper
    holders = {name.rpartition(".")[0] for name in found}
    return [name for name in dict.fromkeys(found) if name not in holders]


def _holds_paths(schema: Json) -> bool:
    """As a list, tuple or dictionary of `Path` does."""
    inner = [one for _, one in walk(schema)]
    is_path = any(one.get("format") in _PATH_FORMATS for one in inner)
    return is_path and not any("properties" in one for one in inner)
