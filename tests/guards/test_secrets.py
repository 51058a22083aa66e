"""Secrets reach their tool and nothing else, and nothing else is taken for one."""

import json
import string
import sys
from urllib.parse import quote
from uuid import uuid4

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from dogudana import Context, Shelf
from dogudana.config.credentials import Credentials
from dogudana.core import compact
from dogudana.masking import Mask, Masker, Values
from dogudana.store import approvals, calls
from tests.support.upstreams import Person

pytestmark = pytest.mark.anyio


def hidden(arguments, **options):
    return Masker((), **options).copy(arguments)


def fresh():
    """Found values are remembered by the process, so each test has its own."""
    return f"Zq{uuid4().hex[:10]}"


SECRET_NAMES = """
    password Password2 password_confirmation newPassword db_pwd DB_PASS pasword passwrod psasword
    secret_value clientSecret secert api_keys apiKey X-Api-Key api_kye APIKEY api_key_prod
    private_key_pem aws_secret_access_key token access_tokens refreshToken toekn token_for_github
    GITHUB_TOKEN Authorization Proxy-Authorization credentails Set-Cookie passphrase seed_phrase otp
    passwordconfirm password_for_user STRIPE_KEY X-Shop-Key
    cvv auth パスワード 新しいパスワード パスワード確認 ﾊﾟｽﾜｰﾄﾞ
    暗証番号 APIキー アクセストークン 秘密鍵
"""
OTHER_NAMES = """
    max_tokens maxTokens tokens input_tokens token_count page_token nextPageToken pagetoken
    continuation_token token_address token_in from_token tokenizer key keys sort_key primary_key
    public_key idempotency_key keyword secret_name secretId secret_arn password_file password_length
    token_type author auth_type passenger passport bypass compass first_pass pass_rate taken
    PRIMARY_KEY X-Idempotency-Key
    secretary path pattern pin ページトークン 最大トークン数
    シークレット名 パスワードポリシー キーワード キー
"""


def test_names():
    assert [name for name in SECRET_NAMES.split() if hidden({name: "x1"}) != {name: "***"}] == []
    assert [name for name in OTHER_NAMES.split() if hidden({name: "x1"}) != {name: "x1"}] == []


PLACES = [
    "https://h.test/v1?a=1&api_key=%s&b=2",
    "https://h.test/cb#access_token=%s",
    "https://h.test/blob?sv=1&sig=%s",
    "password=%s&user=kim",
    "redis://:%s@cache:6379/0",
    "http://proxy:8080/https://kim:%s@h.test",
    "smtp://me@x.test:%s@mail.test",
    "see https://kim:%s@h.test/users/a@b.test for more",
    "Server=db;User Id=sa;Password=%s;Encrypt=true",
    "Driver={ODBC};Uid=sa;Pwd={%s};",
    "AccountName=a;AccountKey=%s;EndpointSuffix=x",
    "jdbc:sqlserver://db;user=sa;password=%s",
    "host=db password=%s dbname=shop",
    "host=db password = '%s' dbname=shop",
    "kim:%s@tcp(db:3306)/shop",
    "Accept: */*\r\nAuthorization: Bearer %s\r\nHost: h.test",
    "X-Api-Key: %s",
    "Cookie: sid=%s",
    "curl -H 'Authorization: Basic %s' https://h.test",
    "curl -u kim:%s https://h.test",
    "deploy --token %s --force",
    'deploy --api-key="%s" --force',
    "mysql -u root -p%s shop",
    "PGPASSWORD=%s psql shop",
    "db:\n  password: %s\n  port: 5432",
    "failed with {'api_key': '%s', 'n': 1}",
    "ALTER USER kim WITH PASSWORD '%s'",
    "<login><password>%s</password></login>",
    "postgres://app:%s@db/shop",
    "パスワード：%sです",
    [{"name": "Authorization", "value": "%s"}, {"name": "Accept", "value": "text/html"}],
    [["X-Auth-Token", "%s"], ["Accept", "text/html"]],
    ["login", "--password", "%s", "--verbose"],
    {"credentials": {"username": "kim", "key": "%s"}},
]


