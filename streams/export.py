"""The state as sorted, JSON-ready lines."""

from collections.abc import Iterable, Iterator
from typing import Any

from tiecast.errors import StoreError
from tiecast.state.model_keys import read_model
from tiecast.state.people import read_people
from tiecast.state.store import Store
from tiecast.state.tallies import read_today

Line = dict[str, Any]
_WORDS_PER_TOPIC = 100


def export(store: Store, what: str) -> Iterable[Line]:
    """`what` is people, ties, topics or tag-topics."""
    if what == "people":
        from tiecast.streams.export_people import export_people

        if store.redis.exists(store.keys.private("stale")):
            raise StoreError(
                "the store is switching to a new model; export once `tiecast status` says settled"
            )
        return export_people(store)
    if what == "tag-topics":
        from tiecast.state.tag_topics import export_tag_topics

        return export_tag_topics(store)
    return {"ties": _ties, "topics": _topics}[what](store)


def _ties(store: Store) -> Iterator[Line]:
    from tiecast.models.propagation.methods import both_ways, strengths
    from tiecast.streams.snapshot import read_sent_matrix

    people = read_people(store, "ties")
    sent = read_sent_matrix(store, people, read_today(store))
    ties = both_ways(sent).tocoo()
    counts = ties.data.real + ties.data.imag
    if store.shape.half_life is None:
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
