"""The quality predictor, which outlives a worker but not the generation that it learned from."""

from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction


def read_predictor(store: Store) -> bytes | None:
    """None after a new model, a `forget` or a change of settings."""
    generation, (learned_in, packed) = store.read(
        [
            ("HGET", store.keys.meta, "generation"),
            ("HMGET", store.keys.private("predictor"), "generation", "packed"),
        ]
    )
    return bytes(packed) if packed and learned_in == generation else None


def write_predictor(transaction: Transaction, packed: bytes) -> None:
    [generation] = transaction.store.read([("HGET", transaction.keys.meta, "generation")])
    key = transaction.keys.private("predictor")
    transaction.write("HSET", key, "generation", generation or b"", "packed", packed)
