"""What `audit --fix` changes: a definitions file itself, or else the overlays of a shelf file."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

import tomlkit

from dogudana.audit.fix import fixed_text, save
from dogudana.audit.proposals import proposed_overlays
from dogudana.audit.report import Report
from dogudana.config.overlay_writer import with_overlays
from dogudana.core import JsonObject, Risk
from dogudana.providers.parse import Written
from dogudana.shelf.shelf import Shelf
from dogudana.text import Phrase, SetupError, read_text

NOT_A_FILE = Phrase(
    "{file}: only a file can be fixed. --diff shows the changes.",
    "{file}: 修正できるのはファイルだけです。変更内容は --diff で見られます。",
)


@dataclass(frozen=True, slots=True)
class Fix:
    file: Path
    before: str
    after: str

    def diff(self) -> str:
        versions = self.before.splitlines(), self.after.splitlines()
        return "\n".join(unified_diff(*versions, str(self.file), str(self.file), lineterm=""))

    def save(self) -> None:
        if not self.file.is_file():
            raise SetupError(NOT_A_FILE(file=self.file))
        save(self.file, self.after)


def fixes(shelf: Shelf, report: Report) -> list[Fix]:
    """Nothing is written."""
    return [fix for fix in _candidates(shelf, report) if fix.after != fix.before]


def _candidates(shelf: Shelf, report: Report) -> Iterator[Fix]:
    origins = (tool.definition.origin for tool in report.scope.tools)
    documents = {origin.file: origin.document for origin in origins if isinstance(origin, Written)}
    for file, document in documents.items():
        fixed = fixed_text(document, report.scope.targets, report.language)
        yield Fix(Path(file), document.text, fixed)
    if shelf.file and (overlays := proposed_overlays(report, written=shelf.settings.tools)):
        text = read_text(shelf.file)
        after = with_overlays(text.replace("\r\n", "\n"), overlays)
        after = _with_parts_in_roles(after, overlays, shelf)
        yield Fix(shelf.file, text, after.replace("\n", "\r\n") if "\r\n" in text else after)


def _with_parts_in_roles(text: str, overlays: dict[str, JsonObject], shelf: Shelf) -> str:
    """A role that listed a tool lists the parts that it is cut into."""
    document = tomlkit.parse(text)
    names = {tool.key: tool.name for tool in shelf.catalog.tools()}
    wholes = {part: names[table["from"]] for part, table in overlays.items() if "from" in table}
    for name, table in document.get("roles", {}).items():
        role = shelf.catalog.role(name)
        for part, whole in wholes.items():
            if role.allows_tool(whole, Risk.READ) and not role.allows_tool(part, Risk.READ):
                table["tools"].append(part)
        for whole in set(wholes.values()).intersection(table.get("tools", ())):
            table["tools"].remove(whole)
    return tomlkit.dumps(document)