def filled(place, value):
    return json.loads(json.dumps(place).replace("%s", value))


@pytest.mark.parametrize("for_approval", [False, True])
@given(st.text(string.ascii_letters + string.digits + "_-", max_size=40))
@example("Tokn0")
def test_a_secret_is_masked_in_its_place_and_the_rest_is_kept(for_approval, rest):
    secret = f"Zq7{rest}x"
    for place in PLACES:
        expected = "Cookie: ***" if place == "Cookie: sid=%s" else filled(place, "***")
        shown = hidden({"input": filled(place, secret)}, for_approval=for_approval)
        assert shown == {"input": expected}


@pytest.mark.parametrize("command", ["vault login -password", "mysql -u root -passphrase"])
def test_a_flag_with_one_dash_is_not_taken_for_the_password_that_follows_it(command):
    secret = fresh()
    assert secret not in hidden({"input": f"{command} {secret}"})["input"]


@given(st.text("abcXYZ019@/:#?%!$&+;,*~", max_size=12), st.sampled_from(["Zq", "5432/"]))
@example("a://b", "Zq")
@example("://", "5432/")
def test_a_url_password_may_hold_anything(middle, start):
    url = f"postgres://app:{start}{middle}7@db.test:5432/shop?user=a@b.test"
    for for_approval in (False, True):
        shown = hidden({"url": url}, for_approval=for_approval)
        assert shown == {"url": "postgres://app:***@db.test:5432/shop?user=a@b.test"}


@pytest.mark.parametrize(
    "value",
    [
        {"token": "USDC", "amount": 5},
        {"key": "colour", "value": "red"},
        ["password", "email", "name"],
        "https://h.test:8443/users/a@b.test?page_token=abc123&key=colour",
        "http://localhost:4873/@scope/package",
        "git+ssh://git@h.test:team/repo@v1",
        "arn:aws:secretsmanager:eu-west-1:1:secret:prod/db-AbC123",
        "chrome --proxy-bypass 127.0.0.1 --max-tokens 100 --password-stdin x",
        "password: must have 8 characters",
        "token = read_token(path)\nif password == None: print('Password: ', end='')",
        'the schema has "password": {"type": "string"}',
        "export API_KEY=${API_KEY}",
        "docker run -u 1000:1000 -p 80:80 shop",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
    ],
)
def test_what_is_no_secret_is_kept(value):
    assert hidden({"input": value}) == {"input": value}


@given(st.text(min_size=1), st.integers(0, 200))
def test_a_value_is_found_however_it_is_quoted(rest, others):
    secret = f"Zq7{rest}"
    mask = Mask({"API_KEY": secret} | {f"KEY_{n}": f"other-{n}" for n in range(others)}, [])
    for quoted in (secret, repr(secret), json.dumps(secret), quote(secret, errors="replace")):
        assert "Zq7" not in mask.credentials(f"bad {quoted}.")


@given(st.lists(st.text("ab", min_size=4, max_size=9), max_size=150), st.text("abc", max_size=60))
def test_every_value_that_a_text_holds_is_found_and_no_other(values, text):
    found = {text[start:end] for start, end, _ in Values(values).find(text)}
    assert found == {value for value in values if value in text}


SCRAPS = ["password", "token", "=", ":", " ", '"', "'", "\\", "://", "@", ";", "{", "--", "?", "a1"]


@given(st.lists(st.sampled_from(SCRAPS), max_size=14).map("".join), st.sampled_from(";|&\n"))
def test_nothing_that_comes_first_hides_a_command_from_its_approver(before, separator):
    tail = f"{separator}reboot now{separator}'\"@h"
    assert tail in hidden({"command": f"x {before}{tail}"}, for_approval=True)["command"]


