from dogudana.core import Definition
from dogudana.results.concise_proposal import propose


def issues(count=5):
    team = {"id": 4, "name": "Web", "region": "east", "url": "https://example.com/web"}
    return [
        {
            "id": n,
            "state": "open",
            "kind": "issue",
            "body": "word " * 90,
            "votes": n * n,
            "team": team,
        }
        | {"title": f"Bug {n}", "view": {"text": f"Bug {n}"}}
        for n in range(count)
    ]


def test_a_list_keeps_identity_state_differences_and_paging():
    proposal = propose({"items": issues(), "next_cursor": None, "request_id": "r1"})
    kept = ["id", "state", "votes", "team.id", "team.name", "title"]
    assert list(proposal.fields) == [*(f"items.{path}" for path in kept), "next_cursor"]
    assert "request_id" in proposal.dropped and 0.65 < proposal.saved < 1


def test_one_record_and_untitled_ones_keep_their_text():
    assert "body" in propose([{"id": n, "body": f"{n} " * 200} for n in range(3)]).fields
    assert "body" in propose(issues(1)[0]).fields


def test_what_another_tool_takes_is_kept():
    tool = Definition("move", "", {"properties": {"teamRegion": {}, "kind": {}}})
    assert {"team.region", "kind"} <= set(propose(issues(), [tool]).fields)


def test_keys_that_are_data_are_never_named():
    assert propose({"sales": {"2026-01-01": {"yen": 1}, "2026-01-02": {"yen": 2}}}).fields == (
        "sales",
    )


def test_a_list_that_is_empty_this_time_and_a_parts_state_stay():
    assert "relations" in propose({"entities": [{"name": "Ann"}], "relations": []}).fields
    checks = [{"id": 1, "state": "failed", "note": "x"}]
    assert propose({"sha": "f00", "checks": checks}).fields == ("sha", "checks.id", "checks.state")


def test_what_concise_keeps_anyway_is_not_listed_as_left_out():
    proposal = propose({"items": issues(), "debug": {"warning": "slow", "host": "a"}})
    assert "debug.host" in proposal.dropped and "debug.warning" not in proposal.dropped
