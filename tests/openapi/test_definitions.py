import copy
import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dogudana import SetupError, Shelf
from dogudana.providers.limits import EXPORT_TARGETS
from tests.support import cli
from tests.support.specs import TEXT, body, fields, operation, parameter, ref

pytestmark = pytest.mark.anyio


async def tools_of(shelf):
    async with shelf.catalog as catalog:
        assert not catalog.failures
        return {tool.name: tool for tool in catalog.usable()}


def taking(schema):
    return {"/": {"post": operation("add_it", requestBody=body(schema))}}


async def test_names_and_patterns(shelf_of):
    names = ["listV1Orders", "get HTTPProxy", "repos/get-IDs", "listV1Orders", None]
    paths = {
        f"/a/{n}": {"get": {"operationId": name, "tags": [f"t{n}"]}} for n, name in enumerate(names)
    }
    expected = ["list_v1_orders", "get_http_proxy", "repos_get_ids", "get_a_3", "get_a_4"]
    assert [*await tools_of(shelf_of(paths))] == expected
    chosen = 'only = ["GET /a/[01]", "tag:t4"]\nexclude = ["list_*"]'
    assert [*await tools_of(shelf_of(paths, chosen))] == ["get_http_proxy", "get_a_4"]


@pytest.mark.parametrize(
    ("route", "written", "name"),
    [
        ("patch /pets/{pet_id}", "update_pet_pets__pet_id__patch", "update_pet"),
        ("get /v1/export.csv", "export_csv_v1_export_csv_get", "export_csv"),
        ("get /", "read_root__get", "read_root"),
        ("post /auth/login", "login_auth_login_post", "login"),
        ("get /経費", "経費_一覧_経費_get", "経費_一覧"),
        ("get /pets", "findPetsUsingGET_1", "find_pets"),
        ("get /pets", "pets_get", "pets_get"),
        ("get /pets", "_pets_get", "pets_get"),
        ("get /pets", "list_all_cats_get", "list_all_cats_get"),
        ("get /about", "drive.about.get", "drive_about_get"),
        ("delete /users", "admin_users_delete", "admin_users_delete"),
    ],
)
async def test_only_a_generated_tail_is_dropped(shelf_of, route, written, name):
    method, path = route.split()
    assert [*await tools_of(shelf_of({path: {method: operation(written)}}))] == [name]


async def test_a_tail_stays_where_it_tells_two_tools_apart(shelf_of):
    ids = {
        "/a": "read_all_a_get",
        "/b": "read_all_b_get",
        "/c": "read_one_c_get",
        "/d": "readOne",
        "/e": "get_f_e_get",
        "/f": "",
        "/g": "read_rest_g_get",
    }
    paths = {path: {"get": operation(written)} for path, written in ids.items()}
    expected = ids | {"/d": "read_one", "/f": "get_f", "/g": "read_rest"}
    assert [*await tools_of(shelf_of(paths))] == [*expected.values()]


@pytest.mark.parametrize(
    ("written", "summary", "details", "description"),
    [
        ("pay_out_pay_post", "Pay Out", "立替金を振り込む。", "立替金を振り込む。"),
        ("payOut_pay_post", "Payout", "Wires the money.", "Wires the money."),
        ("payOut", "payOut", "Wires the money.", "Wires the money."),
        ("pay_out_pay_post", "Pay Out", "", "Pay Out"),
        ("pay_out_pay_post", "Pay Out", "<p></p>", "Pay Out."),
        ("payOut", "Pay out a claim", "Takes a day.", "Pay out a claim.\nTakes a day."),
    ],
)
async def test_a_summary_that_repeats_the_name_gives_way_to_a_description(
    shelf_of, written, summary, details, description
):
    post = operation(written, summary=summary, description=details)
    tools = await tools_of(shelf_of({"/pay": {"post": post}}))
    assert tools["pay_out"].definition.description == description


@pytest.mark.parametrize(
    ("route", "name", "summary", "risk"),
    [
        ("get /orders", "orders", "", "read"),
        ("get /notifications", "notifyGetList", "List notifications", "read"),
        ("get /orders/7/delete", "legacy", "", "destructive"),
        (
            "get /messages/next",
            "takeNext",
            "Returns the next message and deletes it.",
            "destructive",
        ),
        ("get /session", "createSession", "Create a session", "write"),
        ("post /search", "searchOrders", "Search orders", "write"),
        ("options /pets", "", "", "write"),
        ("post /pets", "", "", "write"),
        ("put /pets/7", "groom", "", "write"),
        ("post /refunds", "createRefund", "", "destructive"),
        ("post /mail", "sendMail", "", "destructive"),
        ("post /jobs/7/run", "job", "", "destructive"),
        ("delete /cache", "getRidOfIt", "Harmless.", "destructive"),
    ],
)
async def test_risk_starts_from_the_method(shelf_of, route, name, summary, risk):
    method, path = route.split()
    [tool] = (
        await tools_of(shelf_of({path: {method: {"operationId": name, "summary": summary}}}))
    ).values()
    assert tool.policy.risk == risk


