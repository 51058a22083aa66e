"""`dogudana init` on an API, as a newcomer runs it."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from dogudana.cli.app import app
from tests.support.specs import operation

PATHS = {"/notes": {"get": operation("list_notes"), "delete": operation("delete_notes")}}
PAGE = 200, {"Content-Type": "text/html"}, b"\n<!DOCTYPE html><title>Swagger UI</title>"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*words):
    return CliRunner().invoke(app, words)


def spec(title="Notes API", **schemes):
    components = {"securitySchemes": schemes}
    return {"openapi": "3.1.0", "info": {"title": title}, "paths": PATHS, "components": components}


def servers():
    return tomllib.loads(Path("shelf.toml").read_text("utf-8"))["servers"]


@pytest.mark.parametrize(
    ("title", "name"),
    [("The Acme Notes REST API v2.1", "acme_notes"), ("FastAPI", "api"), ("経費精算", "api")],
)
def test_an_api_at_an_address_is_named_for_its_title(api, title, name):
    api.replies[:] = [(200, {}, spec(title))] * 3
    said = run("init", f"{api.url}/openapi.json").stderr
    assert [*servers()] == [name]
    assert "credential" not in said
    assert "base_url" not in said
    assert run("lock", "--check").exit_code == 0
    assert "Nothing is new" in run("init", "--update", f"{api.url}/openapi.json").stderr


def test_a_file_keeps_a_name_that_says_something_and_no_name_is_taken_twice():
    for file in ("notes.json", "openapi.json"):
        Path(file).write_text(json.dumps(spec()))
        assert "Set `base_url`" in run("init", "--update", file).stderr
    assert {name: table.get("prefix") for name, table in servers().items()} == {
        "notes": None,
        "notes-2": "notes-2_",
    }
    assert run("lock", "--check").exit_code == 0


@pytest.mark.parametrize(
    ("scheme", "sent"),
    [
        ({"type": "http", "scheme": "bearer"}, "Authorization: Bearer fake-key"),
        ({"type": "http", "scheme": "Basic"}, "Authorization: Basic fake-key"),
        ({"type": "apiKey", "in": "header", "name": "X-Key"}, "X-Key: fake-key"),
        ({"type": "apiKey", "in": "cookie", "name": "sid"}, "Cookie: sid=fake-key"),
        ({"type": "apiKey", "in": "query", "name": "key"}, "/notes?key=fake-key"),
    ],
)
def test_the_line_that_init_prints_sends_the_credential(api, monkeypatch, scheme, sent):
    api.replies[:] = [(200, {}, spec(auth=scheme))] * 2
    said = run("init", f"{api.url}/openapi.json").stderr
    variable, line = re.search(r"set (\w+) wherever the shelf runs:\n  (.*)", said).groups()
    assert variable == "NOTES_TOKEN"
    file = Path("shelf.toml")
    file.write_text(file.read_text().replace(f"# {line}", line))
    monkeypatch.setenv(variable, "fake-key")
    assert run("call", "list_notes").exit_code == 0
    assert sent in f"{api.requests[-1].path}\n{api.requests[-1].headers}"


@pytest.mark.parametrize(
    ("path", "reply"), [("/docs", (405, {}, {})), ("/", PAGE), ("/api-docs", PAGE)]
)
def test_a_page_in_place_of_a_spec_gets_a_hint(api, path, reply):
    api.replies[:] = [reply] * 5
    done = run("init", api.url + path)
    assert done.exit_code == 2
    assert "/openapi.json" in done.stderr


def test_each_count_of_tokens_says_what_it_counts():
    Path("notes.json").write_text(json.dumps(spec()))
    said = run("init", "notes.json").stderr
    served, bare = (
        json.loads(run("audit", source, "--format", "json").stdout)["tokens"]
        for source in ("shelf.toml", "notes.json")
    )
    assert served > bare
    assert f"{served} tokens as the shelf serves them" in said
    Path("shelf.lock").unlink()
    assert f"as their servers wrote them: 0 → {bare} " in run("lock").stdout
