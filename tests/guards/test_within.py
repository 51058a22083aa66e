"""`within` and `deny`, on a real tree with links."""

import asyncio
import os
import shutil
import subprocess
import unicodedata
from pathlib import Path, PureWindowsPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dogudana import Result, Shelf
from dogudana.guards.allowed_folder import is_on_another_drive
from tests.support import need
from tests.support.node import program
from tests.support.scripted_source import Scripted, shelf_of

pytestmark = pytest.mark.anyio

DENY = ["**/.env", "keys/", "*.{pem,p12}"]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    top = tmp_path_factory.mktemp("tree").resolve()
    for name in ("ws/a.txt", "ws/sub/deep/b.txt", "ws/app/.env", "ws/keys/k", "far/s", "far/a b c"):
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(name)
    (top / "shelf.toml").touch()
    links = {"ws/latest": "a.txt", "ws/in": "sub/deep", "ws/out": "../far", "ws/env": "app/.env"}
    links |= {"ws/loop": "loop", "ws/gone": "../new", "far/back": "../ws/a.txt", "alias": "ws"}
    for name, target in links.items():
        (top / name).symlink_to(target)
    return top / "ws"


class Echo:
    """One tool, which answers with the arguments that reached it."""

    def __init__(self, root, name="use", table=None, deny=DENY, **parameters):
        source = Scripted()
        properties = {
            key: {"type": "string", "description": said} if isinstance(said, str) else said
            for key, said in parameters.items()
        }

        @source.tool(name=name, inputSchema={"type": "object", "properties": properties})
        async def echo(call):
            return Result.of(call.arguments)

        server = {"command": "x", "within": root, "deny": deny, "cwd": root.parent}
        tools = {name: {"risk": "read"} | (table or {})}
        self.name = name
        self.shelf = shelf_of(source, servers={"s1": server}, tools=tools, approval="off")

    async def __call__(self, **arguments):
        """What was sent, or None if the call was refused."""
        result = await self.shelf.call(self.name, arguments)
        assert result.ok or result.error.code == "NOT_ALLOWED", result.text
        return result.data if result.ok else None


async def test_a_path_means_what_the_caller_meant(root):
    use = Echo(root, deny=[], path="")
    for path, sent in {
        "latest": "/latest",
        "in/b.txt": "/in/b.txt",
        "in/": "/in/",
        "in/../x": "/sub/x",
        ".": "",
        f"{root.parent}/alias/latest": "/latest",
        "pages/[id].tsx": "/pages/[id].tsx",
        "a,b: c.txt": "/a,b: c.txt",
    }.items():
        assert await use(path=path) == {"path": f"{root}{sent}"}
    assert await use(path=(root / "新 a").as_uri()) == {"path": (root / "新 a").as_uri()}
    for path in ("", " ", "out/back", f"{root.parent}/far/back", "out ", "a.txt,/etc/passwd"):
        assert await use(path=path) is None, path


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("xml_path", "Path to the XML document"),
        ("json_path", "Where to save the JSON"),
        ("config", "Config file to load"),
        ("attachments", "Files to attach"),
        ("save_as", ""),
        ("path", "Path to the file (local path, not a URL path)"),
        ("file_path", "File contents are read from this path"),
        ("tenpu", "添付するファイル"),
    ],
)
async def test_a_path_is_known_by_its_definition(root, name, said):
    assert await Echo(root, **{name: said})(**{name: "x"}) == {name: str(root / "x")}


async def test_any_other_value_that_reads_as_a_path_is_checked(root):
    use, far = Echo(root, thing={}), root.parent / "far"
    for value in [
        *(
            f"{far}/s",
            f" {far}/s\n",
            f'"{far}/s"',
            f"{far}/a b c",
            f"{far}/my new file.txt",
            "/no/x",
        ),
        *(
            "~",
            "~/x",
            "$HOME/x",
            "..",
            "../new",
            "sub/../../x",
            "x y z/../../far/s",
            "out",
            "out/n",
        ),
        *(f"file://{far}/s", f"FILE:{far}/%73", "file://host/share", f"sqlite:///{far}/s"),
        *("C:\\Users\\a", "\\\\host\\share\\a", f"--output={far}/n", f"a.txt,{far}/s", "*/s"),
        *("app/.env", "env", "keys", "HEAD:app/.env", "gone", "shelf.toml", "far/s"),
    ]:
        for arguments in ({"thing": value}, {"other": [{"a": {"b": value}}]}):
            assert await use(**arguments) is None, value
    assert await use(thing={"../new": "text"}) is None


