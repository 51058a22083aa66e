"""The tools of a request as a provider takes them, and its calls as the shelf takes them."""

import logging
from collections.abc import Sequence

from dogudana.core import Definition, Json, Language
from dogudana.models.history import ToolCall
from dogudana.providers.aliases import tool_aliases
from dogudana.providers.calls import map_back
from dogudana.providers.export import export


class ExportedTools:
    def __init__(self, definitions: Sequence[Definition], dialect: str, language: Language) -> None:
        self.definitions = list(definitions)
        exported = export(definitions, dialect, language)
        self._fitted = exported.tools
        self.offered = list(exported.tools.values())
        for refusal in exported.refused:
            logging.getLogger("dogudana").warning("%s", refusal.say(language))

    def name_for(self, name: str) -> str:
        """Also for a name that another model made up, which a history must still carry."""
        if name in self._fitted:
            return self._fitted[name].name
        return tool_aliases([name]).get(name, name)

    def read(self, name: str, arguments: Json) -> ToolCall:
        return ToolCall(*map_back(name, {} if arguments is None else arguments, self.definitions))
