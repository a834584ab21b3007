"""Everything that training learns, as one versioned value."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import xxhash
from scipy import sparse

from tiecast.errors import InputError
from tiecast.models.propagation.weights import Weights
from tiecast.models.text.bags import LIKE_SURNAME, Bags
from tiecast.models.text.languages import LANGUAGES
from tiecast.models.topics.edits import Edits
from tiecast.models.topics.glossary import Glossary
from tiecast.models.topics.topic_model import Notes, TopicModel

_FORMAT = 2


class _StoredTopics(msgspec.Struct):
    size: int
    prior: float
    words: list[str]
    # Terms x topics, in compressed sparse rows.
    bounds: bytes
    topics: bytes
    counts: bytes
    notes: Notes = msgspec.field(default_factory=Notes)


class _StoredModel(msgspec.Struct):
    format: int
    weights: Weights
    topics: _StoredTopics | None
    version: str = ""


@dataclass(frozen=True, eq=False)
class Model:
    """Topics, if there was text to learn them from, and the weights of the diffusion.

    >>> model = Model(TopicModel(["gas", "golf"], sparse.csr_array([[3, 0], [0, 2]])), Weights())
    >>> copy = Model.from_bytes(model.to_bytes())
    >>> copy.topics.label(1), copy.version == model.version
    ('golf', True)
    """

    topics: TopicModel | None
    weights: Weights
    edits: Edits = field(default_factory=Edits)  # a store's own, and no part of `to_bytes`
    known_version: str = ""

    @classmethod
    def untrained(cls) -> "Model":
        return cls(None, Weights())

    @cached_property
    def version(self) -> str:
        """A hash of the topics, so a topic's number means the same while it stays."""
        return self.known_version or _digest(self.topics and _stored(self.topics))

    @cached_property
    def revision(self) -> str:
        """Changes with the version, and also with the weights or the edits."""
        return _digest((self.version, self.weights, self.edits))

    @cached_property
    def terms_version(self) -> str:
        """Changes when `terms` may give something else."""
        names = set(self.edits.names).difference(
            self.topics.notes.glossary.names if self.topics else ()
        )
        return _digest((self.version, self.edits.stop_words, sorted(names)))

    def with_weights(self, weights: Weights) -> "Model":
        return Model(self.topics, weights, self.edits, self.version)

    def with_edits(self, edits: Edits) -> "Model":
        if edits == self.edits:
            return self
        old = self.topics
        topics = old and TopicModel(old.words, old.counts, old.prior, old.notes, edits)
        return Model(topics, self.weights, edits, self.version)

    def terms(self, bags: Bags) -> Bags:
        """What documents are about: with phrases, and without boilerplate, names or stop words.

        A word of another language than English takes its term's spelling, so that `stems_of` can
        tell the same term in any inflection.
        """
        is_surname = bags.cases == LIKE_SURNAME
        if topics := self.topics:
            glossary, vocabulary = topics.notes.glossary, topics.vocabulary
            bags = bags.without_entries(
                is_surname & (vocabulary.columns(bags.spellings) < 0)[bags.words]
            )
            bags = glossary.without_names(glossary.with_phrases(glossary.without_boilerplate(bags)))
            bags = vocabulary.respelled(bags)
        else:
            bags = Glossary().without_names(bags.without_entries(is_surname))
        if self.edits.stop_words or self.edits.names:
            return bags.without(bags.spellings.flagged(self._is_barred))
        return bags

    def _is_barred(self, word: str) -> bool:
        return self.edits.is_barred(word)

    def to_bytes(self) -> bytes:
        """MessagePack. Reading it runs no code, unlike a pickle."""
        topics = _stored(self.topics) if self.topics else None
        return msgspec.msgpack.encode(_StoredModel(_FORMAT, self.weights, topics, self.version))

    @classmethod
    def from_bytes(cls, packed: bytes) -> "Model":
        try:
            stored = msgspec.msgpack.decode(packed, type=_StoredModel)
            if not 1 <= stored.format <= _FORMAT:
                raise ValueError(f"it has format {stored.format}, and this tiecast reads {_FORMAT}")
            topics = _restored(stored.topics) if stored.topics else None
        except (msgspec.DecodeError, ValueError) as error:
            raise InputError(f"the model cannot be read ({error}); train it again") from None
        # Format 1 hashed the weights too, and stores and profiles name its models so.
        version = stored.version or xxhash.xxh3_64_hexdigest(packed)[:12]
        return cls(topics, stored.weights, known_version=version)


def _digest(value: object) -> str:
    return xxhash.xxh3_64_hexdigest(msgspec.msgpack.encode(value))[:12]


def _stored(model: TopicModel) -> _StoredTopics:
    def raw(array: Any, kind: str) -> bytes:
        return np.asarray(array, kind).tobytes()

    counts = model.counts
    arrays = raw(counts.indptr, "<i4"), raw(counts.indices, "<u2"), raw(counts.data, "<f4")
    return _StoredTopics(model.size, model.prior, model.words, *arrays, model.notes)


def _restored(stored: _StoredTopics) -> TopicModel:
    values = np.frombuffer(stored.counts, "<f4")
    topics, bounds = np.frombuffer(stored.topics, "<u2"), np.frombuffer(stored.bounds, "<i4")
    counts = sparse.csr_array((values, topics, bounds), (len(stored.words), stored.size), copy=True)
    # The compiled inference checks no bounds, so a damaged file must not reach it.
    counts.check_format(full_check=True)
    is_whole = all(stored.words) and stored.words and (np.diff(bounds) > 0).all()
    if not (is_whole and 0 < stored.prior < np.inf and ((values > 0) & (values < 1e30)).all()):
        raise ValueError("its topics are damaged")
    notes, terms = stored.notes, len(stored.words)
    if not (
        {len(notes.languages), len(notes.writers)} <= {0, terms}
        and {len(notes.phrases), len(notes.floors)} <= {0, stored.size}
        and set(notes.languages) <= set(LANGUAGES)
        and all(len(phrase.split()) == 2 for phrase in notes.glossary.phrases)
    ):
        raise ValueError("its notes are damaged")
    return TopicModel(stored.words, counts, stored.prior, notes)
