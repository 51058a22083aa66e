"""Lines that are no message, and the ids that their errors carry."""

import asyncio
import itertools
import json
import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dogudana.core import MAX_MESSAGE_BYTES
from dogudana.mcp.server.lines import LineSplitter, LineWriter
from dogudana.mcp.server.stdio import BadLineError, parse
from tests.support import DOGUDANA, cli

PING = b'{"jsonrpc":"2.0","id":1,"method":"ping"}'


def fault_in(line):
    with pytest.raises(BadLineError) as caught:
        parse(line)
    return caught.value


def replies_to(text, folder):
    (folder / "tools.py").write_text('from dogudana import Shelf\nshelf = Shelf("empty")')
    done = cli("serve", folder / "tools.py", stdin=text)
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_bom_crlf_blank_lines_and_a_missing_last_line_end_change_nothing(tmp_path):
    first, second = PING.decode(), PING.decode().replace("1", "2")
    replies = replies_to(f"\ufeff{first}\r\n\r\n \n{second}", tmp_path)
    assert [(reply["id"], reply["result"]) for reply in replies] == [(1, {}), (2, {})]


@pytest.mark.parametrize("excess", [-1, 0, 1, 2, 3, MAX_MESSAGE_BYTES + 4])
@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_the_limit_is_exact_and_the_next_line_is_whole(excess, end):
    shell = b'{"method":"ping","params":{"x":"%b"},"jsonrpc":"2.0","id":7}'
    line = shell % (b"a" * (MAX_MESSAGE_BYTES + excess - len(shell % b"")))
    data, splitter = line + end + PING + end, LineSplitter()
    chunks = (data[at : at + 60_000] for at in range(0, len(data), 60_000))
    first, second = (each for chunk in chunks for each in splitter.feed(chunk))
    assert second == PING and len(first) < MAX_MESSAGE_BYTES + 2000
    assert (fault_in(first) if excess > 0 else parse(first)).id == 7


def test_files_serve_as_well_as_pipes(tmp_path):
    (tmp_path / "tools.py").write_text('from dogudana import Shelf\nshelf = Shelf("empty")')
    (requests := tmp_path / "in").write_bytes(PING)
    with requests.open("rb") as stdin, (tmp_path / "out").open("wb") as stdout:
        words = [*DOGUDANA, "serve", tmp_path / "tools.py"]
        subprocess.run(words, stdin=stdin, stdout=stdout, check=True)
    assert json.loads((tmp_path / "out").read_text())["result"] == {}


@pytest.mark.anyio
@pytest.mark.parametrize("sizes", [[1000], [10, 200_000, 10]])
async def test_a_client_that_stops_reading_blocks_nothing_and_later_gets_all_in_order(sizes):
    lines = [b"%d %b\n" % (n, b"x" * size) for n in range(100) for size in sizes]
    theirs, ours = os.pipe()
    writer = LineWriter(os.fdopen(ours, "wb"), lambda: None)
    for line in lines:
        writer.write(line)
    with os.fdopen(theirs, "rb") as client:
        got, _ = await asyncio.gather(*map(asyncio.to_thread, (client.read, writer.finish)))
    assert got == b"".join(lines)


def test_a_too_deep_request_is_refused_under_its_own_id(tmp_path):
    orders = itertools.permutations(["jsonrpc", "id", "method", "params"])
    cases = list(itertools.product(orders, [0, 7, -(10**12), "", "abc-日本"], [", ", ","]))
    lines = []
    for order, request_id, comma in cases:
        members = {
            "jsonrpc": '"2.0"',
            "id": json.dumps(request_id, ensure_ascii=False),
            "method": '"tools/call"',
            "params": '{"id":0,"a":' + "[" * 5000 + "]" * 5000 + ',"id":0}',
        }
        lines.append("{" + comma.join(f'"{key}": {members[key]}' for key in order) + "}")
    replies = replies_to("\n".join(lines), tmp_path)
    assert [(reply["id"], reply["error"]["code"]) for reply in replies] == [
        (request_id, -32600) for _, request_id, _ in cases
    ]


@given(st.binary(max_size=60).map(lambda junk: PING[: len(junk) % 45] + junk))
def test_any_bytes_give_a_message_or_an_error_that_can_be_sent(line):
    try:
        message = parse(line)
    except BadLineError as fault:
        message = fault.as_message("ja")
    assert json.loads(message.model_dump_json())["jsonrpc"] == "2.0"


def test_a_bad_response_is_told_from_a_bad_request():
    assert fault_in(b'{"jsonrpc":"2.0","id":3,"result":{"a":').is_response
    assert fault_in(b'{"result":{"a":"\\ud800"},"jsonrpc":"2.0","id":3}').id == 3
