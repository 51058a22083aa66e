"""Language models behind one small interface. Only `client` and `messages` import a library."""

from dogudana.models.chain import Asks, Chain, ModelsFailedError
from dogudana.models.endpoints import Endpoint
from dogudana.models.history import (
    Outcome,
    Prompt,
    Reply,
    ToolCall,
    Turn,
    Usage,
    dump_history,
    load_history,
)

__all__ = [
    "Asks",
    "Chain",
    "Endpoint",
    "ModelsFailedError",
    "Outcome",
    "Prompt",
    "Reply",
    "ToolCall",
    "Turn",
    "Usage",
    "dump_history",
    "load_history",
]
