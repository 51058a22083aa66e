"""One tool does one task, and a model is offered few tools that it can tell apart."""

from dogudana.text import Phrase

GETS_ORDER = Phrase(
    "Get one order with its items and status.", "注文を 1 件、明細と状態つきで返します。"
)
