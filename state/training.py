"""What the last training saw and decided, and how well the model has fitted since."""

import msgspec

from tiecast.state.changelog import Changes
from tiecast.state.redis.store import Reader
from tiecast.state.redis.transaction import Transaction

FIT_SCALE = 1_000


class Totals(msgspec.Struct, frozen=True):
    """Running totals since the store was made. They only grow."""

    events: int = 0
    documents: int = 0
    fit: int = 0  # the documents' log-likelihoods per word, in 1/FIT_SCALE
    forgotten: int = 0
    requests: int = 0


class Record(msgspec.Struct, frozen=True):
    totals: Totals = Totals()  # when topics were last trained
    weighed_at: int = 0  # events, when the weights were last fitted
    expected_fit: float | None = None  # of the current topics, on held-out documents
    min_writers: int = 0  # that each private word of the vocabulary had
    outcome: str = "nothing to learn from yet"


def add_fit(transaction: Transaction, fit: float) -> None:
    if fit:
        transaction.write("HINCRBY", _key(transaction), "fit", round(fit * FIT_SCALE))


def note_forgetting(transaction: Transaction) -> None:
    transaction.write("HINCRBY", _key(transaction), "forgotten", 1)


def request_training(transaction: Transaction) -> None:
    transaction.write("HINCRBY", _key(transaction), "requests", 1)
    transaction.announce(Changes())


def read_training(reader: Reader) -> tuple[Totals, Record]:
    counts, (record, *others) = reader.read(
        [
            ("HMGET", reader.keys.private("counts"), "applied", "documents"),
            ("HMGET", _key(reader), "record", "fit", "forgotten", "requests"),
        ]
    )
    totals = Totals(*map(int, counts + others))
    return totals, msgspec.json.decode(record, type=Record) if record else Record()


def write_record(transaction: Transaction, record: Record) -> None:
    transaction.write("HSET", _key(transaction), "record", msgspec.json.encode(record))


def _key(reader: Reader) -> str:
    return reader.keys.private("training")
