"""The quality predictor: the sums of a regression, which name nobody."""

from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction


def read_predictor(store: Store, learned_under: str) -> bytes | None:
    """None if it was learned under other topics or another method."""
    [(under, packed)] = store.read(
        [("HMGET", store.keys.private("predictor"), "learned-under", "packed")]
    )
    return bytes(packed) if packed and under == learned_under.encode() else None


def write_predictor(transaction: Transaction, learned_under: str, packed: bytes) -> None:
    key = transaction.keys.private("predictor")
    transaction.write("HSET", key, "learned-under", learned_under, "packed", packed)
