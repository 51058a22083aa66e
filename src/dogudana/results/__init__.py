"""Results made fit for a model: bounded, concise, with short ids, in a chosen format."""

from dogudana.results.content import NOTICE_KEY
from dogudana.results.read_more import read_more_offer
from dogudana.results.schemas import accept_short_ids, advertise

__all__ = ["NOTICE_KEY", "accept_short_ids", "advertise", "read_more_offer"]
