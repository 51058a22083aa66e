"""The manual stays true: its examples run, its commands exist and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib

import click
import jsonschema_rs
import pytest

from dogudana.config.settings import ShelfSettings
from dogudana.config.shelf_file import checked
from scripts import reference
from tests.support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")])
SCHEMA = jsonschema_rs.validator_for(reference.schema())


def blocks(language):
    """A block after `<!-- not run: why -->` is left out."""
    fence = re.compile(rf"(<!-- not run: .*? -->\n+)?^```{language}\n((?s:.*?))^```", re.M)
    return [
        pytest.param(code, id=f"{page.relative_to(ROOT)}-{number}")
        for page in PAGES
        for number, (excuse, code) in enumerate(fence.findall(page.read_text("utf-8")), 1)
        if not excuse
    ]


@pytest.mark.parametrize("code", blocks("python"))
def test_a_python_example_runs(code, tmp_path):
    skipped = shutil.ignore_patterns("*.db*")
    shutil.copytree(ROOT / "examples" / "support", tmp_path, ignore=skipped, dirs_exist_ok=True)
    calls = "".join(f"\n{name}()" for name in re.findall(r"^def (test_\w+)\(\)", code, re.M))
    (tmp_path / "example.py").write_text(code + calls, "utf-8")
    done = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize("text", blocks("toml"))
def test_a_shelf_file_is_valid_to_us_and_to_an_editor(text):
    keys = tomllib.loads(text)
    checked(ShelfSettings, keys, "example", ROOT, text)
    SCHEMA.validate(keys)


def test_an_editor_is_told_of_a_misspelt_key():
    assert not SCHEMA.is_valid({"tools": {"a": {"parameters": {"p": {"withn": "."}}}}})


@pytest.mark.parametrize("script", blocks("sh"))
def test_each_command_and_flag_exists(script):
    commands = {context.command_path: context for context in reference.commands()}
    for line in re.findall(r"(?:^|[ /])(dogudana [a-z].*)", script.replace("\\\n", ""), re.M):
        words = shlex.split(re.split(r" -- | [|&>#]", line)[0])
        context = commands.get(" ".join(words[:2])) or commands[" ".join(words[:3])]
        options = (p for p in context.command.get_params(context) if isinstance(p, click.Option))
        flags = {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= flags, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`(?!\])", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            slugs = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
            assert anchor in slugs, f"{path}#{anchor}"


def test_the_reference_is_what_the_code_says():
    for name, text in reference.pages().items():
        written = (reference.FOLDER / name).read_text("utf-8")
        assert written == text, f"{name}: run `python scripts/reference.py`"