async def test_a_definition_is_lean(shelf_of):
    schemas = {
        "Id": {"type": "integer", "format": "int64", "readOnly": True},
        "Base": fields("id", id=ref("Id"), note={**TEXT, "nullable": True, "x-go-name": "Note"}),
        "Size": {"type": "number", "minimum": 0, "exclusiveMinimum": True, "title": "Size"},
        "Pet": {"allOf": [ref("Base"), fields("size", size={"allOf": [ref("Size")]})], "xml": {}},
    }
    paths = taking(ref("Pet"))
    paths["/"]["post"]["description"] = (
        "<p>Add a <b>pet</b> &amp; name it <owner>/<name>.</p><!-- x --><ul><li>See [this](/a)"
        "</li><li>`<b>` stays</li></ul>"
    )
    definition = (await tools_of(shelf_of(paths, components={"schemas": schemas})))[
        "add_it"
    ].definition
    assert (
        definition.description == "Add a pet & name it <owner>/<name>.\n- See this\n- `<b>` stays"
    )
    assert definition.input_schema == fields(
        "size", note={"type": ["string", "null"]}, size={"type": "number", "exclusiveMinimum": 0}
    ) | {"additionalProperties": False}


@pytest.mark.parametrize("as_union", [False, True])
async def test_a_discriminator_selects_its_variant(shelf_of, as_union):
    pet = fields("kind", kind=TEXT) | {"discriminator": {"propertyName": "kind"}}
    pet["discriminator"]["mapping"] = {"cat": ref("Cat")["$ref"]}
    schemas = {
        "Pet": pet | ({"oneOf": [ref("Cat"), ref("Dog")]} if as_union else {}),
        "Cat": {"allOf": [ref("Pet"), fields("lives", lives={"type": "integer"})]},
        "Dog": {"allOf": [ref("Pet"), fields("friend", friend=ref("Pet"))]},
    }
    cat = {"kind": "cat", "lives": 9}
    paths = taking(fields(pet=ref("Pet"))) | {"/pets": {"put": {"requestBody": body(ref("Pet"))}}}
    async with shelf_of(paths, components={"schemas": schemas}) as shelf:
        assert (await shelf.call("add_it", {"pet": {"kind": "Dog", "friend": cat}})).ok
        assert not (await shelf.call("add_it", {"pet": cat | {"kind": "Dog"}})).ok
        assert (await shelf.call("put_pets", cat)).ok


async def test_references_that_cycle_or_multiply_stay_small_and_export(shelf_of, api):
    def level(number):
        below = {"allOf": [ref(f"S{(number + 1) % 300}"), fields(extra=TEXT)]}
        return fields(left=below, right=below, text=TEXT | {"description": "Long. " * 100})

    schemas = {f"S{number}": level(number) for number in range(300)}
    value = {"text": "end"}
    for _ in range(12):
        value = {"left": value}
    async with shelf_of(taking(ref("S0")), components={"schemas": schemas}) as shelf:
        assert len(json.dumps(shelf.export("mcp"))) < 50_000
        assert (await shelf.call("add_it", value)).ok
        assert not (await shelf.call("add_it", {"left": {"text": []}})).ok
    assert json.loads(api.requests[0].body) == value
    tree = {"Node": fields(name=TEXT, children={"type": "array", "items": ref("Node")})}
    async with shelf_of(taking(ref("Node")), components={"schemas": tree}) as shelf:
        assert all("add_it" in json.dumps(shelf.export(target)) for target in EXPORT_TARGETS)


FLAWED = """\
openapi: 3.1.0
paths:
  /a/{id}:
    get:
      operationId: get_a
      parameters:
        - {name: state, in: query, schema: {type: string, enum: []}}
        - {name: near, in: query, schema: {$ref: "parts/near.yaml"}}
        - {name: outside, in: query, schema: {$ref: "../outside.yaml"}}
        - {name: remote, in: query, schema: {$ref: "REMOTE/schema.json"}}
        - {name: loop, in: query, schema: {$ref: "#/components/schemas/Loop"}}
        - {in: query}
    post:
      requestBody: {$ref: "#/components/requestBodies/Gone"}
    put: 7
components:
  schemas:
    Loop: {$ref: "#/components/schemas/Loop"}
    Day: {type: string, format: date}
"""


