"""What is on the shelf: each tool's job, risk, needs and cost."""

from dataclasses import dataclass

from dogudana.audit.reach import fetched_urls, hands_over_secrets, local_paths
from dogudana.audit.splits import splits
from dogudana.audit.subject import Subject
from dogudana.core import Risk
from dogudana.inference.verbs import opening
from dogudana.text import shorten

_PERMISSION_OF_VERB = {
    verb: permission
    for permission, verbs in {
        "delete": "delete del remove rm drop destroy purge erase wipe clear truncate",
        "pay": "pay refund charge transfer withdraw buy sell purchase swap",
        "send": "send reply forward publish post tweet broadcast notify invite",
    }.items()
    for verb in verbs.split()
}


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    risk: Risk
    tokens: int
    job: str
    risk_basis: str
    permissions: list[str]
    split: list[str]
    """The tools that it could be cut into."""
    server: str


def entry_of(tool: Subject) -> Entry:
    return Entry(
        tool.name,
        tool.policy.risk,
        tool.tokens,
        shorten(" ".join(opening(tool.description).split()), 100),
        tool.policy.risk_basis,
        _permissions(tool),
        [part.name for part in splits(tool)],
        tool.server,
    )


def _permissions(tool: Subject) -> list[str]:
    reach = {
        "files": bool(local_paths(tool)),
        "network": bool(fetched_urls(tool)) or tool.definition.annotations.get("openWorldHint"),
        "secrets": hands_over_secrets(tool),
    }
    effect = "read" if tool.reads else _PERMISSION_OF_VERB.get(tool.verb, "write")
    return [effect, *(name for name, used in reach.items() if used), *sorted({*tool.code.values()})]
