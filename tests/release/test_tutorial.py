"""The tutorial and the README's first commands run as written, and print what the pages show."""

import os
import re
import shutil
import subprocess

import pytest

from tests.support import ROOT, need, node
from tests.support.model_server import ModelServer, calls

BLOCK = re.compile(r"((?:^.+\n)+)\n```(\w+)\n((?s:.*?))^```", re.M)
"""A fenced block: the paragraph before it, its language and its text."""
APPROVAL_ID = re.compile(r"apr_[0-9a-f]+")
LOCAL_MODEL = "http://127.0.0.1:8080"


def run(command, folder):
    """All that a terminal would show. Status 1 is a refused call, which the pages show too."""
    done = subprocess.run(
        [need(shutil.which("sh"), "a POSIX shell"), "-c", command],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env=os.environ | {"npm_config_offline": "true"},
    )
    assert done.returncode == ('"ok": false' in done.stdout), f"{command}\n{done.stdout}"
    return done.stdout


def shows(excerpt, output):
    """`…` is any text within a line, or alone on its line, any lines. Spacing may differ."""

    def lines(text):
        return [" ".join(line.split()) + "\n" for line in text.splitlines() if line.strip()]

    pattern = "".join(
        r"(?:.*\n)*?" if line == "…\n" else re.escape(line).replace("…", ".*")
        for line in lines(excerpt)
    )
    return re.fullmatch(pattern, "".join(lines(output)))


def edit(folder, instruction, text):
    """Does with a block what the paragraph before it tells the reader to."""
    instruction = " ".join(instruction.split())
    path = folder / re.findall(r"`(\w+\.(?:toml|yaml))`", instruction)[-1]
    if table := re.search(r"the table `(\[.*\])`", instruction):
        text = re.sub(rf"{re.escape(table[1])}\n(.+\n)+", text, path.read_text("utf-8"))
    elif "to the end of" in instruction:
        text = f"{path.read_text('utf-8')}\n{text}"
    path.write_text(text, "utf-8")


def first_tool(request):
    return calls((next(iter(request.tools)), {}))


def test_the_tutorial_can_be_followed(tmp_path):
    node.node()
    # npx finds the server here, and so needs no network.
    (tmp_path / "node_modules").symlink_to(node.FOLDER / "node_modules")
    folder = tmp_path / "tutorial"
    folder.mkdir()
    page = (ROOT / "docs/tutorial.md").read_text("utf-8")
    approval, ran = "", 0
    with ModelServer(then=first_tool) as model:
        for paragraph, language, text in BLOCK.findall(page):
            if language != "console":
                edit(folder, paragraph, text.replace(LOCAL_MODEL, model.url))
                continue
            for command, excerpt in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
                output = run(APPROVAL_ID.sub(approval, command), folder)
                approval = next(iter(APPROVAL_ID.findall(output)), approval)
                if command.startswith("dogudana eval"):
                    # The page has a real model's figures, so only their form can be checked.
                    excerpt = re.sub(r"[-+]?\d[\d,.]*", "…", excerpt)
                assert shows(APPROVAL_ID.sub(approval, excerpt), output), f"{command}\n{output}"
                ran += 1
    assert ran == page.count("\n$ ")
    offered = [set(request.tools) for request in model.requests]
    assert offered.count({"list_notes", "read_note", "save_note"}) == 8
    assert sum("directory_tree" in tools for tools in offered) == 8


@pytest.mark.parametrize("name", ["README.md", "README.ja.md"])
def test_the_readme_shows_what_its_first_commands_print(name, tmp_path):
    shutil.copytree(
        ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("*.db*")
    )
    first_screen = (ROOT / name).read_text("utf-8").partition("\n## ")[0]
    commands = re.findall(r"^\.venv/bin/(dogudana .*)", first_screen, re.M)
    excerpts = [text for _, language, text in BLOCK.findall(first_screen) if language == "text"]
    assert commands
    for command, excerpt in zip(commands, excerpts, strict=True):
        output = run(command, tmp_path)
        assert shows(excerpt, output), f"{command}\n{output}"


@pytest.mark.parametrize("excerpt", ["a\nc", "b\n…", "…\nc\n…\na", "a…c", ""])
def test_an_excerpt_may_not_skip_or_reorder_lines_unmarked(excerpt):
    assert shows("a\n…\nc", "a\nb\nc")
    assert not shows(excerpt, "a\nb\nc")
