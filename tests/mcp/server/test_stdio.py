"""Lines that are no message, and the ids that their errors carry."""

import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dogudana.core import MAX_MESSAGE_BYTES
from dogudana.mcp.server.stdio import BadLineError, parse, read_lines

PING = b'{"jsonrpc":"2.0","id":1,"method":"ping"}'


def fault_in(line):
    with pytest.raises(BadLineError) as caught:
        parse(line)
    return caught.value


def test_a_bom_crlf_blank_lines_and_a_missing_last_line_end_change_nothing():
    stream = io.BytesIO(b"\xef\xbb\xbf" + PING + b"\r\n\r\n \n" + PING)
    assert list(read_lines(stream)) == [PING, PING]


@pytest.mark.parametrize("excess", [-1, 0, 1, 2, 3, MAX_MESSAGE_BYTES + 4])
@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_the_limit_is_exact_and_the_next_line_is_whole(excess, end):
    shell = b'{"method":"ping","params":{"x":"%b"},"jsonrpc":"2.0","id":7}'
    line = shell % (b"a" * (MAX_MESSAGE_BYTES + excess - len(shell % b"")))
    first, second = read_lines(io.BytesIO(line + end + PING + end))
    assert second == PING and len(first) < MAX_MESSAGE_BYTES + 2000
    assert (fault_in(first) if excess > 0 else parse(first)).id == 7


@given(
    st.permutations(["jsonrpc", "id", "method", "params"]),
    st.integers(-(10**12), 10**12) | st.text("abc-日本", max_size=9),
    st.sampled_from([", ", ","]),
)
def test_a_too_deep_request_is_refused_under_its_own_id(order, request_id, comma):
    members = {
        "jsonrpc": '"2.0"',
        "id": json.dumps(request_id, ensure_ascii=False),
        "method": '"tools/call"',
        "params": '{"id":0,"a":' + "[" * 5000 + "]" * 5000 + ',"id":0}',
    }
    line = "{" + comma.join(f'"{key}": {members[key]}' for key in order) + "}"
    fault = fault_in(line.encode())
    assert (fault.id, fault.code, fault.is_response) == (request_id, -32600, False)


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
