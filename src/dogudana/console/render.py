"""Templates. Whatever they print is escaped, and has its hidden characters spelt out."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from dogudana.core import Json, Language, compact, digest
from dogudana.core.values import dump_json, load_json
from dogudana.store import approvals, outcomes
from dogudana.text import Message, Phrase, moment, shorten, visible

_SPELT_OUT = re.compile(r"&lt;U\+[0-9A-F]{4,6}&gt;")
_IN_BACKTICKS = re.compile(r"`([^`\n]+)`")


def render(template: str, language: Language, values: Mapping[str, Any]) -> str:
    return template_environment(language).get_template(f"{template}.html").render(values)


@cache
def template_environment(language: Language) -> Environment:
    def said(value: object) -> object:
        return value.say(language) if isinstance(value, Phrase | Message) else value

    def printable(value: object) -> object:
        value = said(value)
        if isinstance(value, str) and not isinstance(value, Markup):
            return visible(value)
        return "" if value is None else value

    def t(en: str, ja: str, /, **values: object) -> str:
        return Phrase(en, ja).say(language, **values)

    def prose(sentence: object) -> Markup:
        """One of our own sentences, whose backticks mark code."""
        return Markup(_IN_BACKTICKS.sub(r"<code>\1</code>", str(marked(str(said(sentence))))))

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=printable,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(
        language=language,
        t=t,
        url=_url,
        outcome_names=outcomes.NAMES,
        meaning=outcomes.meaning,
        states=approvals.STATES,
        scopes=approvals.SCOPES,
    )
    environment.filters.update(
        text=marked,
        prose=prose,
        pretty=pretty,
        plain=_plain,
        compact=compact,
        shorten=shorten,
        digest=digest,
        span=_span,
        when=_when,
        duration=_duration,
        number=lambda value: f"{value:,.0f}",
        percent=lambda share: f"{share:.0%}" if share == 0 or share >= 0.01 else "<1%",
    )
    return environment


def marked(text: str) -> Markup:
    """Other people's text, with each hidden character spelt out and highlighted."""
    return Markup(_SPELT_OUT.sub(r"<mark>\g<0></mark>", str(escape(visible(text)))))


def pretty(value: Json) -> str:
    return dump_json(value, ensure_ascii=False, indent=2)


def _plain(value: Json) -> str:
    """Text stands as it reads, unless it could be taken for another value, as "2" for 2."""
    if isinstance(value, str) and value and value == value.strip():
        try:
            load_json(value)
        except (ValueError, RecursionError):
            return value
    return pretty(value)


def _url(page: str, /, **fields: object) -> str:
    given = {name: value for name, value in fields.items() if value not in (None, "")}
    return f"{page}?{urlencode(given, errors='replace')}" if given else page


def _when(seconds: float) -> Markup:
    """In UTC, until the script puts it into the reader's zone."""
    at = moment(seconds)
    return Markup('<time datetime="{}">{} UTC</time>').format(at, at[:-1].replace("T", " "))


def _span(seconds: float) -> str:
    """As the shelf file writes it."""
    units = (("d", 86400), ("h", 3600), ("m", 60))
    unit, size = next((one for one in units if seconds and not seconds % one[1]), ("s", 1))
    return f"{seconds / size:g}{unit}"


def _duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return "–"
    if milliseconds >= 1000:
        return f"{milliseconds / 1000:,.1f} s"
    return f"{milliseconds:.{1 if milliseconds < 10 else 0}f} ms"
