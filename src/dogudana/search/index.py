"""A catalogue made ready to search: by words at once, and by meaning as soon as it can be."""

from __future__ import annotations

import atexit
import heapq
import logging
import os
import re
import threading
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING

from dogudana.core import Definition, Language
from dogudana.inference.deprecation import is_deprecated
from dogudana.search.fields import Fields
from dogudana.search.japanese import unknown_loanwords
from dogudana.search.katakana import Sounds
from dogudana.search.lexical import Lexicon
from dogudana.text import Phrase, SetupError, shorten
from dogudana.text.words import STOP_WORDS, split_name

if TYPE_CHECKING:
    from dogudana.search.encoder import Encoder
    from dogudana.search.semantic import Space

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_QUERY_LENGTH = 4000

NO_MODEL = Phrase(
    "Searching by words alone, since the model {model} can't be used: {reason}. "
    'Set search_model to another Hugging Face id, a folder, or "off".',
    "モデル {model} を使えないため、単語だけで検索します: {reason}。"
    'search_model に別の Hugging Face ID、フォルダー、または "off" を指定してください。',
)
NO_EXTRA = Phrase(
    'Searching by words alone. To use {model}, run: pip install "dogudana[search]"',
    '単語だけで検索します。{model} を使うには次を実行してください: pip install "dogudana[search]"',
)

# Below these a match is weak: the score by words, and the default model's cosine.
_WEAK_SCORE = 0.55
_WEAK_COSINE = 0.32

_EXTRA = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")
_IDENTIFIER = re.compile(r"\w+(?:[.-]\w+)*", re.ASCII)
_ENGLISH_WORD = re.compile(r"[a-z]{3,20}")
_logger = logging.getLogger(__name__)


class Searcher:
    """Makes indexes, which share one model. `model` is the setting `search_model`."""

    def __init__(self, model: str | None, language: Language = "en") -> None:
        self._chosen = model or os.environ.get("DOGUDANA_SEARCH_MODEL")
        self._model = self._chosen or DEFAULT_MODEL
        self._language = language
        self._encoder: Encoder | None = None
        self._one_at_a_time = threading.Lock()

    def index(self, definitions: Sequence[Definition], servers: Sequence[str] = ()) -> Index:
        """`servers` names each tool's. No work is done until the index is first used."""
        # The one name that all share, such as a file's, would only make everything match.
        telling = servers if len(set(servers)) > 1 else [""] * len(definitions)
        return Index(definitions, telling, self)

    def _space(self, index: Index) -> Space | None:
        with self._one_at_a_time:
            if self._model == "off":
                return None
            if not all(map(find_spec, _EXTRA)):
                if self._chosen:
                    _logger.warning(NO_EXTRA.say(self._language, model=self._model))
                self._model = "off"
                return None
            try:
                return self._embed(index)
            except Exception as error:  # The hub, the tokenizer and the runtime share no base.
                reason = error.message if isinstance(error, SetupError) else _first_line(error)
                _logger.warning(NO_MODEL.say(self._language, model=self._model, reason=reason))
                self._model = "off"
                return None

    def _embed(self, index: Index) -> Space | None:
        from dogudana.search.cache import Cache
        from dogudana.search.encoder import Encoder
        from dogudana.search.semantic import Space, embeddings

        self._encoder = self._encoder or Encoder(self._model)
        embedded = []
        for one in embeddings(index._tools, self._encoder, Cache(self._language)):
            if index._abandoned:
                return None
            embedded.append(one)
            index.embedded += 1
        return Space(embedded, self._encoder, index._lexicon)


