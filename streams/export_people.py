"""The `people` export: whole vectors, worked out from the stored state and not from the stage's."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from tiecast.models.propagation.batch import infer_in_blocks
from tiecast.models.propagation.methods import Floats
from tiecast.state.model_keys import read_model
from tiecast.state.profiles import profile_key
from tiecast.state.store import Store
from tiecast.state.tallies import read_today
from tiecast.streams.mirror import Mirror

_PEOPLE_AT_ONCE = 500


def export_people(store: Store) -> Iterator[dict[str, Any]]:
    """One line for each person, in order."""
    mirror = Mirror(store, read_model(store), read_today(store))
    names, terms = mirror.people.names, mirror.term_names.names
    people = np.array(sorted(np.flatnonzero(mirror.exists), key=names.__getitem__), np.int64)
    topics = [str(topic) for topic in range(len(mirror.topics.popular))]
    inferred, inferred_terms = (
        chain.from_iterable(infer_in_blocks(channel, people))
        for channel in (mirror.topics, mirror.terms)
    )
    for first in range(0, len(people), _PEOPLE_AT_ONCE):
        some = people[first : first + _PEOPLE_AT_ONCE]
        documents = store.redis.mget([profile_key(store.keys, names[one]) for one in some])
        own, declared = mirror.topics.own.take(some).toarray(), mirror.terms.own.take(some)
        for row, (person, document) in enumerate(zip(some, documents, strict=True)):
            columns = declared.indices[declared.indptr[row] : declared.indptr[row + 1]]
            yield {
                "person": names[person],
                "own": _named(own[row], topics),
                "inferred": _named(next(inferred), topics),
                "declared": sorted(terms[column] for column in columns),
                "inferred_terms": dict(sorted(_named(next(inferred_terms), terms).items())),
                "profile": msgspec.json.decode(document) if document else None,
            }


def _named(vector: Floats, names: Sequence[str]) -> dict[str, float]:
    columns = np.flatnonzero(vector)
    return dict(
        zip(map(names.__getitem__, columns.tolist()), vector[columns].tolist(), strict=True)
    )
