"""Which resource URIs a role may name, however a server goes on to read them."""

import re
from urllib.parse import unquote

from dogudana.core import Role

# URL parsers drop tabs and line breaks, and Windows drops a name's trailing spaces.
_IGNORED = re.compile(r"[\x00-\x20]")
_PARENT = re.compile(r"(?:^|[/\\:=])\.\.(?:$|[/\\?#;&])")
_MOST_DECODINGS = 4


def may_name(role: Role, uri: str) -> bool:
    """Whether the role's patterns admit the URI, and also whatever it could resolve to."""
    if is_unrestricted(role):
        return True
    # `secret.env#.md` and `secret.env?.md` match `*.md`, yet name secret.env.
    resolved = uri.partition("#")[0]
    if not any("?" in pattern for pattern in role.resources):
        resolved = resolved.partition("?")[0]
    return role.allows_resource(uri) and role.allows_resource(resolved) and not climbs(uri)


def is_unrestricted(role: Role) -> bool:
    return "*" in role.resources


def climbs(text: str) -> bool:
    """Whether the text holds a `..` segment, under any layers of percent-encoding."""
    for _ in range(_MOST_DECODINGS):
        decoded = unquote(text)
        if decoded == text:
            return bool(_PARENT.search(_IGNORED.sub("", text)))
        text = decoded
    return True
