import json
import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dogudana import SetupError, Shelf
from dogudana.config.overlay_writer import with_overlays, write_overlays
from dogudana.config.settings import ParameterSettings, ServerSettings, ShelfSettings, ToolSettings
from tests.support import ROOT

TILL = ROOT / "tests" / "support" / "till.py"
SERVER = f"[servers.till]\npython = {json.dumps(str(TILL))}\n"


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "shelf.toml").write_bytes(text.encode(encoding))
        return Shelf.load(tmp_path / "shelf.toml")

    return load


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\nmax_token = 5", ["shelf.toml:2", "`max_tokens`"]),
        ('[servers.a]\ncomand = "x"', ["shelf.toml:2", "servers.a.comand", "`command`"]),
        ('[servers.a]\ncommand = "x"\nurl = "y"', ["exactly one"]),
        ('[servers.a]\ncommand = "x"\nargs = "-y"', [":3", "must be a list"]),
        ('[tools.a]\nfron = "b"', ["`from`"]),
        ('[tools.a]\nrisk = "high"', ["'destructive'"]),
        ('[tools.a]\nrate = "often"', ["10/minute"]),
        ('[tools.a]\nonce = "id"', ["tools.a.once", "list"]),
        ('[tools.a.parameters.p]\nwithn = "."', ["`withn`", "`within`"]),
        ("[tools.a.parameters.p]\nitems = { maximun = 1 }", ["`maximum`"]),
        ('[tools.a.parameters.p]\nmaximum = "9"', ["not valid JSON Schema"]),
        ("[tools.a]\napproval_if = { amount = { minimun = 1 } }", ["`minimum`"]),
        ("[tools.a]\napproval_if = { amount = 1 }", ["must be a table"]),
        ('[roles.a]\nmaxrisk = "read"', ["`max_risk`"]),
        ('[http.jwt]\nisuer = "x"', ["`issuer`", "audience: is missing"]),
        ("timeout = 0\nlanguage = 1", ["more than 0", ":2: language"]),
        ('[servers.a]\npython = "gone.py"', ["gone.py: no such file"]),
        ("[servers.a\n", ["shelf.toml:1"]),
    ],
)
def test_a_fault_names_its_place_and_cure(load, text, words):
    with pytest.raises(SetupError) as caught:
        load(text)
    assert [word for word in words if word not in str(caught.value)] == []
    assert caught.value.message.say("ja") != str(caught.value)