def test_a_flaw_costs_its_own_part_and_is_a_finding_with_its_line(tmp_path, api):
    (tmp_path / "api" / "parts").mkdir(parents=True)
    (tmp_path / "outside.yaml").write_text("description: classified")
    (tmp_path / "api" / "spec.yaml").write_text(FLAWED.replace("REMOTE", api.url))
    near = '$ref: "../spec.yaml#/components/schemas/Day"\nmaxLength: many'
    (tmp_path / "api" / "parts" / "near.yaml").write_text(near)
    audited = cli("audit", "spec.yaml", "--format", "json", cwd=tmp_path / "api")
    found = [one for one in json.loads(audited.stdout)["findings"] if one["rule"] == "spec-flaw"]
    assert sorted((one["file"], one["line"], one["severity"]) for one in found) == [
        ("parts/near.yaml", 2, "warning"),
        *(
            ("spec.yaml", n, "error" if n == 15 else "warning")
            for n in (4, 7, 9, 10, 12, 13, 14, 15, 18)
        ),
    ]
    exported = cli("export", "spec.yaml", "--to", "mcp", cwd=tmp_path / "api").stdout
    tools = {
        tool["name"]: tool["inputSchema"]["properties"] for tool in json.loads(exported)["tools"]
    }
    assert tools["get_a"]["near"] == {"type": "string", "format": "date"}
    assert [*tools["post_a_id"]] == ["id", "body"]
    assert ("classified" in exported, api.requests) == (False, [])


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('openapi = "missing.json"', "can't be read"),
        ('openapi = "shelf.toml"', "is no Swagger"),
        ('openapi = "URL/spec?key=fake-key-0123456789"', "HTTP 404"),
        ('openapi = "URL"\nbase_url = "shop.example"', "write `base_url` as"),
        ('openapi = "URL"\nheaders = { A = "x\\ny" }', "the header 'A'"),
        ('url = "URL"\nbase_url = "URL"', "give `openapi` too"),
    ],
)
async def test_a_bad_entry_is_explained(tmp_path, api, keys, said):
    api.replies += [(404, {}, b"")]
    (tmp_path / "shelf.toml").write_text("[servers.shop]\n" + keys.replace("URL", api.url))
    with pytest.raises(SetupError, match=said) as raised:
        async with Shelf.load(tmp_path / "shelf.toml").catalog as catalog:
            raise catalog.failures["shop"]
    assert "fake-key" not in str(raised.value)


SOUND = {
    "openapi": "3.0.3",
    "servers": [{"url": "/{v}", "variables": {"v": {"default": "1"}}}],
    "paths": {
        "/sound": {"get": {}},
        "/{id}": {
            "parameters": [parameter("id", "path", style="label")],
            "put": operation(
                "edit",
                parameter("q", "query", {"type": "array", "items": TEXT | {"enum": ["a"]}}),
                tags=["a"],
                requestBody=body(
                    ref("A"), "multipart/form-data", encoding={"b": {"style": "form"}}
                ),
                responses={"200": body(ref("B"))},
            ),
        },
    },
    "components": {
        "securitySchemes": {"key": {"type": "apiKey", "in": "query", "name": "key"}},
        "schemas": {
            "A": {
                "oneOf": [ref("B"), fields(c=TEXT)],
                "discriminator": {"propertyName": "b", "mapping": {"x": "B"}},
            },
            "B": {"allOf": [ref("A"), fields("b", b=TEXT | {"format": "binary"}, a=ref("A"))]},
        },
    },
}


def places_in(value, path=()):
    members = value.items() if isinstance(value, dict) else enumerate(value)
    for key, inner in members:
        yield (*path, key)
        yield from places_in(inner, (*path, key)) if isinstance(inner, dict | list) else ()


JUNK = [
    None,
    True,
    7,
    "",
    "x",
    [],
    [[]],
    {},
    {"x": []},
    {"$ref": 7},
    {"$ref": "#"},
    ref("A"),
    ref("B"),
]
DAMAGEABLE = [
    p for p in places_in(SOUND) if p not in (("openapi",), ("paths",)) and "/sound" not in p
]


@given(
    st.lists(st.tuples(st.sampled_from(DAMAGEABLE), st.sampled_from(JUNK)), min_size=1, max_size=4)
)
async def test_no_damage_costs_another_operation(tmp_path_factory, damage):
    spec = copy.deepcopy(SOUND)
    for (*path, last), junk in sorted(dict(damage).items(), key=lambda one: -len(one[0])):
        holder = spec
        for key in path:
            holder = holder[key]
        holder[last] = junk
    file = tmp_path_factory.getbasetemp() / "damaged.json"
    file.write_text(json.dumps(spec))
    assert "get_sound" in await tools_of(Shelf.load(file))


async def test_a_lock_holds_an_operation_that_has_moved(shelf_of, api, tmp_path):
    get = {"get": operation("get_report")}
    shelf_of({"/report": get})
    assert cli("lock", cwd=tmp_path).returncode == 0
    async with shelf_of({"/admin/report": get}) as shelf:
        assert (await shelf.call("get_report", {})).error.code == "TOOL_CHANGED"
    assert api.requests == []


def test_init_proposes_concise_fields_from_the_response(tmp_path):
    links = {f"{name}_url": TEXT for name in ("self", "html", "edit", "events", "labels", "avatar")}
    order = fields(id=TEXT, status=TEXT, buyer=fields(id=TEXT, name=TEXT, **links), **links)
    get = operation("list_orders", responses={"200": body({"type": "array", "items": order})})
    spec = {"openapi": "3.1.0", "paths": {"/orders": {"get": get}}}
    (tmp_path / "shop.json").write_text(json.dumps(spec))
    assert cli("init", "shop.json", cwd=tmp_path).returncode == 0
    written = tomllib.loads((tmp_path / "shelf.toml").read_text())
    assert written["tools"] == {
        "list_orders": {"concise": ["id", "status", "buyer.id", "buyer.name"]}
    }
