"""Every rule, tried on its own examples."""

import pytest

from dogudana.audit.engine import check
from dogudana.audit.rules import all_rules

pytestmark = [
    pytest.mark.parametrize("rule", all_rules().values(), ids=list(all_rules())),
    pytest.mark.parametrize("language", ["en", "ja"]),
]


def test_the_bad_example_is_found(rule, language):
    findings = check(rule.bad.scope(language), [rule], language)
    assert findings
    assert all(finding.message and finding.cure for finding in findings)


def test_the_good_example_is_not(rule, language):
    assert check(rule.good.scope(language), [rule], language) == []


def test_the_manual_needs_no_values(rule, language):
    assert rule.why.say(language)
    assert rule.cure.say(language)