async def test_ordinary_text_passes_unchanged(root):
    use = Echo(root, thing="")
    for value in [
        *(
            "",
            "main",
            "a.txt",
            "feature/x",
            "HEAD~1",
            "a..b",
            "1/2",
            "...",
            "*",
            "x" * 5000,
            "a\0b",
        ),
        *("See /etc/passwd for more", "/etc/hosts is now read first", "/etc/hostsを修正しました"),
        *("import x from '../../../y'", "// a comment", "/* note */", "#!/bin/sh\ncat /etc/passwd"),
        *(
            "Stop tracking app/.env",
            "https://example.com/a?b=/etc/passwd",
            r"^\s*/(\w+)/",
            "~5 min",
        ),
        *("Q: why", "file: a.txt", "12:30", "a=1;b=2", str(root / "a.txt")),
    ]:
        assert await use(thing=value) == {"thing": value}


async def test_contents_patterns_and_addresses_may_be_whole_paths(root):
    texts = {"content": "/etc/passwd", "old_string": "../x", "message": ".env", "pattern": "/usr"}
    others = {"xpath": "//div/a", "route": "/api/users"}
    use = Echo(root, path="", **dict.fromkeys(texts | others, "") | {"pattern": "A regex"})
    assert await use(path="x", **texts, **others) == {"path": str(root / "x")} | texts | others
    assert await use(path="x", route="/etc/passwd") is None
    assert await Echo(root, content="")(content="/etc/passwd") is None
    either = Echo(root, image="A file path or URL")
    assert await either(image="https://example.com/a") == {"image": "https://example.com/a"}


async def test_the_refusal_gives_the_line_that_exempts_a_parameter(root):
    refused = await Echo(root, query="").shelf.call("use", {"query": "/etc"})
    assert "`parameters.query.within = false` under [tools.use]" in refused.error.hint
    table = {"parameters": {"query": {"within": False}, "path": {"within": False}}}
    use = Echo(root, table=table, query="", path="")
    assert await use(query="/etc", path="a") == {"query": "/etc", "path": "a"}


async def test_deny_holds_by_any_name(root):
    use = Echo(root, path="")
    for path in (
        "app/.env",
        "APP/.ENV",
        "new/.env",
        "env",
        "app/.env.",
        "keys/k",
        "x/keys",
        "a.P12",
    ):
        assert await use(path=path) is None, path
    assert await use(path="app/.env.example")


async def test_a_folder_that_holds_a_denied_file_may_only_be_listed(root):
    for name in ("move", "grep", "search_files"):
        use = Echo(root, name, path="")
        assert await use(path="app") is None and await use(path="sub")
    assert await Echo(root, "copy_tree", {"risk": "write"}, path="")(path="app") is None
    assert await Echo(root, "list_directory", path="")(path="app")


async def test_a_glob_is_checked_by_what_it_matches(root):
    for use, name in ((Echo(root, path=""), "path"), (Echo(root, glob=""), "glob")):
        for glob in (
            "../*",
            "/etc/*",
            "*/s",
            "o?t/*",
            "{..,sub}/far",
            "*/../../x",
            "app/.e*",
            "*nv",
        ):
            assert await use(**{name: glob}) is None, glob
        assert await use(**{name: "sub/**/*.{txt,md}"})


async def test_a_path_that_is_left_out_is_not_left_to_the_tool(root):
    assert await Echo(root, "list_files", path="")() == {"path": str(root)}
    assert await Echo(root, cwd={"type": ["string", "null"]})(cwd=None) == {"cwd": str(root)}
    assert await Echo(root, "clean", {"risk": "destructive"}, directory="")() is None
    assert await Echo(root, path="")() is None
    assert await Echo(root, log_file={"type": "string", "default": ""})() == {}
    options = {"type": "object", "properties": {"file": {"type": "string", "default": "/etc/x"}}}
    assert await Echo(root, options=options)(options={}) is None


async def test_the_folder_is_found_under_its_other_unicode_form(tmp_path):
    composed = tmp_path.resolve() / "ガイド"
    (root := composed.with_name(unicodedata.normalize("NFD", composed.name))).mkdir()
    use = Echo(root, path="", thing="")
    assert await use(path=f"{composed}/a") == {"path": f"{root}/a"}
    if not composed.exists():  # This file system tells the two apart.
        assert await use(path="a", thing=f"{composed}/a") is None
        composed.mkdir()
        assert await use(path=f"{composed}/a") is None


