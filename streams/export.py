"""The state as sorted, JSON-ready lines."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from tiecast.errors import StoreError
from tiecast.models.arrays import Floats
from tiecast.models.propagation.batch import infer_in_blocks
from tiecast.models.propagation.methods import both_ways, strengths
from tiecast.state.model_keys import read_model
from tiecast.state.network import read_sent_matrix
from tiecast.state.people import is_anyone_stale, read_people
from tiecast.state.profiles import read_documents
from tiecast.state.redis.store import Store
from tiecast.state.tallies import read_today
from tiecast.streams.propagate.mirror import Mirror

Line = dict[str, Any]
_WORDS_PER_TOPIC = 100


def export(store: Store, what: str) -> Iterable[Line]:
    """`what` is people, ties, topics or tag-topics."""
    if what == "people":
        if is_anyone_stale(store):
            raise StoreError(
                "the store is switching to a new model; export once `tiecast status` says settled"
            )
        return export_people(store)
    if what == "tag-topics":
        from tiecast.state.tags.topics import export_tag_topics

        return export_tag_topics(store)
    return {"ties": _ties, "topics": _topics}[what](store)


def _ties(store: Store) -> Iterator[Line]:
    people = read_people(store, "ties")
    sent = read_sent_matrix(store, people, read_today(store))
    ties = both_ways(sent).tocoo()
    counts = ties.data.real + ties.data.imag
    if store.settings.half_life is None:
        counts = counts.astype(int)
    columns = ties.row, ties.col, counts, strengths(sent).data
    for person, other, count, strength in zip(*(one.tolist() for one in columns), strict=True):
        yield {
            "person": people[person],
            "other": people[other],
            "count": count,
            "strength": strength,
        }


def _topics(store: Store) -> Iterator[Line]:
    if topics := read_model(store).topics:
        for topic in range(topics.size):
            yield {"topic": topic, "words": dict(topics.keywords(topic, _WORDS_PER_TOPIC))}


_PEOPLE_AT_ONCE = 500


def export_people(store: Store) -> Iterator[dict[str, Any]]:
    """One line for each person, in order, without what they have hidden."""
    mirror = Mirror(store, read_model(store), read_today(store))
    names, terms, consent = mirror.people.names, mirror.term_names.names, mirror.consent
    people = np.array(sorted(np.flatnonzero(mirror.exists), key=names.__getitem__), np.int64)
    topics = [str(topic) for topic in range(len(mirror.topics.popular))]
    inferred, inferred_terms = (
        chain.from_iterable(block for block, _ in infer_in_blocks(channel, people))
        for channel in (mirror.topics, mirror.terms)
    )
    for first in range(0, len(people), _PEOPLE_AT_ONCE):
        some = people[first : first + _PEOPLE_AT_ONCE]
        documents = read_documents(store, mirror.people.named(some))
        own, declared = mirror.topics.own.take(some).toarray(), mirror.terms.own.take(some)
        for row, (person, document) in enumerate(zip(some, documents, strict=True)):
            columns = declared.indices[declared.indptr[row] : declared.indptr[row + 1]]
            name, vector = names[person], next(inferred)
            vector[consent.hidden_topics(name)] = 0
            spread = _named(next(inferred_terms), terms)
            if name in consent.choices:
                spread = {term: x for term, x in spread.items() if not consent.hides(name, term)}
            yield {
                "person": name,
                "own": _named(own[row], topics),
                "inferred": _named(vector, topics),
                "declared": sorted(terms[column] for column in columns),
                "inferred_terms": dict(sorted(spread.items())),
                "profile": msgspec.json.decode(document) if document else None,
            }


def _named(vector: Floats, names: Sequence[str]) -> dict[str, float]:
    columns = np.flatnonzero(vector)
    return dict(
        zip(map(names.__getitem__, columns.tolist()), vector[columns].tolist(), strict=True)
    )
