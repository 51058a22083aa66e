"""What programs may rely on. A line leaves surface.txt only with a step in CHANGELOG.md.

`python -m tests.release.test_surface` adds the new ones.
"""

import inspect
from pathlib import Path

import click

import dogudana
from dogudana.console import app as console
from dogudana.core import Code
from dogudana.mcp.server import http, metrics
from dogudana.testing import assert_clean
from scripts import reference

FILE = Path(__file__).with_name("surface.txt")


def python_names():
    yield from (f"python {name}" for name in dogudana.__all__)
    found = [(f"{kind.__name__}.{name}", function) for kind, name, function in reference.members()]
    for name, function in [*found, ("testing.assert_clean", assert_clean)]:
        yield f"python {name}" + " async" * inspect.iscoroutinefunction(function)
        parameters = inspect.signature(function).parameters.values() if function else ()
        for place, parameter in enumerate(p for p in parameters if p.name != "self"):
            how = "keyword" if parameter.kind >= parameter.KEYWORD_ONLY else f"position {place}"
            yield f"python {name}({parameter.replace(annotation=parameter.empty)}) {how}"


def commands():
    for context in reference.commands():
        yield f"command {context.command_path}"
        for parameter in context.command.params:
            for flag in (*parameter.opts, *parameter.secondary_opts):
                name = flag if isinstance(parameter, click.Option) else flag.upper()
                yield f"command {context.command_path} {name}" + " required" * parameter.required
                for choice in getattr(parameter.type, "choices", ()):
                    yield f"command {context.command_path} {name} {choice}"


def keys():
    whole = reference.schema()
    for heading, model in reference.TABLES.items():
        table = whole["$defs"].get(model.__name__, whole)
        for key, node in table["properties"].items():
            place = f"key {heading.strip('`')} {key}"
            yield place + " required" * (key in table.get("required", ()))
            node = whole["$defs"].get(node.get("$ref", "").rpartition("/")[2], node)
            yield from (f"{place} = {choice}" for choice in node.get("enum", ()))


def surface():
    pages = (f"{console.PATH}/{page}" for page in console.APPROVAL_PAGES | console.SHELF_PAGES)
    routes = (
        http.PATH,
        http.METADATA,
        http.HEALTH,
        http.READINESS,
        metrics.PATH,
        console.PATH,
        *pages,
    )
    return {
        *python_names(),
        *commands(),
        *keys(),
        *(f"route {route}" for route in routes),
        *(f"error {code}" for code in Code),
    }


def promised():
    return set(FILE.read_text("utf-8").splitlines())


def test_all_that_was_promised_is_still_there():
    assert promised() - surface() == set()


def test_whatever_is_new_is_promised_on_purpose():
    assert surface() - promised() == set()


if __name__ == "__main__":
    FILE.write_text("".join(f"{line}\n" for line in sorted(promised() | surface())), "utf-8")
