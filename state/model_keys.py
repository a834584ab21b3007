"""The model in Redis, and the published keywords of its topics."""

from typing import TYPE_CHECKING, NamedTuple

import msgspec

from tiecast.state.people import WRITERS, group_key, stale_key
from tiecast.state.redis.store import Reader, Store
from tiecast.state.redis.transaction import Transaction

if TYPE_CHECKING:
    from tiecast.models.model import Model

KEYWORDS = 20
# A reader may have fetched a profile just before it was replaced.
_GRACE_SECONDS = 600


def read_model(store: Store, known: "Model | None" = None) -> "Model":
    """The current model, or an untrained one. `known` is returned if it is still current."""
    from tiecast.models.model import Model

    key = store.keys.private("model")
    if known is not None and store.redis.hget(key, "version") == known.version.encode():
        return known
    packed = store.redis.hget(key, "packed")
    return Model.from_bytes(packed) if isinstance(packed, bytes) else Model.untrained()


class ModelSummary(NamedTuple):
    version: str  # empty before the first model
    topics: int
    pinned: bool


def read_summary(reader: Reader) -> ModelSummary:
    """What can be known of the current model without unpacking it."""
    key = reader.keys.private("model")
    [(version, topics, pinned)] = reader.read([("HMGET", key, "version", "topics", "pinned")])
    return ModelSummary((version or b"").decode(), int(topics or 0), pinned == b"1")


def is_pinned(reader: Reader) -> bool:
    return read_summary(reader).pinned


def adopt(
    transaction: Transaction, model: "Model", *, pinned: bool = False, same_topics: bool = False
) -> None:
    """Make a model the current one. Unless `same_topics`, everyone's history becomes stale."""
    keys = transaction.keys
    size = model.topics.size if model.topics else 0
    transaction.write(
        *("HSET", keys.private("model"), "version", model.version, "topics", size),
        *("pinned", int(pinned), "packed", model.to_bytes()),
    )
    if model.topics:
        transaction.write("HSET", keys.private("published-models"), model.version, size)
        for topic in range(size):
            keywords = model.topics.keywords(topic, KEYWORDS)
            document = {
                "topic": topic,
                "model": model.version,
                "label": model.topics.label(topic),
                "keywords": [word for word, _ in keywords],
                "weights": [round(float(weight), 6) for _, weight in keywords],
            }
            key = keys.public("topic", model.version, str(topic))
            transaction.write("SET", key, msgspec.json.encode(document))
    if not same_topics:
        writers = (group_key(keys, group) for group in WRITERS)
        transaction.write("SUNIONSTORE", stale_key(keys), *writers)
    transaction.start_generation()


def retire_old_models(transaction: Transaction) -> None:
    """Let the topic keys of earlier models expire. Call it once no profile names them."""
    keys = transaction.keys
    current, flat = transaction.store.read(
        [("HGET", keys.private("model"), "version"), ("HGETALL", keys.private("published-models"))]
    )
    for version, size in zip(flat[::2], flat[1::2], strict=True):
        if version != current:
            transaction.write("HDEL", keys.private("published-models"), version)
            transaction.writes += [
                ("EXPIRE", keys.public("topic", version.decode(), str(topic)), _GRACE_SECONDS)
                for topic in range(int(size))
            ]
