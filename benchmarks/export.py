"""Export every tool in a data folder to every target, and check the result three ways.

    python -m benchmarks.export DATA

DATA holds `servers/*.json`, `formats/tools/*` and `faults/definitions/*.json`. Each export is
read back and audited for its target, checked against the provider's own request types, and
called back by name. Bedrock's check needs botocore, and is reported as skipped without it.
The exit status is 1 if any check fails.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from anthropic.types import ToolParam
from google.genai.types import Tool as GeminiTool
from mcp_types import Tool as McpTool
from openai.types.chat import ChatCompletionFunctionToolParam
from openai.types.responses import FunctionToolParam
from pydantic import TypeAdapter

from dogudana.audit.engine import check
from dogudana.audit.rules import all_rules
from dogudana.audit.subject import DEFAULT_TARGETS, Scope, Subject
from dogudana.core import Definition, Finding, Policy, Severity
from dogudana.documents.document import parse_document, read_document
from dogudana.providers.calls import map_back
from dogudana.providers.export import export
from dogudana.providers.limits import EXPORT_TARGETS
from dogudana.providers.parse import definitions_and_remarks

REQUEST_TYPES = {
    "mcp": McpTool,
    "openai": ChatCompletionFunctionToolParam,
    "openai-strict": ChatCompletionFunctionToolParam,
    "openai-responses": FunctionToolParam,
    "anthropic": ToolParam,
    "anthropic-strict": ToolParam,
    "gemini": GeminiTool,
    "gemini-json": GeminiTool,
}
adapter = cache(TypeAdapter)


def read(value: object) -> list[Definition]:
    return definitions_and_remarks(parse_document(json.dumps(value), "export.json"))[0]


def audit(
    definitions: list[Definition], targets: tuple[str, ...], least: Severity
) -> list[Finding]:
    severities = {Severity.ERROR, least}
    scope = Scope([Subject(one, Policy(), targets) for one in definitions], targets)
    rules = [rule for rule in all_rules().values() if rule.severity in severities]
    return [finding for finding in check(scope, rules) if finding.severity in severities]


@cache
def converse_shape() -> object:
    from botocore.session import get_session

    return get_session().get_service_model("bedrock-runtime").shape_for("ToolConfiguration")


def sdk_faults(value: object, target: str) -> Iterator[str]:
    if target != "bedrock":
        for entry in value["tools"] if target == "mcp" else value:
            try:
                adapter(REQUEST_TYPES[target]).validate_python(entry)
            except ValueError as error:
                yield str(error)
    elif value and find_spec("botocore"):
        from botocore.validate import ParamValidator

        report = ParamValidator().validate({"tools": value}, converse_shape())
        if report.has_errors():
            yield report.generate_report()


def exports(data: Path) -> int:
    files = sorted([*data.glob("servers/*.json"), *data.glob("formats/tools/*")])
    shelves = [definitions_and_remarks(read_document(file))[0] for file in files]
    print(f"{sum(map(len, shelves)):,} tools in {len(files)} files, one request a file\n")
    columns = ["exported", "refused", "refused alone", "audit errors", "SDK faults", "lost names"]
    print("| target | " + " | ".join(columns) + " |\n|---" + "|--:" * len(columns) + "|")
    failures = 0
    for target in EXPORT_TARGETS:
        counts = Counter()
        for definitions in shelves:
            exported = export(definitions, target)
            counts["exported"] += len(exported.tools)
            counts["refused"] += len(exported.refused)
            left_out = [one for one in definitions if one.name not in exported.tools]
            counts["refused alone"] += sum(len(export([one], target).refused) for one in left_out)
            counts["audit errors"] += len(audit(read(exported.value), (target,), Severity.ERROR))
            counts["SDK faults"] += len(list(sdk_faults(exported.value, target)))
            counts["lost names"] += sum(
                map_back(tool.name, {}, definitions)[0] != name
                for name, tool in exported.tools.items()
            )
        failures += sum(counts[column] for column in columns[3:])
        cells = {column: f"{counts[column]:,}" for column in columns}
        if target == "bedrock" and not find_spec("botocore"):
            cells["SDK faults"] = "skipped"
        print(f"| {target} | " + " | ".join(cells.values()) + " |")
    return failures


def reported_faults(data: Path) -> int:
    """Each case's `bad` must get a finding that its `good` does not, and `good` no error."""
    print("\n| fault | target | found as |\n|---|---|---|")
    failures = 0
    for file in sorted(data.glob("faults/definitions/*.json")):
        case = read_document(file).value
        targets = DEFAULT_TARGETS if case["target"] == "any" else (case["target"],)
        bad, good = (
            {
                f"{one.rule} ({one.severity})"
                for one in audit(read(tools), targets, Severity.WARNING)
            }
            for tools in (case["bad"], case["good"])
        )
        failures += not bad - good or any("(error)" in found for found in good)
        print(f"| {file.stem} | {case['target']} | {', '.join(sorted(bad - good)) or 'MISSED'} |")
    return failures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data
    raise SystemExit(bool(exports(folder) + reported_faults(folder)))
