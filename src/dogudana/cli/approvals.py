"""`dogudana approvals`."""

import time
from collections.abc import Callable, Sequence
from functools import partial

import click

from dogudana.cli.options import format_option, with_shelf
from dogudana.cli.output import said, say, show, show_json, show_table
from dogudana.core import Approval, ApprovalState, JsonObject
from dogudana.core.approval import Scope
from dogudana.guards.writes.approvers import as_json
from dogudana.guards.writes.question import asker, one_line, question
from dogudana.shelf import Shelf
from dogudana.store import approvals, call_search, outcomes
from dogudana.store.database import Store
from dogudana.text import Phrase, SetupError, moment, os_user

NONE_WAITING = Phrase(
    "Nothing waits for a decision in {place}. --all shows past requests too.",
    "{place} に承認待ちはありません。--all で過去の依頼も表示できます。",
)
HEADING = Phrase(
    "{id}  {state}  (shelf {shelf}, asked {asked}, expires {expires})",
    "{id}  {state}  (シェルフ {shelf}、依頼 {asked}、期限 {expires})",
)
OFFERED = Phrase("Can be approved: {scopes}", "承認できる範囲: {scopes}")
APPROVED = Phrase(
    "Approved {id}. {tool} runs, once, when its caller repeats the call or its run resumes.",
    "{id} を承認しました。呼び出し元が同じ呼び出しを繰り返すか、実行が再開されると、"
    "{tool} が一度だけ実行されます。",
)
GRANTED = Phrase(
    "Approved {id} ({scope}). {caller} may run {tool} with any arguments. "
    "`dogudana approvals revoke {id}` takes that back.",
    "{id} を承認しました ({scope})。{caller} は {tool} を引数を問わず実行できます。"
    "取り消すには `dogudana approvals revoke {id}` を実行してください。",
)
REJECTED = Phrase("Rejected {id}.", "{id} を却下しました。")
REVOKED = Phrase(
    "Took back {id}. It allows no further call of {tool}.",
    "{id} を取り消しました。この承認で {tool} が実行されることはもうありません。",
)
ONE_SCOPE = Phrase(
    "Give --session or --always, not both.", "--session と --always は同時に指定できません。"
)
NO_GRANTS = Phrase("No standing approval is in {place}.", "{place} に継続中の承認はありません。")
GRANT_HEADINGS = (
    "ID",
    Phrase("Shelf", "シェルフ"),
    Phrase("Tool", "ツール"),
    Phrase("Caller", "呼び出し元"),
    Phrase("For", "範囲"),
    Phrase("Approved by", "承認者"),
    Phrase("Since", "承認日時"),
    Phrase("Uses", "使用回数"),
)

_PAST_LIMIT = 200
_WEEK = 7 * 86400


@click.group()
def command() -> None:
    """Decide calls that wait for a person, and take approvals back."""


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


_ids = click.argument("id", nargs=-1, required=True, metavar="ID...")
_reason = click.option(
    "--reason", metavar="TEXT", help="Why. The model is told that of a rejection."
)


@command.command()
@_ids
@click.option("--session", is_flag=True, help="The tool's later calls in the caller's session too.")
@click.option("--always", is_flag=True, help="All the caller's later calls of the tool too.")
@_reason
@format_option()
@with_shelf(optional=True)
def approve(
    shelf: Shelf,
    id: Sequence[str],
    session: bool,
    always: bool,
    reason: str | None,
    output_format: str,
) -> None:
    """Let the call of each request run."""
    if session and always:
        raise SetupError(ONE_SCOPE())
    scope = Scope.ALWAYS if always else Scope.SESSION if session else Scope.ONCE
    decide = partial(approvals.decide, approve=True, by=os_user(), reason=reason, scope=scope)
    _each(shelf, id, decide, APPROVED if scope is Scope.ONCE else GRANTED, output_format)


@command.command()
@_ids
@_reason
@format_option()
@with_shelf(optional=True)
def reject(shelf: Shelf, id: Sequence[str], reason: str | None, output_format: str) -> None:
    """Refuse the call of each request."""
    decide = partial(approvals.decide, approve=False, by=os_user(), reason=reason)
    _each(shelf, id, decide, REJECTED, output_format)


@command.command()
@_ids
@format_option()
@with_shelf(optional=True)
def revoke(shelf: Shelf, id: Sequence[str], output_format: str) -> None:
    """Take back a standing approval, or one whose call has not run."""
    _each(shelf, id, partial(approvals.revoke, by=os_user()), REVOKED, output_format)


@command.command()
@format_option()
@with_shelf(optional=True)
def grants(shelf: Shelf, output_format: str) -> None:
    """Show the standing approvals: those for a session, and those for always."""
    found = approvals.grants(shelf.store, shelf.name or None)
    if output_format == "json":
        show_json([_grant_as_json(grant) for grant in found])
    elif found:
        show_table(GRANT_HEADINGS, (_grant_as_row(grant, shelf) for grant in found))
    else:
        say(NO_GRANTS(place=shelf.store.place))


def _grant_as_json(grant: approvals.Grant) -> JsonObject:
    last_used_at = grant.last_used_at and moment(grant.last_used_at)
    return as_json(grant.approval) | {"uses": grant.uses, "last_used_at": last_used_at}


def _grant_as_row(grant: approvals.Grant, shelf: Shelf) -> Sequence[object]:
    one = grant.approval
    who, scope = asker(one, shelf.language), said(approvals.SCOPES[one.scope])
    since = moment(one.decided_at or 0)
    return one.id, one.shelf, one_line(one.tool), who, scope, one.decided_by, since, grant.uses


def _each(
    shelf: Shelf,
    ids: Sequence[str],
    change: Callable[[Store, str], Approval],
    done: Phrase,
    output_format: str,
) -> None:
    """One that fails is reported, and does not stop the rest. Several ids give a JSON list."""
    changed, wanted = [], dict.fromkeys(id.strip() for id in ids)
    for id in wanted:
        try:
            changed.append(one := change(shelf.store, id))
        except SetupError as error:
            say(error.message)
            continue
        if output_format != "json":
            caller, scope = asker(one, shelf.language), approvals.SCOPES[one.scope]
            show(done(id=id, tool=one.tool, caller=caller, scope=scope))
    if output_format == "json" and (changed or len(ids) > 1):
        show_json(list(map(as_json, changed)) if len(ids) > 1 else as_json(changed[0]))
    if len(changed) < len(wanted):
        raise SystemExit(2)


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
        body += "\n" + approvals.history(approval).say(language)
    elif approval.state is ApprovalState.PENDING:
        scopes = ", ".join(approvals.SCOPES[scope].say(language) for scope in approval.scopes)
        body += "\n" + OFFERED.say(language, scopes=scopes)
    if approval.call_id and (call := call_search.get(shelf.store, approval.call_id)):
        meaning = outcomes.meaning(call["outcome"], call["settled_by"])
        body += f"\n{approval.call_id}: {meaning.say(language)}"
    return "\n  ".join([heading, *body.split("\n")])
