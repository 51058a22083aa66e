"""The official conformance suite finds the same through the proxy as it does directly."""

import json
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from tests.support import DOGUDANA, free_port
from tests.support.node import program
from tests.support.serving import NEW, OLD, listening

FIXTURE = [sys.executable, Path(__file__).with_name("fixture_server.py")]

CHANGED_ON_PURPOSE = {
    "tools-call-error": "The upstream's message comes inside the error envelope.",
    "input-required-result-tampered-state": "The state is ours, and so is the refusal's wording.",
}
"""Scenarios whose payloads a guard changes. Their checks must still have the same status."""

BUILT_IN = "read_more"
INCIDENTAL = re.compile(
    rf"serverInfo|requestState|session-?id|subscriptionId|^(date|server|toolCount|{BUILT_IN})$",
    re.I,
)


def run_suite(era, port, folder):
    """Every check by scenario and id. The tasks extension is not scored, and not served."""
    url = f"http://127.0.0.1:{port}/mcp"
    suite = [*program("conformance", at_least=22), "server", "--url", url, "--requirements", era]
    done = subprocess.run([*suite, "-o", folder], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout[-5000:]
    checks = {}
    for file in folder.glob("*/checks.json"):
        scenario = re.fullmatch(r"server-(.+)-\d{4}-\d\d-\d\dT.*", file.parent.name)[1]
        if not scenario.startswith("tasks-"):
            for check in json.loads(file.read_text("utf-8")):
                checks.setdefault((scenario, check["id"]), []).append(check)
    return checks


def statuses(checks):
    return {key: [check["status"] for check in found] for key, found in checks.items()}


def payloads(checks):
    return {key: [comparable(c.get("details")) for c in found] for key, found in checks.items()}


def comparable(value):
    """Less our built-in tool, what names the server or one exchange, and omissible defaults."""
    if isinstance(value, str) and value.startswith('{"jsonrpc"'):
        value = json.loads(value)
    if isinstance(value, list):
        named = ((item.get("name") if isinstance(item, dict) else item, item) for item in value)
        return [comparable(item) for name, item in named if name != BUILT_IN]
    if not isinstance(value, dict):
        return re.sub(r"127\.0\.0\.1:\d+", "HOST", value) if isinstance(value, str) else value
    return {
        key: comparable(item)
        for key, item in value.items()
        if not INCIDENTAL.search(key) and (key, item) != ("isError", False)
    }


@pytest.fixture(scope="module")
def direct(tmp_path_factory):
    @cache
    def checks(era):
        program("conformance", at_least=22)
        port = free_port()
        with listening([*FIXTURE, port], port):
            return run_suite(era, port, tmp_path_factory.mktemp("direct"))

    return checks


@pytest.mark.parametrize(
    ("era", "upstream"),
    [(OLD, ["--handshake-only"]), (OLD, []), (NEW, [])],
    ids=["old client, old upstream", "old client, new upstream", "new client, new upstream"],
)
def test_the_proxy_changes_nothing_but_what_guards_mean_to(direct, era, upstream, tmp_path):
    expected = direct(era)
    assert len(expected) > 50
    assert not [key for key, found in statuses(expected).items() if "FAILURE" in found]

    port = free_port()
    with listening([*DOGUDANA, "serve", "--http", port, "--", *FIXTURE, *upstream], port):
        proxied = run_suite(era, port, tmp_path)

    assert statuses(proxied) == statuses(expected)
    before, after = payloads(expected), payloads(proxied)
    changed = {key: (before[key], after[key]) for key in before if before[key] != after[key]}
    assert {k: v for k, v in changed.items() if k[0] not in CHANGED_ON_PURPOSE} == {}
    ran = {scenario for scenario, _ in before}
    assert {scenario for scenario, _ in changed} == CHANGED_ON_PURPOSE.keys() & ran
