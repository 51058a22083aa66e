"""Writes the pages of docs/reference that come from the code: `python scripts/reference.py`."""

import ast
import inspect
import itertools
import json
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import click

import dogudana
from dogudana.cli.app import app
from dogudana.config import settings
from dogudana.testing import assert_clean

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
GENERATED = "<!-- Written by scripts/reference.py. -->\n"
TABLES = {
    "Top level": settings.ShelfSettings,
    "`[servers.NAME]`": settings.ServerSettings,
    "`[servers.NAME.oauth]`": settings.OAuthSettings,
    "`[tools.NAME]`": settings.ToolSettings,
    "`[tools.NAME.parameters.NAME]`": settings.ParameterSettings,
    "`[roles.NAME]`": settings.RoleSettings,
    "`[models.NAME]`": settings.ModelSettings,
    "`[agents.NAME]`": settings.AgentSettings,
    "`[http]`": settings.HttpSettings,
    "`[http.jwt]`": settings.JwtSettings,
}
PUBLIC = {
    "Shelf": "__init__ load tool add guard resource prompt call call_sync export handle tools_for "
    "decide name approver",
    "Result": "of map_text unwrap ok text data error",
    "Approval": "id shelf tool arguments preview caller role state requested_at expires_at "
    "already_ran_at",
    "ToolError": "__init__",
    "SetupError": "",
    "Context": "caller role claims language progress call",
    "File": "__init__ read",
    "Page": "__init__ of from_rows offset items has_more next_cursor approx_total truncated",
    "Agent": "__init__ run resume",
    "Call": "tool risk arguments caller role claims",
    "Proceed": "",
    "Problem": "code category retryable message hint attempted example partial_results "
    "approval_id retry_after envelope",
    "Run": "id answer stopped rounds calls usage approval_id error transcript",
}
"""The members that are promised. Others are ours to change."""


def members():
    """Each public class's members as (class, name, function or None)."""
    classes = {getattr(dogudana, name): PUBLIC[name] for name in dogudana.__all__}
    for kind, names in classes.items():
        for name in names.split():
            has_it = hasattr(kind, name) or name in getattr(kind, "__dataclass_fields__", ())
            assert has_it or hasattr(dogudana.Shelf(""), name), (kind, name)
            value = getattr(kind, name, None)
            yield kind, name, value if inspect.isroutine(value) else None


def signature(function):
    """Without annotations, which may be widened."""
    bare = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    return str(inspect.Signature([p for p in bare if p.name != "self"])).replace("(/, ", "(")


def python_page():
    lines = [GENERATED, "# Python names\n", "Only these are public. Import them from `dogudana`."]
    for kind, own in itertools.groupby(members(), lambda member: member[0]):
        own = list(own)
        lines += [f"\n## {kind.__name__}\n", inspect.getdoc(kind), ""]
        for _, name, function in own:
            if name == "__init__":
                lines.append(f"- `{kind.__name__}{signature(function)}`")
            elif function:
                wait = "await " if inspect.iscoroutinefunction(function) else ""
                summary = " ".join((inspect.getdoc(function) or "").split())
                lines.append(f"- `{wait}{name}{signature(function)}` {summary}".strip())
        if attributes := [f"`{name}`" for _, name, function in own if not function]:
            lines.append(f"- Attributes: {', '.join(attributes)}")
    lines += ["\n## Proceed\n", "The type of a guard's second parameter: `await proceed(call)`."]
    lines += ["\n## SetupError\n", inspect.getdoc(dogudana.SetupError)]
    lines += ["\n## dogudana.testing\n", f"`assert_clean{signature(assert_clean)}`\n"]
    return "\n".join([*lines, inspect.getdoc(assert_clean), ""])


def commands(command=app, parent=None, name="dogudana"):
    """The context of each command that runs something."""
    context = click.Context(command, parent, name, terminal_width=96, **command.context_settings)
    if not isinstance(command, click.Group):
        yield context
        return
    for inner in command.list_commands(context):
        yield from commands(command.get_command(context, inner), context, inner)


def commands_page():
    sections = (f"## {c.command_path}\n\n```text\n{c.get_help()}\n```\n" for c in commands())
    return "\n".join([GENERATED, "# Commands\n", *sections])


def meanings(model):
    """Each key and the docstring under it. Pydantic would read them at every start."""
    for table in (base for base in model.__mro__[::-1] if issubclass(base, settings.Table)):
        for field, below in pairwise(ast.parse(inspect.getsource(table)).body[0].body):
            if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr):
                name = field.target.id
                yield model.model_fields[name].alias or name, inspect.cleandoc(below.value.value)


def schema():
    """TOML has no null, so an optional key is just its type."""

    def without_null(node):
        if isinstance(node, list):
            return list(map(without_null, node))
        if not isinstance(node, dict):
            return node
        node = {
            key: without_null(value)
            for key, value in node.items()
            if value is not None and not (key == "title" and isinstance(value, str))
        }
        if {"type": "null"} in node.get("anyOf", ()):
            node = node.pop("anyOf")[0] | node
        return node

    whole = settings.ShelfSettings.model_json_schema()
    for name, table in (*whole["$defs"].items(), ("ShelfSettings", whole)):
        for key, meaning in meanings(getattr(settings, name)) if "properties" in table else ():
            node = table["properties"][key] | {"description": meaning}
            table["properties"][key] = dict(sorted(node.items()))
    whole = without_null(whole)
    known = [*settings.ParameterSettings.model_fields, *settings.KEYWORDS]
    whole["$defs"]["ParameterSettings"]["propertyNames"] = {"enum": sorted(set(known))}
    draft = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": draft, "title": "Dogudana shelf file"} | whole


def shelf_file_page():
    whole = schema()

    def kind(node):
        node = whole["$defs"].get(node.get("$ref", "").rpartition("/")[2], node)
        if "enum" in node:
            return ", ".join(f'`"{choice}"`' for choice in node["enum"])
        if "anyOf" in node:
            return " or ".join(map(kind, node["anyOf"]))
        names = {"object": "table", "array": "list", "string": node.get("format", "text")}
        return names.get(node.get("type"), node.get("type", "any"))

    lines = [GENERATED, "# Keys of the shelf file\n"]
    for heading, model in TABLES.items():
        table = whole["$defs"].get(model.__name__, whole)
        lines += [f"## {heading}\n", *([f"{model.__doc__}\n"] if model.__doc__ else [])]
        lines += ["| Key | Value | Default | Meaning |", "|---|---|---|---|"]
        for key, node in table["properties"].items():
            default = f"`{json.dumps(node['default'])}`" if node.get("default") else ""
            default = "required" if key in table.get("required", ()) else default
            lines.append(f"| `{key}` | {kind(node)} | {default} | {node['description']} |")
        lines.append("")
    return "\n".join(lines)


def pages():
    rules = [sys.executable, "-m", "dogudana", "rules", "--format", "markdown"]
    return {
        "commands.md": commands_page(),
        "python.md": python_page(),
        "rules.md": subprocess.check_output(rules, encoding="utf-8"),
        "shelf-file.md": shelf_file_page(),
        "shelf.schema.json": json.dumps(schema(), indent=2) + "\n",
    }


if __name__ == "__main__":
    for name, text in pages().items():
        (FOLDER / name).write_text(text, "utf-8", newline="\n")
