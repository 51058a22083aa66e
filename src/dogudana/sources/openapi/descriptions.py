"""A spec's descriptions, written for a web page, as short plain text."""

import html
import re
from functools import lru_cache

LONGEST = 1024
"""In characters. Some clients and model APIs take no more."""

_CODE = r"(?P<code>```.*?```|`[^`\n]+`)"
_MARKUP = re.compile(
    rf"{_CODE}|<!--.*?(?:-->|\Z)|<(?P<unseen>script|style)\b.*?(?:</(?P=unseen)>|\Z)"
    r"|<(?P<closes>/?)(?P<tag>[a-z][a-z0-9]*)(?:\s[^<>]*)?/?>"
    r"|(?P<image>!?)\[(?P<label>[^\[\]]*)\]\([^()\s]*\)"
    r"|(?P<entity>&#?\w+;)",
    re.DOTALL | re.IGNORECASE,
)
_BLOCKS = re.compile(r"p|div|br|hr|h[1-6]|[oud]l|d[dt]|table|tr|pre|blockquote|details|summary")
_NEVER_CLOSED = ("br", "hr", "img", "p", "li")
_SENTENCE_END = re.compile(r"[.!?](?=\s)|[。\n]")


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    text = text[: 16 * LONGEST]
    closed = {tag.lower() for tag in re.findall(r"</(\w+)>", text)}

    def replacement(match: re.Match[str]) -> str:
        if match["entity"]:
            return html.unescape(match[0])
        if not (tag := (match["tag"] or "").lower()):
            return match["code"] or ("" if match["image"] else plain(match["label"] or ""))
        if tag not in closed and tag not in _NEVER_CLOSED:
            return match[0]  # A placeholder, as in "<owner>/<name>".
        if tag == "li":
            return "\n" if match["closes"] else "\n- "
        return "\n" if _BLOCKS.fullmatch(tag) else " " if tag in ("td", "th") else ""

    lines = (" ".join(line.split()) for line in _MARKUP.sub(replacement, text).splitlines())
    text = re.sub(r"(?m)^-\n", "- ", "\n".join(filter(None, lines)))
    # Lines that were only wrapped are joined, so that a sentence stays whole.
    return _shortened(re.sub(r"(?<=[a-z,])\n(?=[a-z`])", " ", text))


def _shortened(text: str) -> str:
    if len(text) <= LONGEST:
        return text
    ends = [end.end() for end in _SENTENCE_END.finditer(text, LONGEST // 2, LONGEST - 2)]
    return text[: max(ends, default=LONGEST - 2)].rstrip() + " …"