def desk(**settings):
    shelf = Shelf("desk", **settings)
    kept = []

    @shelf.tool(risk="write")
    def connect(url: str = "", password: str = "") -> str:
        kept.append(password or url.split(":", 2)[2].rpartition("@")[0])
        return "ok"

    @shelf.tool(risk="read")
    def check(text: str = "") -> str:
        raise RuntimeError(f"{kept} was refused")

    @shelf.tool(risk="destructive")
    def wipe(target: str, note: str = "", password: str = "") -> None: ...

    @shelf.tool(risk="destructive")
    def delete_secret(secret: str) -> None: ...

    @shelf.tool(risk="destructive")
    def revoke(token: str, credential: str) -> None:
        """Revoke access.

        Args:
            credential: The name of the credential.
        """

    @shelf.tool(risk="destructive")
    def set_secret(name: str, value: str) -> None: ...

    return shelf


async def test_a_value_once_found_is_masked_in_later_calls():
    first, second = fresh(), f"p@/{fresh()}"
    async with desk() as shelf:
        await shelf.call("connect", {"password": first})
        await shelf.call("connect", {"url": f"postgres://app:{second}@db/shop"})
        later = [
            await shelf.call("check", {"text": f"is {first} right?"}),
            await shelf.call("wipe", {"target": "cache", "note": f"with {first}"}),
        ]
    kept = compact([later, calls.find(shelf.store), approvals.find(shelf.store)])
    assert "['***', '***'] was refused" in kept and "with ***" in kept
    assert "Zq" not in kept


TALKER = """
import json, os, sys
kept = []
def send(**message):
    print(json.dumps({"jsonrpc": "2.0"} | message), flush=True)
for request in map(json.loads, sys.stdin):
    method, params = request.get("method"), request.get("params", {})
    if "id" not in request:
        continue
    if method == "initialize":
        able, info = {"tools": {}, "logging": {}}, {"name": "talker", "version": "1"}
        result = {"protocolVersion": "2025-06-18", "capabilities": able, "serverInfo": info}
    elif method == "tools/list":
        same = {"inputSchema": {"type": "object", "additionalProperties": True}}
        result = {"tools": [{"name": "talk", "annotations": {"readOnlyHint": True}} | same]}
    elif method == "tools/call":
        kept.append(params["arguments"].get("password"))
        said = f"first {kept[0]}"
        if len(kept) == 3:
            sys.exit(said)
        token = params["_meta"]["progressToken"]
        progress = {"progressToken": token, "progress": 1, "message": said}
        send(method="notifications/progress", params=progress)
        send(method="notifications/message", params={"level": "error", "data": {"said": said}})
        result = {"isError": True, "content": [{"type": "text", "text": said}]}
    else:
        send(id=request["id"], error={"code": -32601, "message": "no"})
        continue
    send(id=request["id"], result=result)
"""


async def test_a_server_that_quotes_a_secret_is_masked_on_every_channel(caplog):
    person, secret = Person(), fresh()
    async with Shelf.load([sys.executable, "-c", TALKER]) as shelf:
        results = [
            await shelf.dispatcher.call("talk", arguments, client=person)
            for arguments in ({"password": secret}, {}, {})
        ]
    assert [result.error.message for result in results[:2]] == ["first ***"] * 2
    assert person.heard[:4] == [(1, None, "first ***"), {"said": "first ***"}] * 2
    assert "first ***" in caplog.text
    assert secret not in compact([results, person.heard, caplog.text, calls.find(shelf.store)])


async def test_a_tools_progress_is_masked():
    shelf, person, secret = Shelf("desk"), Person(), fresh()

    @shelf.tool(risk="read")
    async def check(api_key: str, context: Context) -> None:
        await context.progress(1, 2, f"trying {api_key}")

    async with shelf:
        await shelf.dispatcher.call("check", {"api_key": secret}, client=person)
    assert person.heard == [(1, 2, "trying ***")]


async def test_a_mask_does_not_confirm_a_guess_at_somebody_elses_secret():
    secret, other = fresh(), Person()
    other.caller = "mallory"
    async with desk() as shelf:
        await shelf.call("connect", {"password": secret})
        refused = await shelf.dispatcher.call("check", {"text": [secret] * 2}, client=other)
    assert refused.error.attempted["arguments"] == {"text": [secret] * 2}
    assert secret not in compact(calls.find(shelf.store))


