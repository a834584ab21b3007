"""The model in Redis, and the published keywords of its topics."""

from typing import TYPE_CHECKING, NamedTuple

import msgspec
from msgspec.structs import replace

from tiecast.models.privacy.sensitive import SensitiveTerms
from tiecast.state.changelog import Changes
from tiecast.state.identities import read_extra_sensitive
from tiecast.state.people import WRITERS, group_key, stale_key
from tiecast.state.redis.store import Reader, Store
from tiecast.state.redis.transaction import Transaction

if TYPE_CHECKING:
    from tiecast.models.model import Model
    from tiecast.models.topics.edits import Edits

KEYWORDS = 20
# A reader may have fetched a profile just before it was replaced.
_GRACE_SECONDS = 600
# Hashes of version to number of topics. A negative number marks a model that gets no grace.
_PUBLISHED, _EXPIRING = "published-models", "expiring-models"


class ModelSummary(NamedTuple):
    version: str  # empty before the first model
    topics: int
    pinned: bool


def read_model(store: Store, known: "Model | None" = None) -> "Model":
    """The current model, or an untrained one. `known` is returned if it is still current."""
    from tiecast.models.model import Model

    key = store.keys.private("model")
    if known is not None and store.redis.hget(key, "revision") == known.revision.encode():
        return known
    packed, edits = store.redis.hmget(key, ["packed", "edits"])
    model = Model.from_bytes(packed) if isinstance(packed, bytes) else Model.untrained()
    model = model.with_edits(_decoded(edits))
    return known if known is not None and known.revision == model.revision else model


def read_edits(reader: Reader) -> "Edits":
    return _decoded(reader.read([("HGET", reader.keys.private("model"), "edits")])[0])


def read_summary(reader: Reader) -> ModelSummary:
    """What can be known of the current model without unpacking it."""
    key = reader.keys.private("model")
    [(version, topics, pinned)] = reader.read([("HMGET", key, "version", "topics", "pinned")])
    return ModelSummary((version or b"").decode(), int(topics or 0), pinned == b"1")


def is_pinned(reader: Reader) -> bool:
    return read_summary(reader).pinned


def adopt(transaction: Transaction, model: "Model", *, pinned: bool = False) -> None:
    """Make a model the current one, under the store's edits. New topics make all history stale."""
    keys, old, edits = transaction.keys, read_summary(transaction), read_edits(transaction)
    size = model.topics.size if model.topics else 0
    transaction.write(
        *("HSET", keys.private("model"), "version", model.version, "topics", size),
        *("pinned", int(pinned), "packed", model.to_bytes()),
    )
    if model.version != old.version:
        edits = replace(edits, unsupported=model.edits.unsupported, checked_at=0)
        if size or old.topics:
            transaction.write(
                "SUNIONSTORE", stale_key(keys), *(group_key(keys, one) for one in WRITERS)
            )
        if size or old.version:
            transaction.start_generation()
    write_edits(transaction, model, edits)


def write_edits(transaction: Transaction, model: "Model", edits: "Edits") -> None:
    """Lay `edits` over the current model, which `model` must be, and publish its topics."""
    keys = transaction.keys
    model = model.with_edits(replace(edits, sensitive=sensitive_terms(transaction, model)))
    transaction.write(
        *("HSET", keys.private("model"), "revision", model.revision),
        *("edits", msgspec.msgpack.encode(model.edits)),
    )
    transaction.announce(Changes(model=True))
    if topics := model.topics:
        transaction.write("HSET", keys.private(_PUBLISHED), model.version, topics.size)
        for topic in range(topics.size):
            keywords = topics.keywords(topic, KEYWORDS)
            document = {
                "topic": topic,
                "model": model.version,
                "label": topics.label(topic),
                "keywords": [word for word, _ in keywords],
                "weights": [round(float(weight), 6) for _, weight in keywords],
                **({"hidden": True} if topics.hidden[topic] else {}),
                **({"generic": True} if topics.notes.floors and topics.notes.floors[topic] else {}),
            }
            key = keys.public("topic", model.version, str(topic))
            transaction.write("SET", key, msgspec.json.encode(document))


def retire_old_models(transaction: Transaction) -> None:
    """Let the topic keys of earlier models expire. Call it once no profile names them."""
    keys = transaction.keys
    for version, size in _old_models(transaction.store, _PUBLISHED).items():
        transaction.write("HDEL", keys.private(_PUBLISHED), version)
        _expire(transaction, version, abs(size), _GRACE_SECONDS if size > 0 else 0)
        transaction.write("HSET", keys.private(_EXPIRING), version, abs(size))
        transaction.write("EXPIRE", keys.private(_EXPIRING), _GRACE_SECONDS)


def end_grace(transaction: Transaction) -> None:
    """Have earlier models' topic keys go as soon as no profile names them."""
    for version, size in _old_models(transaction, _EXPIRING).items():
        _expire(transaction, version, size, 0)
    for version, size in _old_models(transaction, _PUBLISHED).items():
        transaction.write("HSET", transaction.keys.private(_PUBLISHED), version, -abs(size))


def _old_models(reader: Reader, table: str) -> dict[str, int]:
    keys = reader.keys
    current, flat = reader.read(
        [("HGET", keys.private("model"), "version"), ("HGETALL", keys.private(table))]
    )
    sizes = zip(flat[::2], flat[1::2], strict=True)
    return {version.decode(): int(size) for version, size in sizes if version != current}


def _expire(transaction: Transaction, version: str, size: int, seconds: int) -> None:
    transaction.writes += [
        ("EXPIRE", transaction.keys.public("topic", version, str(topic)), seconds)
        for topic in range(size)
    ]


def sensitive_terms(reader: Reader, model: "Model") -> list[int]:
    """Those that may come from private content, and that the store now holds to be sensitive."""
    if not (topics := model.topics):
        return []
    terms = SensitiveTerms(read_extra_sensitive(reader), reader.settings.allow_sensitive)
    private = topics.showable[~topics.is_public_only[topics.showable]].tolist()
    return [term for term in private if terms.is_sensitive(topics.words[term])]


def _decoded(packed: object) -> "Edits":
    from tiecast.models.topics.edits import Edits

    return (
        msgspec.msgpack.decode(packed, type=Edits)
        if isinstance(packed, bytes) and packed
        else Edits()
    )
