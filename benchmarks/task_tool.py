"""What booking one meeting costs a model, with `schedule_event` and with its three parts.

    python -m benchmarks.task_tool

The calls are scripted, as few as the task allows. Each request resends the tools and the history.
"""

import tempfile
from pathlib import Path

from dogudana import Shelf
from dogudana.core import compact
from dogudana.text import count_tokens

MEETINGS = Path(__file__).parents[1] / "examples" / "calendar" / "meetings.py"
ASKED = "Book an hour of planning for Aiko and Ben on 2027-01-12."
DAY = "2027-01-12"
TIMES = {"start": f"{DAY}T13:00:00", "end": f"{DAY}T14:00:00"}
ROUNDS = {
    "Three tools": [
        [("list_users", {})],
        [("list_events", {"user_id": user, "day": DAY}) for user in ("usr_1", "usr_2")],
        [("create_event", {"title": "Planning", **TIMES, "user_ids": ["usr_1", "usr_2"]})],
    ],
    "`schedule_event`": [
        [
            (
                "schedule_event",
                {"title": "Planning", "people": ["Aiko", "Ben"], "day": DAY, "minutes": 60},
            )
        ]
    ],
}
APART = '[tools."*"]\ninternal = false\n[tools.schedule_event]\nhidden = true\n'


def cost(rounds, overlays):
    with tempfile.TemporaryDirectory() as folder:
        server = f"[servers.calendar]\npython = {compact(str(MEETINGS))}\n"
        Path(folder, "shelf.toml").write_text(server + overlays)
        shelf = Shelf.load(folder, store=Path(folder, "store.db"))
        definitions = count_tokens(compact(shelf.export("openai")))
        sent = [definitions + count_tokens(ASKED)]
        for calls in rounds:
            results = [shelf.call_sync(*call) for call in calls]
            assert all(result.ok for result in results)
            texts = [*map(compact, calls), *(result.text for result in results)]
            sent.append(sent[-1] + sum(map(count_tokens, texts)))
        shelf.storage.log.flush()
    return sum(map(len, rounds)), len(sent), definitions, sum(sent)


if __name__ == "__main__":
    print("| Shelf | Calls | Requests | Definition tokens | Tokens in all |\n|---|--:|--:|--:|--:|")
    for (name, rounds), overlays in zip(ROUNDS.items(), (APART, ""), strict=True):
        print("|", " | ".join([name, *(f"{n:,}" for n in cost(rounds, overlays))]), "|")
