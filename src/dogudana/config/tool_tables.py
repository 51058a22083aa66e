"""Which `[tools.X]` tables speak of a tool: patterns, its own, and those that cut it up."""

from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase

from dogudana.config.settings import ToolSettings, is_pattern

PLAIN = ToolSettings()


class ToolTables:
    def __init__(self, tables: Mapping[str, ToolSettings]) -> None:
        self._tables = tables
        self._patterns = {key: table for key, table in tables.items() if is_pattern(key)}
        self._cuts: dict[str, list[str]] = {}
        for key, table in tables.items():
            if table.from_:
                self._cuts.setdefault(table.from_, []).append(key)

    def of(
        self, key: str, parameters: Collection[str], authors: ToolSettings = PLAIN
    ) -> dict[str, ToolSettings]:
        """The settings of each tool that the shelf makes of this one, by its key."""
        whole = self._with_patterns(authors, key, parameters)
        if (written := self._tables.get(key)) and not written.from_:
            whole = whole.under(written)
        # A part keeps the rules of the whole, or cutting a tool would be a way round them.
        tables = {
            cut: self._with_patterns(
                whole.under(None, "name", "hidden"), cut, parameters, key
            ).under(self._tables[cut])
            for cut in self._cuts.get(key, ())
        }
        if not tables or (whole.hidden is False and key not in tables):
            return {key: whole} | tables
        return tables

    def is_ruled(self, key: str, parameters: Collection[str]) -> bool:
        """Whether a tool would shed a safety rule by taking another name."""
        tables = self.of(key, parameters).values()
        return key in self._cuts or any(table.has_safety_rule for table in tables)

    def names(self, key: str) -> bool:
        return key in self._tables or key in self._cuts

    def ruled_by_patterns(self, key: str) -> set[str]:
        """The parameters that patterns have safety rules for."""
        return {
            name
            for pattern, table in self._patterns.items()
            for name, rule in table.parameters.items()
            if rule.is_safety_rule and fnmatchcase(key, pattern)
        }

    def _with_patterns(
        self, below: ToolSettings, key: str, parameters: Collection[str], whole: str | None = None
    ) -> ToolSettings:
        """A later pattern outranks an earlier. Its parameters hold for the tools that have them."""
        for pattern, table in self._patterns.items():
            if fnmatchcase(key, pattern) and not (whole and fnmatchcase(whole, pattern)):
                own = {name: rule for name, rule in table.parameters.items() if name in parameters}
                below = below.under(table.model_copy(update={"parameters": own}))
        return below
