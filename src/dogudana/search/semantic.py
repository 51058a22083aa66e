"""Scores by meaning: one vector a tool finds candidates, and their tokens' vectors order them."""

from collections.abc import Iterator, Sequence

import numpy as np

from dogudana.core import compact
from dogudana.search.cache import Cache
from dogudana.search.encoder import Encoder, Vectors, unit
from dogudana.search.fields import Fields
from dogudana.search.lexical import Lexicon

# Beside the cosine of query and tool, which has weight 1.
_WORDS_WEIGHT = 0.22
_TOKENS_WEIGHT = 0.75
_TYPICAL_WEIGHT = 0.4

_NAME_SHARE = 0.5
_WHITENING_FLOOR = 0.1
_CANDIDATES = 30
_SAVED_TOGETHER = 32
_LAYOUT = 1
"""Part of every cache key: raise it when `_embedded` changes."""


def embeddings(tools: Sequence[Fields], encoder: Encoder, cache: Cache) -> Iterator[bytes]:
    """Each tool's, from the cache where it is there."""
    for start in range(0, len(tools), _SAVED_TOGETHER):
        texts = [_texts(tool, encoder) for tool in tools[start : start + _SAVED_TOGETHER]]
        keys = [_key(three, encoder) for three in texts]
        known, new = cache.get(keys), {}
        for key, three in zip(keys, texts, strict=True):
            if key not in known:
                known[key] = new[key] = _embedded(three, encoder)
            yield known[key]
        if new:
            cache.put(new)


def _texts(tool: Fields, encoder: Encoder) -> list[str]:
    texts = (tool.name, tool.description or tool.name, tool.whole)
    return [encoder.tool_prompt + encoder.readable(text) for text in texts]


def _key(texts: list[str], encoder: Encoder) -> bytes:
    key = encoder.fingerprint.copy()
    key.update(compact([_LAYOUT, texts]).encode())
    return key.digest()


def _embedded(texts: list[str], encoder: Encoder) -> bytes:
    """The tool's vector, then the signs of its tokens' vectors, a bit each."""
    (name, _), (description, _), (whole, tokens) = map(encoder.encode, texts)
    vector = unit(_NAME_SHARE * name + description + whole)
    return vector.astype("<f2").tobytes() + np.packbits(tokens > 0, axis=1).tobytes()


class Space:
    def __init__(self, embedded: Sequence[bytes], encoder: Encoder, lexicon: Lexicon) -> None:
        self._embedded = embedded
        self._encoder = encoder
        self._lexicon = lexicon
        self._width = len(encoder.encode("tool")[0])
        vectors = np.array([np.frombuffer(one, "<f2", self._width) for one in embedded], np.float32)
        # What most of these tools have in common tells little about which one is meant.
        spreads, axes = np.linalg.eigh(vectors.T @ vectors / len(vectors))
        self._whitening = axes / np.sqrt(spreads + _WHITENING_FLOOR)
        self._vectors = unit(vectors @ self._whitening)
        # Whitening alone would favour the odd tool out.
        self._priors = _TYPICAL_WEIGHT * (vectors @ vectors.mean(axis=0))

    def best(self, query: str, limit: int) -> list[int]:
        encoder = self._encoder
        vector, tokens = encoder.encode(encoder.query_prompt + encoder.readable(query))
        # einsum stays on this thread, where BLAS would wake others for so small a product.
        whitened = unit(np.einsum("d,dw->w", vector, self._whitening))
        scores = self._priors + np.einsum("td,d->t", self._vectors, whitened)
        for holders, weights, emphasis in self._lexicon.postings(query):
            scores[np.asarray(holders)] += _WORDS_WEIGHT * emphasis * np.asarray(weights)
        ranked: list[int] = np.argsort(-scores, stable=True)[: max(limit, _CANDIDATES)].tolist()
        ranked[:_CANDIDATES] = sorted(
            ranked[:_CANDIDATES],
            key=lambda at: -scores[at] - _TOKENS_WEIGHT * self._coverage(tokens, at),
        )
        return ranked[:limit]

    def nearness(self, query: str, places: Sequence[int]) -> float:
        """The cosine of the query and the nearest of these tools, whatever else there is."""
        encoder = self._encoder
        vector, _ = encoder.encode(encoder.query_prompt + encoder.readable(query))
        tools = (np.frombuffer(self._embedded[at], "<f2", self._width) for at in places)
        return max(float(np.einsum("d,d->", vector, tool)) for tool in tools)

    def _coverage(self, tokens: Vectors, at: int) -> float:
        """How near each token of the query is to the tool's nearest, on average."""
        packed = np.frombuffer(self._embedded[at], np.uint8, offset=2 * self._width)
        bits = np.unpackbits(packed.reshape(-1, (self._width + 7) // 8), axis=1, count=self._width)
        signs = 2 * bits.astype(np.float32) - 1
        return float(np.einsum("qd,td->qt", tokens, signs).max(axis=1).mean() / self._width**0.5)
