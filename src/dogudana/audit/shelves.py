"""Until the console imports from `engine`."""

from dogudana.audit.engine import scope_of

__all__ = ["scope_of"]