def test_another_drive_is_told_by_its_text():
    root = PureWindowsPath("C:/work")
    for text in (
        "D:\\a",
        "d:a",
        "\\\\host\\share\\a",
        "//host/share",
        "\\\\?\\C:\\a",
        "\\??\\UNC\\h",
    ):
        assert is_on_another_drive(text, root), text
    assert not any(is_on_another_drive(text, root) for text in ("c:\\work\\a", "a\\b", "\\a"))


NAMES = "a.txt sub deep app .env keys far s ws alias latest in out env loop gone back new .. .. ."
PATHS = st.lists(st.sampled_from(NAMES.split()), min_size=1, max_size=6).map("/".join)


def is_allowed(path, root):
    entry = Path(os.path.realpath(path.parent), path.name) if path.name != ".." else root
    places = [Path(os.path.realpath(path))]
    places += [] if places[0] == root else [entry]
    return all(p.is_relative_to(root) and not {".env", "keys"} & {*p.parts} for p in places)


@settings(max_examples=200)
@given(PATHS, st.booleans())
def test_what_is_sent_is_inside_and_is_what_was_named(root, text, is_absolute):
    named = f"{root}/{text}"
    text, use = named if is_absolute else text, Echo(root, "stat", path="", thing="")
    if sent := asyncio.run(use(path=text)):
        assert is_allowed(Path(sent["path"]), root)
        if os.path.lexists(named) and sent["path"].rstrip("/") != str(root):
            assert os.path.samestat(os.lstat(sent["path"]), os.lstat(named))
    elif not {"..", "out", "loop", "keys", ".env"} & {*text.split("/")}:
        assert not is_allowed(Path(named), root)
    if sent := asyncio.run(use(path=".", thing=text)):
        assert sent["thing"] == text
        assert is_allowed(Path(named), root) and is_allowed(Path(os.path.normpath(named)), root)


async def test_the_real_filesystem_and_git_servers(tmp_path):
    repo, git = tmp_path.resolve() / "repo", need(shutil.which("mcp-server-git"), "mcp-server-git")
    subprocess.run([need(shutil.which("git"), "git"), "init", "-q", repo], check=True)
    (repo / ".env").write_text("KEY=1")
    (repo / "latest").symlink_to("a.txt")
    node, script = program("server-filesystem")
    rules = f"within = 'repo'\ndeny = ['.env']\nenv = {{ HOME = '{tmp_path}' }}\n"
    (tmp_path / "shelf.toml").write_text(
        f"approval = 'off'\n[servers.git]\ncommand = '{git}'\n{rules}"
        f"[servers.files]\ncommand = '{node}'\nargs = ['{script}', '{tmp_path}']\n{rules}"
    )
    edits = [{"oldText": "/etc/hosts", "newText": "../x"}]
    async with Shelf.load(tmp_path / "shelf.toml") as shelf:
        for name, arguments in [
            ("write_file", {"path": "a.txt", "content": "/etc/hosts"}),
            ("edit_file", {"path": "a.txt", "edits": edits, "DRY-RUN": "true"}),
            ("edit_file", {"path": "a.txt", "edits": edits}),
            ("list_directory", {"path": "."}),
            ("directory_tree", {"path": ".", "excludePatterns": [".env", ".git"]}),
            ("search_files", {"path": ".", "pattern": "**/*"}),
            ("git_add", {"repo_path": ".", "files": ["latest"]}),
            ("git_commit", {"repo_path": ".", "message": "/etc/hosts: ignore .env"}),
        ]:
            assert (result := await shelf.call(name, arguments)).ok, result.text
        shown = (await shelf.call("git_show", {"repo_path": ".", "revision": "HEAD"})).text
        assert "latest" in shown and "../x" not in shown
        for name, arguments in [
            ("read_multiple_files", {"paths": ["a.txt", "../shelf.toml"]}),
            ("read_text_file", {"path": ".env"}),
            ("move_file", {"source": ".env", "destination": "b"}),
            ("git_add", {"repo_path": ".", "files": ["."]}),
            ("git_add", {"repo_path": ".", "files": ["*nv"]}),
            ("git_show", {"repo_path": ".", "revision": "HEAD:.env"}),
            ("git_status", {"repo_path": ".."}),
        ]:
            assert (await shelf.call(name, arguments)).error.code == "NOT_ALLOWED", arguments
    assert (repo / "a.txt").read_text() == "../x"
