"""The single jobs that a do-everything tool could be cut into."""

from typing import NamedTuple

from dogudana.audit.subject import Subject
from dogudana.core import Risk
from dogudana.inference.risk import risk_of_verbs
from dogudana.inference.verbs import name_verbs
from dogudana.text.words import split_name, vocabulary

_UMBRELLAS = vocabulary("manage manager management handle handler tool operation operations ops do")


class Split(NamedTuple):
    name: str
    value: str
    """Of the parameter that selects the job."""
    risk: Risk


def splits(tool: Subject) -> list[Split]:
    """`manage_order(action)` gives `get_order`, `refund_order` and so on."""
    if not tool.choice:
        return []
    pieces = split_name(tool.name)
    # What stands before the umbrella, as in `shop_manage_order`, is a prefix and stays one.
    prefix = next((pieces[:at] for at, piece in enumerate(pieces[:-1]) if piece in _UMBRELLAS), [])
    nouns = [piece for piece in pieces[len(prefix) :] if piece not in _UMBRELLAS]
    parts = []
    for value in tool.choice.values:
        job, verbs = split_name(value), name_verbs(value)
        name = "_".join([*prefix, *job, *(noun for noun in nouns if noun not in job)])
        # A job that we can't read keeps the whole tool's risk, and so its approval.
        parts.append(Split(name, value, risk_of_verbs(verbs) if verbs else tool.policy.risk))
    return parts
