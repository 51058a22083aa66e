"""The shelf: its file, its sources and overlays, and the `Shelf` that ties them to the guards."""

from dogudana.config.shelf_file import DEFAULT_FILE
from dogudana.shelf.shelf import Shelf

__all__ = ["DEFAULT_FILE", "Shelf"]
