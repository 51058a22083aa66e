import pytest

from dogudana.search import Searcher
from tests.support.embedding import TOOLS, definition

OLD = definition("weather_forecast", "Deprecated: use get_weather. The weather forecast.")


def index_of(tools, model):
    index = Searcher(model).index(tools)
    index.wait()
    return index


@pytest.mark.parametrize("by_meaning", [False, True])
def test_a_deprecated_tool_ranks_last_unless_it_is_named(model, by_meaning):
    index = index_of([OLD, *TOOLS], model if by_meaning else "off")
    assert index.search("weather forecast", 1) == ["get_weather"]
    assert index.search("weather forecast", 2) == ["get_weather", "weather_forecast"]
    assert index.search("weather forecast", 5)[-1] == "weather_forecast"
    assert index.search("weather_forecast", 2)[0] == "weather_forecast"


def test_by_meaning_a_match_needs_no_shared_word_to_be_strong(model):
    index = index_of(TOOLS, model)
    assert not index.is_weak("umbrella", index.search("umbrella", 5))
    assert index.is_weak("umbrella", ["read_file"])
    assert index.is_weak("book a flight", index.search("book a flight", 5))
