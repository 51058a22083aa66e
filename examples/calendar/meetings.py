"""One tool that books a meeting, made of three that mirror a calendar's API."""

from datetime import date, datetime, time, timedelta
from typing import Annotated

from pydantic import Field

from dogudana import Context, Shelf, ToolError

shelf = Shelf("calendar")

USERS = [
    {"user_id": f"usr_{number}", "name": name, "email": f"{name.split()[0].lower()}@example.com"}
    for number, name in enumerate(
        ["Aiko Mori", "Ben Carter", "Chen Wei", "Dana Ruiz", "Emi Kato", "Femi Ade"], 1
    )
]
EVENTS = [
    {"title": title, "start": f"2027-01-12T{start}", "end": f"2027-01-12T{end}", "user_ids": who}
    for title, start, end, who in [
        ("Stand-up", "09:00:00", "09:30:00", ["usr_1", "usr_2", "usr_3"]),
        ("Design review", "09:30:00", "11:00:00", ["usr_1", "usr_4"]),
        ("Customer call", "11:00:00", "12:00:00", ["usr_2"]),
        ("Lunch", "12:00:00", "13:00:00", ["usr_1", "usr_2"]),
        ("Hiring", "14:00:00", "15:00:00", ["usr_2", "usr_5"]),
    ]
]


@shelf.tool(risk="read", internal=True)
def list_users() -> list[dict[str, str]]:
    """List everyone in the company, with their ids, names and email addresses."""
    return USERS


@shelf.tool(risk="read", internal=True)
def list_events(user_id: str, day: date) -> list[dict[str, object]]:
    """List one person's events on one day.

    Args:
        user_id: An id such as usr_1, from list_users.
        day: Such as 2027-01-12.
    """
    return [e for e in EVENTS if user_id in e["user_ids"] and e["start"].startswith(str(day))]


@shelf.tool(risk="write", internal=True)
def create_event(title: str, start: datetime, end: datetime, user_ids: list[str]) -> str:
    """Put an event in people's calendars. It does not check that they are free.

    Args:
        title: What the event is called.
        start: In local time, such as 2027-01-12T09:00:00.
        end: In local time.
        user_ids: Ids such as usr_1, from list_users.
    """
    times = {"start": start.isoformat(), "end": end.isoformat()}
    EVENTS.append({"title": title, **times, "user_ids": user_ids})
    return f"evt_{len(EVENTS)}"


@shelf.tool(uses=["list_users", "list_events", "create_event"], risk="write", once=True)
async def schedule_event(
    context: Context,
    title: str,
    people: Annotated[list[str], Field(min_length=1, max_length=20)],
    day: date,
    minutes: Annotated[int, Field(ge=15, le=480)] = 30,
) -> str:
    """Book a meeting at the first time from 9:00 to 17:00 when everyone is free.

    Returns the time that was booked. It fails if a name is unclear or nobody's free times meet.

    Args:
        title: What the meeting is called.
        people: Names or email addresses, such as "Aiko".
        day: Such as 2027-01-12.
        minutes: Its length.
    """
    users = (await context.call("list_users")).unwrap()
    ids = [one_user(person, users) for person in people]
    busy = []
    for user_id in ids:
        events = (await context.call("list_events", {"user_id": user_id, "day": str(day)})).unwrap()
        busy += [
            (datetime.fromisoformat(e["start"]), datetime.fromisoformat(e["end"])) for e in events
        ]
    start, length = datetime.combine(day, time(9)), timedelta(minutes=minutes)
    for begins, ends in sorted(busy):
        if begins < start + length:
            start = max(start, ends)
    if start + length > datetime.combine(day, time(17)):
        raise ToolError(
            "NO_FREE_TIME",
            f"They have no {minutes} minutes in common on {day}.",
            hint="Try another day.",
        )
    times = {"start": start.isoformat(), "end": (start + length).isoformat()}
    (await context.call("create_event", {"title": title, **times, "user_ids": ids})).unwrap()
    return f"Booked {title} on {day} at {start:%H:%M}, for {minutes} minutes."


def one_user(person: str, users: list[dict[str, str]]) -> str:
    found = [u for u in users if person.casefold() in f"{u['name']} {u['email']}".casefold()]
    if len(found) != 1:
        names = ", ".join(user["name"] for user in found) or "nobody"
        raise ToolError("UNCLEAR_NAME", f"{person} matches {names}.", hint="Ask who is meant.")
    return found[0]["user_id"]
