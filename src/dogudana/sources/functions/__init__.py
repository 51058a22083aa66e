"""Python functions as tools, resources and prompts."""

from dogudana.sources.functions.context import Context
from dogudana.sources.functions.files import File
from dogudana.sources.functions.page import Page
from dogudana.sources.functions.source import Functions

__all__ = ["Context", "File", "Functions", "Page"]
