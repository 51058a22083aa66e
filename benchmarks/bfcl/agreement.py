"""How often our verdicts agree with those of BFCL's own checker.

python -m benchmarks.bfcl.agreement CASES --checker PYTHON [--report FILE]

CASES holds BFCL's `multiple` category as eval cases, under BFCL's ids. PYTHON belongs to an
environment with `pip install --no-deps bfcl-eval`. FILE is what `dogudana eval --match bfcl
--format json` printed for some of the cases. A model errs in few ways, so each case's right call
is also altered in one way at a time, and judged by both.
"""

import argparse
import json
import subprocess
from collections import Counter
from pathlib import Path

from dogudana.evals.cases import read_cases
from dogudana.evals.scoring import PreparedCase, judge_reply
from dogudana.models import ToolCall


def written_out(accepted):
    """The first accepted value, with the same choice made for its nested fields."""
    return _plain(next((value for value in accepted if value != ""), ""))


def _plain(value):
    if isinstance(value, dict):
        return {k: written_out(v) if isinstance(v, list) else v for k, v in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value


def other_values(value):
    if isinstance(value, bool):
        yield "another value", not value
    elif isinstance(value, int | float):
        yield "another value", value + 1
        yield "a number as text", str(value)
        if value == int(value):
            yield "5 for 5.0, or the reverse", int(value) if type(value) is float else float(value)
    elif isinstance(value, str):
        yield "another value", value + "x"
        yield "another case or spacing", value.upper().replace(" ", "_")
    elif isinstance(value, list) and value:
        yield "a list shortened or reversed", value[:-1]
        yield "a list shortened or reversed", value[::-1]


def alterations(case):
    """Each kind of change, with the calls that result."""
    (expected,) = case.calls
    tool = expected.tool
    right = {n: v for n, each in expected.arguments.items() if (v := written_out(each)) != ""}
    yield "the right call", [(tool, right)]
    yield "no call, or two", []
    yield "no call, or two", [(tool, right)] * 2
    yield "an unknown argument", [(tool, right | {"unheard_of": 1})]
    for other in case.tools:
        if other.name != tool:
            yield "another tool", [(other.name, right)]
    for name, value in right.items():
        yield "an argument left out", [(tool, {n: v for n, v in right.items() if n != name})]
        for kind, other in other_values(value):
            yield kind, [(tool, right | {name: other})]


def altered_results(case):
    prepared = PreparedCase(case, case.tools, {t.name: t for t in case.tools}, [case.calls])
    for kind, calls in alterations(case):
        yield {
            "kind": kind,
            "id": case.id,
            "calls": [{"tool": tool, "arguments": arguments} for tool, arguments in calls],
            "ok": judge_reply(prepared, [ToolCall(*call) for call in calls]) is None,
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--checker", required=True, metavar="PYTHON")
    parser.add_argument("--report", type=Path)
    parser.add_argument("--disagreements", action="store_true", help="list each")
    options = parser.parse_args()
    cases, results = read_cases(options.cases, match="bfcl"), []
    if options.report:
        report = json.loads(options.report.read_bytes())
        results = [each | {"kind": f"replies of {report['model']}"} for each in report["results"]]
    results += [each for case in cases for each in altered_results(case)]
    checker = [options.checker, Path(__file__).with_name("checker.py")]
    verdicts = json.loads(subprocess.check_output(checker, input=json.dumps(results).encode()))

    counts = {}
    for result, verdict in zip(results, verdicts, strict=True):
        counts.setdefault(result["kind"], Counter())[result["ok"], verdict["valid"]] += 1
        if options.disagreements and result["ok"] != verdict["valid"]:
            print(result["kind"], result["id"], result["calls"], verdict.get("error"))
    print("| Calls | Judged | Agreed | Both accept | Only we accept | Only BFCL accepts |")
    print("|---|---|---|---|---|---|")
    for kind, count in counts.items():
        agreed = count[True, True] + count[False, False]
        cells = count.total(), agreed, count[True, True], count[True, False], count[False, True]
        print(f"| {kind} | {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
