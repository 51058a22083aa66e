"""What a proposal may change, and how its redesigned tools are scored."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from tests.support.evals import case, descriptions, report_of, run
from tests.support.model_server import ModelServer, calls

TOOLS = '''
from typing import Literal
from dogudana import Shelf

shelf = Shelf("library")

@shelf.tool
def qry(q: str = "", sort: str = "title", debug: bool = False, limit: int = 5) -> str:
    """Search."""

@shelf.tool
def qry_old(q: str) -> str:
    """Search too."""

@shelf.tool
def manage_loan(action: Literal["get", "renew", "delete"], loan: str, force: bool = False) -> str:
    """Get, renew or delete a loan."""

@shelf.tool
def send_notice(text: str = "") -> str:
    """Send a notice."""
'''
GUARD = "async def check(call, proceed):\n    return await proceed(call)\n"
IMPROVE = ("improve", "cases.jsonl", "--model", "scripted")
CANDIDATE = (*IMPROVE, "--candidate", "candidate.toml")
RENAME = "tools.qry.name = 'search_books'"
SPLIT = """
[tools.get_loan]
from = "manage_loan"
parameters.action.fixed = "get"
[tools.delete_loan]
from = "manage_loan"
parameters.action.fixed = "delete"
"""


@pytest.fixture
def server():
    with ModelServer(then="No idea.") as server:
        yield server


def set_up(server, shelf, candidate, tool="qry", **arguments):
    cases = [case(f"request {n}", tool, **arguments) for n in range(12)]
    files = {
        "library.py": TOOLS,
        "policy.py": GUARD,
        "shelf.toml": f"servers.library.python = 'library.py'\n{shelf}\n{server.toml()}",
        "candidate.toml": candidate,
        "cases.jsonl": "\n".join(map(json.dumps, cases)),
    }
    for name, text in files.items():
        Path(name).write_text(text, encoding="utf-8")


@pytest.mark.parametrize(
    ("shelf", "candidate", "fault"),
    [
        ("", "[tools.qry", "not TOML"),
        ("", "approval = 'off'", "nothing else"),
        ("", "tools.qry = 1", "must be a table"),
        ("", "tools.manage_loan.risk = 'read'", "can't set `risk`"),
        ("", "tools.manage_loan.parameters.force.default = true", "can't set `default`"),
        ("", "tools.manage_loan.parameters.force.fixed = true", "may be fixed only"),
        ("", "tools.'q*'.description = 'x'", "not among the tools"),
        ("", "tools.qry.name = 'a b'", "1 to 64"),
        ("", "tools.qry.name = 'qry_old'", "Two tools are called"),
        ("", "tools.qry.parameters.words.description = 'x'", "does not have"),
        ("", "tools.qry_old.parameters.q.hidden = true", "which the tool requires"),
        ("", "tools.qry.description = 'Search.'", "changes nothing"),
        ("", SPLIT.replace('"get"', '"drop"'), "may be fixed only"),
        ("", "tools.manage_loan.parameters.force.name = 'dry_run'", "dry_run"),
        ("tools.qry_old.hidden = true", "tools.qry_old.hidden = false", "not among the tools"),
        ("tools.qry_old.hidden = true", "tools.again.from = 'qry_old'", "not among the tools"),
        ("tools.qry_old.hidden = true", "tools.qry_old.from = 'qry'", "needs a key"),
        ("roles.guest.tools = ['search_*']", RENAME, "the role guest"),
        ("roles.guest.tools = ['qry']", RENAME, "the role guest"),
        ("roles.guest.tools = ['get_*']", SPLIT, "the role guest"),
        ("tools.'delete_*'.approval = 'off'", SPLIT, "guard `approval`"),
        ("tools.'get_*'.timeout = 999", SPLIT, "guard `timeout`"),
        ("tools.manage_loan.rate = '1/hour'", SPLIT, "can't be split"),
        ("tools.manage_loan.once = true", SPLIT, "can't be split"),
        ("guards = ['policy.py:check']", RENAME, "must keep the name"),
        ("agents.a.tool_choice = 'qry'", RENAME, "must keep the name"),
        ("tools.qry.name = 'q1'\ntools.send_notice.uses = ['q1']", RENAME, "not on the shelf"),
        (
            "tools.qry.name = 'q1'\ntools.send_notice.uses = ['q1']",
            f"{RENAME}\ntools.qry_old.name = 'q1'",
            "guard `uses`",
        ),
        (
            "tools.'q*'.parameters.limit.maximum = 10",
            "tools.qry.parameters.limit.maximum = 99",
            "loosen `maximum`",
        ),
        (
            "tools.qry.parameters.sort.enum = ['title']",
            "tools.qry.parameters.sort.enum = ['title', 'x']",
            "loosen `enum`",
        ),
        (
            "tools.qry.parameters.debug.hidden = true",
            "tools.qry.parameters.debug.hidden = false",
            "guard `hidden`",
        ),
        (
            "tools.manage_loan.approval_if.force.const = true",
            "tools.manage_loan.parameters.force.hidden = true",
            "a guard reads",
        ),
    ],
)
def test_a_proposal_is_refused_before_any_request(server, shelf, candidate, fault):
    set_up(server, shelf, candidate)
    assert fault in run(*CANDIDATE, "--write", status=2).stderr
    assert not server.requests


def test_only_the_chosen_tools_may_change(server):
    set_up(server, "", RENAME)
    assert "not among the tools" in run(*CANDIDATE, "--tool", "qry_old", status=2).stderr


@pytest.mark.parametrize("language", ["en", "ja"])
def test_the_briefs_own_example_is_a_valid_proposal(server, language):
    set_up(server, "", "")
    brief = run(*IMPROVE, "--brief", "--lang", language).stdout
    example = re.search(r'^\[tools\.qry\] +#.*?"renew" }', brief, re.S | re.M)[0]
    Path("candidate.toml").write_text(example, encoding="utf-8")
    report = report_of(*CANDIDATE)
    assert report["hidden"] == ["qry_old"]
    offered = {frozenset(descriptions(request)) for request in server.requests}
    assert {"search_books", "renew_loan", "send_notice"} in offered


def test_a_split_is_scored_by_its_parts_which_keep_the_risk_of_the_whole(server):
    server.then = lambda r: calls(("get_loan", {"loan": "7"})) if "get_loan" in r.tools else "No."
    set_up(server, "", SPLIT, "manage_loan", action="get", loan="7")
    assert report_of(*CANDIDATE, "--write")["kept"]
    written = tomllib.loads(Path("shelf.toml").read_text(encoding="utf-8"))["tools"]
    assert written["get_loan"]["from"] == "manage_loan"
    risks = {tool["name"]: tool["risk"] for tool in report_of("audit")["tools"]}
    assert (risks["get_loan"], risks["delete_loan"]) == ("destructive", "destructive")


@pytest.mark.parametrize(
    ("candidate", "call"),
    [
        ("tools.qry.name = 'old'\ntools.qry_old.name = 'qry'", ("qry", {"q": "a"})),
        ("tools.qry.hidden = true\ntools.qry_old.name = 'qry'", ("qry", {"q": "a"})),
        ("tools.qry.parameters.q.enum = ['b']", ("qry", {"q": "a"})),
        ("tools.qry.parameters.q.hidden = true", ("qry", {"q": "a"})),
        ("[tools.part]\nfrom = 'qry'\nparameters.debug.fixed = true", ("part", {"q": "a"})),
    ],
)
def test_a_call_that_would_do_something_else_is_wrong(server, candidate, call):
    server.then = calls(call)
    set_up(server, "", candidate, q="a")
    report = report_of(*CANDIDATE)
    assert (report["eval"]["accuracy"], report["kept"]) == (0, False)
