from dogudana import Shelf
from tests.support import ROOT

ASKED = {
    "title": "Planning",
    "people": ["aiko", "ben@example.com"],
    "day": "2027-01-12",
    "minutes": 60,
}


def test_one_tool_books_the_first_hour_that_is_free_for_all():
    shelf = Shelf.load(ROOT / "examples" / "calendar" / "meetings.py")
    assert [tool["name"] for tool in shelf.export("anthropic")] == ["schedule_event", "read_more"]
    assert "at 13:00" in shelf.call_sync("schedule_event", ASKED).text
    assert "at 15:00" in shelf.call_sync("schedule_event", ASKED | {"title": "More"}).text
    assert shelf.call_sync("schedule_event", ASKED | {"minutes": 90}).error.code == "NO_FREE_TIME"
    assert shelf.call_sync("schedule_event", ASKED | {"people": ["a"]}).error.code == "UNCLEAR_NAME"
