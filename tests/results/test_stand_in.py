"""Nobody can tell that a huge result's structured content was not held."""

import pytest

from dogudana.core import Client, Result
from dogudana.core.stand_in import stands_in
from dogudana.results import chunks
from dogudana.sources.functions import output
from dogudana.sources.functions.output import Output
from tests.support.shaping import Rig

ROWS = [{"id": f"7c9e6679-7425-40de-944b-e07fc1f9{n:04}", "name": "茶 🚀"} for n in range(100)]


class WholeReader(Client):
    reads_whole = True


@pytest.fixture(params=[ROWS, {"rows": ROWS}, {"note": "no list " * 2000}], ids=range(3))
def pair(request, monkeypatch):
    """One value's result as a huge one is made, and as any other is."""
    monkeypatch.setattr(output, "HUGE_BYTES", 100)
    monkeypatch.setattr(chunks, "_MOST_IN_MEMORY", 100)
    huge = Output().result(request.param)
    assert stands_in(huge.structured)
    return huge, Result.of(request.param)


@pytest.mark.parametrize(
    "policy",
    [{}, {"max_tokens": 10**6}, {"concise": ("id",)}, {"format": "json"}, {"short_ids": True}],
    ids=str,
)
def test_the_pages_are_the_same(pair, policy):
    rig = Rig(**policy)
    huge, usual = ([(p.content, p.structured, p.wrapped) for p in rig.pages(r)] for r in pair)
    assert huge == usual


def test_another_tool_gets_the_whole_value(pair):
    huge, usual = pair
    assert Rig().call(huge, client=WholeReader()) == usual
