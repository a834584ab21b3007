"""Pages and public files for a person, or for a topic."""

from collections.abc import Iterator, Mapping
from itertools import islice

import msgspec

from tiecast.queries.ranked import best_first
from tiecast.queries.results import Recommendation
from tiecast.state.catalogue import Item, have_seen, item_id, items_key, topic_subject
from tiecast.state.redis.store import Store

_CHECKED_AT_ONCE = 50
_decode = msgspec.json.Decoder(Item).decode


def find_items(store: Store, model: str, topics: Mapping[int, float]) -> Iterator[Recommendation]:
    """By the sum, over topics, of the interest times the item's score."""
    numbers = list(topics)
    weights = {items_key(topic_subject(model, topic)): topics[topic] for topic in numbers}
    for member, score, chief in best_first(store, weights):
        item = _decode(member)
        yield Recommendation(item.kind, item.address, item.title, score, numbers[chief])


def unseen(store: Store, person: str, items: Iterator[Recommendation]) -> Iterator[Recommendation]:
    while some := list(islice(items, _CHECKED_AT_ONCE)):
        seen = have_seen(store, person, [item_id(item.kind, item.address) for item in some])
        yield from (item for item, is_seen in zip(some, seen, strict=True) if not is_seen)