class Index:
    """Safe to use from several threads. `wait` and `search` block."""

    def __init__(
        self, definitions: Sequence[Definition], servers: Sequence[str], searcher: Searcher
    ) -> None:
        self.embedded = 0
        """How many tools have their embedding, for a progress bar."""
        self._definitions = definitions
        self._servers = servers
        self._searcher = searcher
        self._space: Space | None = None
        self._abandoned = False
        self._starting = threading.Lock()
        self._embedding = threading.Thread(target=self._embed, name="embedding", daemon=True)

    def wait(self, seconds: float | None = None) -> bool:
        """Whether searching is as good as it will get. If not, the work goes on behind."""
        self._start()
        self._embedding.join(seconds)
        return not self._embedding.is_alive()

    def search(self, query: str, limit: int) -> list[str]:
        """Names, best first. By words alone, a tool that shares none with the query is left out."""
        self._start()
        query = query[:MAX_QUERY_LENGTH].strip()
        named = self._named_in(query)
        query = " ".join([query, *self._loanwords_in(query)])
        count = limit + len(self._deprecated)
        if self._space and query:
            best = self._space.best(query, count)
        else:
            scores = self._lexicon.scores(query)
            highest = heapq.nlargest(count, range(len(scores)), key=scores.__getitem__)
            best = [at for at in highest if scores[at]]
        best = self._deprecated_last(best, limit)
        return [self._definitions[at].name for at in dict.fromkeys([*named, *best])][:limit]

    def is_weak(self, query: str, found: Sequence[str]) -> bool:
        """Whether none of the tools that `search` found is likely to be what the query asks for."""
        query, places = query[:MAX_QUERY_LENGTH].strip(), [self._by_name[name] for name in found]
        if self._named_in(query):
            return False
        query = " ".join([query, *self._loanwords_in(query)])
        if any(self._lexicon.share(query, at) > 0.5 for at in places):
            return False
        if self._space:
            return self._space.nearness(query, places) < _WEAK_COSINE
        scores = self._lexicon.scores(query)
        return all(scores[at] < _WEAK_SCORE for at in places)

    def common_words(self, limit: int = 40) -> list[str]:
        """Of the tools' names."""
        counts = Counter(word for one in self._definitions for word in split_name(one.name))
        return [word for word, _ in counts.most_common() if word not in STOP_WORDS][:limit]

    def _start(self) -> None:
        with self._starting:
            if self._embedding.ident is None:
                self._tools = list(map(Fields.of, self._definitions, self._servers))
                self._lexicon = Lexicon(self._tools)
                self._by_name = {one.name: at for at, one in enumerate(self._definitions)}
                self._deprecated = {
                    at for at, one in enumerate(self._definitions) if is_deprecated(one)
                }
                self._embedding.start()

    def _embed(self) -> None:
        atexit.register(self._abandon)
        try:
            self._space = self._searcher._space(self) if self._tools else None
        finally:
            atexit.unregister(self._abandon)

    def _abandon(self) -> None:
        """A thread that is inside the runtime when Python exits would abort the process."""
        self._abandoned = True
        self._embedding.join(2)

    def _deprecated_last(self, best: list[int], limit: int) -> list[int]:
        """One that fits best keeps the last place, since it may have no successor."""
        current = [at for at in best if at not in self._deprecated]
        deprecated = [at for at in best if at in self._deprecated]
        is_best = limit > 1 and deprecated[:1] == best[:1]
        return current[: limit - is_best] + deprecated

    def _named_in(self, query: str) -> list[int]:
        """The tool that the query is the name of, or those whose names can't be mere words."""
        spelled = (word for word in _IDENTIFIER.findall(query) if "_" in word)
        return [self._by_name[name] for name in (query, *spelled) if name in self._by_name]

    def _loanwords_in(self, query: str) -> list[str]:
        """This catalogue's English words for katakana that the glossary lacks."""
        unknown = [] if query.isascii() else unknown_loanwords(query)
        return [english for word in unknown if (english := self._sounds.english(word))]

    @cached_property
    def _sounds(self) -> Sounds:
        texts = (f"{tool.name} {tool.description.lower()}" for tool in self._tools)
        return Sounds(word for text in texts for word in _ENGLISH_WORD.findall(text))


def _first_line(error: Exception) -> str:
    lines = str(error).strip().splitlines() or [type(error).__name__]
    return shorten(lines[0].rstrip("."), 200)
