"""Everything that training learns, as one versioned value."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import xxhash
from scipy import sparse

from tiecast.errors import InputError
from tiecast.models.propagation.weights import Weights
from tiecast.models.topics.topic_model import TopicModel

_FORMAT = 1


class _StoredTopics(msgspec.Struct):
    size: int
    prior: float
    words: list[str]
    # Terms x topics, in compressed sparse rows.
    bounds: bytes
    topics: bytes
    counts: bytes


class _StoredModel(msgspec.Struct):
    format: int
    weights: Weights
    topics: _StoredTopics | None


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

    @classmethod
    def untrained(cls) -> "Model":
        return cls(None, Weights())

    @cached_property
    def version(self) -> str:
        """A hash of the content."""
        return xxhash.xxh3_64_hexdigest(self.to_bytes())[:12]

    def to_bytes(self) -> bytes:
        """MessagePack. Reading it runs no code, unlike a pickle."""
        topics = _stored(self.topics) if self.topics else None
        return msgspec.msgpack.encode(_StoredModel(_FORMAT, self.weights, topics))

    @classmethod
    def from_bytes(cls, packed: bytes) -> "Model":
        try:
            stored = msgspec.msgpack.decode(packed, type=_StoredModel)
            if stored.format != _FORMAT:
                raise ValueError(f"it has format {stored.format}, and this tiecast reads {_FORMAT}")
            return cls(_restored(stored.topics) if stored.topics else None, stored.weights)
        except (msgspec.DecodeError, ValueError) as error:
            raise InputError(f"the model cannot be read ({error}); train it again") from None


def _stored(model: TopicModel) -> _StoredTopics:
    def raw(array: Any, kind: str) -> bytes:
        return np.asarray(array, kind).tobytes()

    counts = model.counts
    arrays = raw(counts.indptr, "<i4"), raw(counts.indices, "<u2"), raw(counts.data, "<f4")
    return _StoredTopics(model.size, model.prior, model.words, *arrays)


def _restored(stored: _StoredTopics) -> TopicModel:
    values = np.frombuffer(stored.counts, "<f4")
    topics, bounds = np.frombuffer(stored.topics, "<u2"), np.frombuffer(stored.bounds, "<i4")
    counts = sparse.csr_array((values, topics, bounds), (len(stored.words), stored.size), copy=True)
    # The compiled inference checks no bounds, so a damaged file must not reach it.
    counts.check_format(full_check=True)
    is_whole = all(stored.words) and stored.words and (np.diff(bounds) > 0).all()
    if not (is_whole and 0 < stored.prior < np.inf and ((values > 0) & (values < 1e30)).all()):
        raise ValueError("its topics are damaged")
    return TopicModel(stored.words, counts, stored.prior)
