"""A console page as one file, which needs no server and loads nothing."""

from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from jinja2 import ChoiceLoader, DictLoader, PackageLoader
from markupsafe import Markup

from dogudana.console.render import template_environment
from dogudana.core import Language

_FRAME = """<!doctype html>
<html lang="{{ language }}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{% block title %}{% endblock %} · Dogudana</title>
<style>{{ style }}</style>
</head>
<body><main>
{% block main %}{% endblock %}
</main></body>
</html>
"""


def render_standalone(template: str, language: Language, values: Mapping[str, Any]) -> str:
    """With this frame for `base.html`. A template drops its links if `standalone is defined`."""
    loader = ChoiceLoader([DictLoader({"base.html": _FRAME}), PackageLoader(__package__)])
    page = template_environment(language).overlay(loader=loader).get_template(f"{template}.html")
    style = (files(__package__) / "static" / "console.css").read_text(encoding="utf-8")
    return page.render(values, standalone=True, style=Markup(style))
