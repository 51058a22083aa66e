"""What makes an audit quick never changes what it finds."""

import json
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dogudana import Shelf
from dogudana.audit.example import sample
from dogudana.audit.files import audit_file
from dogudana.audit.rules import all_rules
from dogudana.audit.shelves import audit
from dogudana.inference.patterns import Clued


def clued_patterns():
    all_rules()
    return {
        f"{name}{place}": pattern
        for module in list(sys.modules.values())
        if module.__name__.startswith("dogudana.audit")
        for name, value in vars(module).items()
        for place, pattern in enumerate(value if isinstance(value, tuple) else [value])
        if isinstance(pattern, Clued)
    }


@pytest.mark.parametrize("name", clued_patterns())
@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_every_match_holds_a_clue(name, data):
    pattern = clued_patterns()[name]
    assert pattern.search(data.draw(st.from_regex(pattern.compiled)))


@pytest.mark.parametrize("language", ["en", "ja"])
def test_a_file_gets_the_report_that_its_shelf_would(tmp_path, language):
    examples = [example for rule in all_rules().values() for example in (rule.bad, rule.good)]
    file = tmp_path / "my tools.json"
    file.write_text(json.dumps([tool for one in examples for tool in one.tools(language)]))
    targets = ["openai-strict", "claude-code", "codex"]
    shelf = Shelf.load(file)
    shelf.language = language
    whole, quick = audit(shelf, targets=targets), audit_file(str(file), language, targets=targets)
    assert len({finding.rule for finding in whole.findings}) > 30
    assert (quick.tools, quick.findings) == (whole.tools, whole.findings)


@pytest.mark.parametrize("key", ["mcpServers", "servers", "projects"])
def test_a_client_s_config_is_left_to_the_shelf(tmp_path, key):
    file = tmp_path / "config.json"
    file.write_text(json.dumps({key: {}, "tools": [sample("get_order")]}))
    assert audit_file(str(file), "en") is None


def test_auditing_a_file_imports_nothing_slow(tmp_path):
    file = tmp_path / "tools.json"
    file.write_text(json.dumps([sample("get_order")]))
    command = [sys.executable, "-X", "importtime", "-m", "dogudana", "audit", file]
    listed = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in listed.splitlines()}
    assert "dogudana.audit.files" in imported
    assert not imported & {"pydantic", "asyncio", "jinja2", "sqlalchemy", "mcp", "rich.console"}


def test_a_request_s_size_is_counted_in_bytes(tmp_path):
    file = tmp_path / "tools.json"
    for letter, count in (("あ", 1), ("a", 0)):
        tool = sample("get_order", letter * 11_000_000)
        file.write_text(json.dumps([tool], ensure_ascii=False), encoding="utf-8")
        report = audit_file(str(file), "en", select=["request-limit"])
        assert len(report.findings) == count