KEYS = st.sampled_from(
    sorted(
        {"from", "minimum", "enum", "x"}.union(
            *(t.model_fields for t in (ShelfSettings, ServerSettings, ToolSettings))
        ).union(ParameterSettings.model_fields)
        - {"python", "from_"}
    )
)
VALUES = st.recursive(
    st.booleans() | st.integers(-9, 999) | st.floats() | st.text("a~/\0${}", max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=4,
)
PLACES = st.sampled_from(
    ["", "servers.a", "tools.get_order", "tools.get_order.parameters.book", "http", "roles.a"]
)


@given(PLACES, KEYS, VALUES)
def test_any_keys_load_or_are_refused_in_words(tmp_path_factory, place, key, value):
    import tomlkit

    keys = {key: value}
    for step in reversed(place.split(".") if place else []):
        keys = {step: keys}
    file = tmp_path_factory.mktemp("any") / "shelf.toml"
    file.write_text(tomlkit.dumps(tomllib.loads(SERVER) | keys), "utf-8")
    try:
        assert isinstance(Shelf.load(file).export("mcp")["tools"], list)
    except SetupError as error:
        assert "shelf.toml" in str(error) or "servers." in str(error)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_notepad_is_read_and_rewritten_as_it_is(load, encoding):
    text = f'name = "棚"  # 名前\n{SERVER}'.replace("\n", "\r\n")
    shelf = load(text, encoding)
    write_overlays(shelf.file, {"get_order": {"name": "注文"}})
    assert shelf.file.read_bytes().startswith(text.encode(encoding))
    assert Shelf.load(shelf.file).catalog.tools()[0].name == "注文"


def test_overlays_merge_into_tables_of_every_form():
    text = '[tools.a] # kept\nparameters.q = { name = "x" }\nrate = "1/day"\n\n# Who\n[roles.r]\n'
    more = {"a": {"parameters": {"q": {"description": "Q"}, "z": {"hidden": True}}}, "b.c": {}}
    written = with_overlays(text, more | {"d": {"risk": "read"}})
    tools = tomllib.loads(written)["tools"]
    assert tools["a"] == {
        "parameters": {"q": {"name": "x", "description": "Q"}, "z": {"hidden": True}},
        "rate": "1/day",
    }
    assert tools["d"] == {"risk": "read"} and "# kept" in written
    assert "# Who\n[roles.r]" in written


def test_paths_start_from_the_file(load, tmp_path, monkeypatch):
    monkeypatch.delenv("DOGUDANA_STORE")
    monkeypatch.chdir(ROOT)
    shelf = load(f'store = "data/s.db"\n{SERVER}within = "${{NOT_SET:-work}}"')
    assert shelf.store.place == str(tmp_path / "data" / "s.db")
    assert shelf.name == str(tmp_path / "shelf.toml")
    assert shelf.call_sync("read_files").data["path"] == str(tmp_path / "work")


@pytest.mark.anyio
async def test_a_server_that_cannot_start_is_named_and_costs_only_itself(load, caplog):
    broken = '[servers.a]\ncommand = "no-such-program"\n[servers.b]\nurl = "${NOT_SET}"\n'
    async with load(SERVER + broken) as shelf:
        assert (await shelf.call("read_files")).ok
        assert "a, b" in (await shelf.call("other")).error.message
    assert "no-such-program" in caplog.text and "servers.b.url" in caplog.text
    with pytest.raises(SetupError, match="NOT_SET"):
        await load(broken).__aenter__()


@pytest.mark.anyio
async def test_two_tools_with_one_name_are_an_error_that_names_both(load):
    twice = SERVER + SERVER.replace("servers.till", "servers.other")
    with pytest.raises(SetupError, match="get_order of till, and get_order of other"):
        await load(twice).__aenter__()
    async with load(twice + 'prefix = "x_"') as shelf:
        assert (await shelf.call("x_read_files")).ok


def test_several_sources_make_one_shelf_and_keep_their_own_limits(load, tmp_path):
    (tmp_path / "tools.json").write_text('[{"name": "drop_table", "inputSchema": {}}]')
    shelf = Shelf.load(load(f'approval = "off"\n{SERVER}').file, tmp_path / "tools.json")
    gated = [tool.name for tool in shelf.catalog.tools() if tool.policy.needs_approval]
    assert gated == ["drop_table"] and len(shelf.catalog.tools()) == 5


def test_a_command_or_url_leaves_no_secret_in_the_shelfs_name():
    for source in ([sys.executable, "server.py", "--key=s3cr3t"], "http://u:s3cr3t@x/s3cr3t"):
        assert "s3cr3t" not in Shelf.load(source).name


@pytest.mark.parametrize(
    ("code", "words"),
    [("import no_such\n", "tools.py:1.*no_such"), ("x = (\n", "SyntaxError"), ("", "no Shelf")],
)
def test_a_broken_python_shelf_names_its_line(tmp_path, code, words):
    (tmp_path / "tools.py").write_text(code)
    with pytest.raises(SetupError, match=words):
        Shelf.load(tmp_path / "tools.py")


def test_a_python_shelf_keeps_its_own_rules_inside_a_file(load, tmp_path):
    (tmp_path / "own.py").write_text(
        "from dogudana import Shelf\n"
        "desk = Shelf('desk', approval='write', roles={'reader': {'max_risk': 'read'}})\n"
        "@desk.tool\ndef add_note() -> str:\n    return 'added'\n"
    )
    shelf = load('[servers.own]\npython = "own.py"')
    assert shelf.call_sync("add_note").error.code == "APPROVAL_REQUIRED"
    assert shelf.call_sync("add_note", role="reader").error.code == "NOT_ALLOWED"