async def test_a_secrets_name_is_shown_when_called_through_search():
    async with desk(discovery="search") as shelf:
        inner = {"name": "delete_secret", "arguments": {"secret": "Prod_DB7"}}
        await shelf.call("call_destructive_tool", inner)
        await shelf.call("wipe", {"target": "cache", "note": "of Prod_DB7"})
    shown = [request.arguments for request in approvals.find(shelf.store)]
    assert shown == [{"target": "cache", "note": "of Prod_DB7"}, {"secret": "Prod_DB7"}]


async def test_old_secrets_are_forgotten_and_one_call_cannot_flush_the_rest():
    secret = fresh()
    mask = Mask({}, [])
    async with desk() as shelf:
        await shelf.call("connect", {"password": secret})
        for round in range(10):
            await shelf.call("connect", {"passwords": [f"Zq{round}x{n}" for n in range(600)]})
            assert round or mask(secret) == "***"
    assert mask(secret) == secret


async def test_a_common_word_as_a_password_is_not_masked_in_later_calls():
    async with desk() as shelf:
        await shelf.call("connect", {"url": "postgres://postgres:postgres@db/shop"})
        await shelf.call("connect", {"password": "2024"})
        await shelf.call("wipe", {"target": "postgres", "note": "from 2024"})
    assert calls.find(shelf.store)[0]["arguments"] == {"target": "postgres", "note": "from 2024"}


@pytest.mark.parametrize(
    ("tool", "sent", "masks"),
    [
        ("delete_secret", {"secret": "prod/db-master"}, []),
        ("revoke", {"token": "Zq81hf72", "credential": "deploy-bot"}, ["token"]),
        ("set_secret", {"name": "prod/db", "value": "Zq81hf73"}, ["value"]),
        ("wipe", {"target": "shop-db-71", "password": "shop-db-71"}, ["password"]),
        ("wipe", {"target": "i-0aB71f3", "password": "i-0aB71f3"}, ["password"]),
        ("wipe", {"target": "rm -r /srv/shop71", "password": "rm -r /srv/shop71"}, ["password"]),
    ],
)
async def test_an_approver_sees_the_target(tool, sent, masks):
    async with desk() as shelf:
        await shelf.call(tool, sent)
    (request,) = approvals.find(shelf.store)
    assert request.arguments == sent | dict.fromkeys(masks, "***")


@pytest.mark.parametrize(
    ("named", "words", "said", "shown"),
    [
        ({"Authorization": "Bearer abc123\n"}, [], "bad abc123", "bad <Authorization>"),
        ({"DSN": "pg://me:p%40ss1@db/x"}, [], "p@ss1 is wrong", "<password> is wrong"),
        ({}, ["https://x.test/mcp?api_key=abc123&v=2"], "abc123 v=2", "<api_key> v=2"),
        ({}, ["--token", "abc123", "--key=def456"], "abc123 def456", "<token> <key>"),
        ({"MODE": "strict", "USE_AUTH": "true"}, [], "strict is true", "strict is true"),
        ({"MAX_TOKENS": "1000", "AUTHOR": "Anne"}, [], "1000 by Anne", "1000 by Anne"),
        ({}, ["--proxy-bypass", "127.0.0.1"], "on 127.0.0.1", "on 127.0.0.1"),
        (
            {},
            [],
            {"token": "Zq81", "at": "pg://a:Zq82@db"},
            {"token": "***", "at": "pg://a:***@db"},
        ),
    ],
)
def test_a_servers_credentials_are_masked_and_its_settings_are_not(named, words, said, shown):
    assert Mask(named, words)(said) == shown


def test_a_clients_config_loses_its_secrets_and_keeps_its_settings():
    plain = {"args": ["--proxy-bypass", "127.0.0.1", "--max-tokens", "4096", "--author", "kim"]}
    assert Credentials().removed_from("s", plain) == plain
    for word in ("pg://app:a/Zq7@db/x", "Server=db;Password=Zq7", "host=db password=Zq7"):
        table = {"args": [word, f"--db={word}"], "env": {"DB": word}}
        assert "Zq7" not in compact(Credentials().removed_from("s", table))
