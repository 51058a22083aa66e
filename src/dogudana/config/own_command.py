"""A command line that starts this Dogudana from any folder, with a short PATH, for good."""

import json
import os
import re
import shutil
import sys
from importlib.metadata import distribution
from pathlib import Path

_UV_CACHE = re.compile(r"(archive|builds|environments)-v\d+")


def own_command(*, needs_python_path: bool) -> list[str]:
    """`needs_python_path`: the user's own modules are found through PYTHONPATH."""
    if any(map(_UV_CACHE.fullmatch, Path(sys.prefix).parts)):
        # This is `uvx`, whose environments `uv cache prune` deletes. It can make one again.
        uv = os.environ.get("UV") or shutil.which("uv") or "uv"
        return [uv, "tool", "run", "--from", _requirement(), "dogudana"]
    # `-m` alone imports from the client's folder, and so does a PYTHONPATH with "." in it.
    folders = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    found_there = Path(__file__).resolve().parents[2] in (Path(f).resolve() for f in folders)
    flags = ["-P"] if needs_python_path or found_there else ["-E", "-P"]
    return [sys.executable, *flags, "-m", "dogudana"]


def _requirement() -> str:
    """Where this very copy was installed from, as PEP 610 records it."""
    installed = distribution("dogudana")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        return f"dogudana @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    return f"dogudana @ {origin['url']}" if origin else f"dogudana=={installed.version}"
