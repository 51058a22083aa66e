"""Shaping through a whole shelf and the real command."""

import json
import tomllib
import uuid

import pytest

from dogudana import Shelf
from tests.support import cli
from tests.support.node import program

pytestmark = pytest.mark.anyio

TOOLS = '''
import uuid
from dogudana import Shelf

shelf = Shelf("people")
IDS = [uuid.UUID(int=n + 1, version=4) for n in range(200)]

@shelf.tool(risk="read")
def list_people(limit: int = 200) -> list[dict]:
    """List people."""
    return [
        {"id": id, "name": f"Person {n}", "avatar_url": f"https://example.com/{id}", "fax": None}
        for n, id in enumerate(IDS[:limit])
    ]

@shelf.tool(risk="write")
def greet(person_id: uuid.UUID) -> str:
    """Greet a person."""
    return f"Greeted {person_id}"
'''


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "people.py").write_text(TOOLS)
    (tmp_path / "shelf.toml").write_text(
        'max_tokens = 1000\n[servers.people]\npython = "people.py:shelf"\n'
        '[tools.list_people]\nconcise = ["id", "name"]\nshort_ids = true\n'
    )
    return tmp_path


async def test_response_format_chooses_however_it_is_sent(folder):
    async with Shelf.load(folder / "shelf.toml") as shelf:
        assert list((await shelf.call("list_people", {"limit": 1})).data[0]) == ["id", "name"]
        for arguments in (
            {"limit": 1, "response_format": "detailed"},
            "{'limit': 1, 'responseFormat': 'detailed'}",
        ):
            assert "fax" in (await shelf.call("list_people", arguments)).data[0]


async def test_cursors_and_short_ids_work_in_another_process(folder, store_location):
    async with Shelf.load(folder / "shelf.toml") as shelf:
        first = await shelf.call("list_people", {})
    cursor = json.dumps({"cursor": first.notices[-1]["next_cursor"], "start": 200})
    (last,) = json.loads(cli("call", "read_more", cursor, "--format", "json", cwd=folder).stdout)[
        "data"
    ]
    assert last["name"] == "Person 199" and len(last["id"]) <= 12
    greeted = cli("call", "greet", json.dumps({"person_id": last["id"]}), cwd=folder)
    assert str(uuid.UUID(int=200, version=4)) in greeted.stdout


async def test_a_file_from_the_filesystem_server_joins_up(tmp_path):
    text = "".join(f'行 {n}: "quoted"\r\n' for n in range(9000))
    (tmp_path / "big.txt").write_bytes(text.encode())
    async with Shelf.load([*program("server-filesystem"), str(tmp_path)]) as shelf:
        pages = [await shelf.call("read_text_file", {"path": str(tmp_path / "big.txt")})]
        assert "head" in pages[0].notices[-1]["hint"]
        while pages[-1].notices:
            cursor = pages[-1].notices[-1]["next_cursor"]
            pages.append(await shelf.call("read_more", {"cursor": cursor}))
    assert "".join(page.content[0]["text"] for page in pages) == text
    assert "".join(page.structured["content"] for page in pages) == text


def test_the_command_proposes_a_table_to_paste(folder):
    done = cli("concise", "list_people", '{"limit": 20}', cwd=folder)
    assert tomllib.loads(done.stdout) == {"tools": {"list_people": {"concise": ["id", "name"]}}}
    assert "% saved" in done.stdout and "avatar_url, fax" in done.stderr


def test_the_command_never_calls_a_write(folder):
    done = cli("concise", "greet", cwd=folder)
    assert done.returncode == 2 and "--result" in done.stderr


def test_the_command_takes_no_built_in_tool(folder):
    done = cli("concise", "read_more", '{"cursor": "x"}', cwd=folder)
    assert done.returncode == 2 and "no tool read_more" in done.stderr


def test_the_command_reads_a_saved_result_without_a_shelf(tmp_path):
    text = json.dumps({"items": [{"id": 1, "etag": "x"}], "next_cursor": None})
    saved = tmp_path / "saved.json"
    saved.write_text(json.dumps({"content": [{"type": "text", "text": text}]}), "utf-16")
    done = cli("concise", "search", "--result", saved, "--format", "json", cwd=tmp_path)
    assert json.loads(done.stdout)["fields"] == ["items.id", "next_cursor"]
