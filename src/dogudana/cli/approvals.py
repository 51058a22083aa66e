"""`dogudana approvals`."""

import time
from collections.abc import Callable

import click

from dogudana.cli.options import format_option, with_shelf
from dogudana.cli.output import say, show, show_json
from dogudana.core import Approval, ApprovalState
from dogudana.guards.writes.approvers import as_json, question
from dogudana.shelf import Shelf
from dogudana.store import approvals
from dogudana.text import Phrase, moment, os_user

NONE_WAITING = Phrase(
    "Nothing waits for a decision in {place}. --all shows past requests too.",
    "{place} に承認待ちはありません。--all で過去の依頼も表示できます。",
)
HEADING = Phrase(
    "{id}  {state}  (shelf {shelf}, asked {asked}, expires {expires})",
    "{id}  {state}  (シェルフ {shelf}、依頼 {asked}、期限 {expires})",
)
DECIDED = Phrase("Decided by {by} at {at}. {reason}", "{at} に {by} が判断しました。{reason}")
APPROVED = Phrase(
    "Approved {id}. {tool} runs, once, when its caller repeats the call or its run resumes.",
    "{id} を承認しました。呼び出し元が同じ呼び出しを繰り返すか、実行が再開されると、"
    "{tool} が一度だけ実行されます。",
)
REJECTED = Phrase("Rejected {id}.", "{id} を却下しました。")

_PAST_LIMIT = 200
_WEEK = 7 * 86400


@click.group()
def command() -> None:
    """List, approve and reject calls that wait for a person."""


@command.command("list")
@click.option("--all", "everything", is_flag=True, help="Spent and rejected requests too.")
@format_option()
@with_shelf(optional=True)
def list_(shelf: Shelf, everything: bool, output_format: str) -> None:
    """Show the requests that wait for a decision or their call, or expired in the last week.

    With no shelf here or named, those of every shelf in the store.
    """
    store, name = shelf.store, shelf.name or None
    waiting = {ApprovalState.PENDING, ApprovalState.APPROVED}
    closed = set(ApprovalState) - waiting if everything else {ApprovalState.EXPIRED}
    found = approvals.find(store, shelf=name, states=waiting) + [
        approval
        for approval in approvals.find(store, shelf=name, states=closed, limit=_PAST_LIMIT)
        if everything or approval.expires_at > time.time() - _WEEK
    ]
    found.sort(key=lambda approval: approval.requested_at)
    if output_format == "json":
        show_json([as_json(approval) for approval in found])
    elif found:
        show("\n\n".join(_described(approval, shelf) for approval in found))
    else:
        say(NONE_WAITING(place=store.place))


def _deciding(name: str, summary: str) -> Callable[..., None]:
    @command.command(name, help=summary)
    @click.argument("id")
    @click.option("--reason", metavar="TEXT", help="Why. The model is told that of a rejection.")
    @format_option()
    @with_shelf(optional=True)
    def decide(shelf: Shelf, id: str, reason: str | None, output_format: str) -> None:
        approval = approvals.decide(shelf.store, id.strip(), name == "approve", os_user(), reason)
        if output_format == "json":
            show_json(as_json(approval))
        else:
            show((APPROVED if name == "approve" else REJECTED)(id=id, tool=approval.tool))

    return decide


_deciding("approve", "Let the call with this request's ID run, once.")
_deciding("reject", "Refuse the call with this request's ID.")


def _described(approval: Approval, shelf: Shelf) -> str:
    language = shelf.language
    heading = HEADING.say(
        language,
        id=approval.id,
        state=approvals.STATES[approval.state],
        shelf=approval.shelf,
        asked=moment(approval.requested_at),
        expires=moment(approval.expires_at),
    )
    body = question(approval, language)
    if approval.decided_at:
        at, reason = moment(approval.decided_at), approval.reason or ""
        body += "\n" + DECIDED.say(language, by=approval.decided_by, at=at, reason=reason).strip()
    return "\n  ".join([heading, *body.split("\n")])
