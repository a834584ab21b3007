"""Pages and public files for a person, or for a topic."""

from collections.abc import Container, Mapping
from itertools import islice

import msgspec

from tiecast.queries.ranked import MAX_RESULTS, best_first, read_heads
from tiecast.queries.results import Recommendation
from tiecast.state.catalogue import Item, item_id, items_key, seen_key, topic_subject
from tiecast.state.store import Store

_DEPTH = 100
_decode = msgspec.json.Decoder(Item).decode


def read_seen(store: Store, person: str) -> set[bytes]:
    return set(store.redis.zrange(store.keys.public(seen_key(person)), 0, -1))


def find_items(
    store: Store, model: str, topics: Mapping[int, float], seen: Container[bytes], wanted: slice
) -> list[Recommendation]:
    """The unseen items with the greatest sum, over topics, of interest times the item's score."""
    weights = {items_key(topic_subject(model, topic)): weight for topic, weight in topics.items()}
    found: dict[bytes, Recommendation] = {}
    depth = _DEPTH
    # A deeper reading only adds to the end, so every page is cut from the same list.
    while True:
        heads = read_heads(store, weights, depth)
        for member, score in best_first(heads):
            item = _decode(member)
            if member in found or item_id(item.kind, item.address).encode() in seen:
                continue
            _, topic = max(zip((head.get(member, 0) for head in heads), topics, strict=True))
            found[member] = Recommendation(
                item.kind, item.address, item.title, round(score, 6), topic
            )
            if len(found) == wanted.stop:
                break
        if len(found) == wanted.stop or depth > MAX_RESULTS or all(len(h) < depth for h in heads):
            return list(islice(found.values(), wanted.start, None))
        depth *= 4
