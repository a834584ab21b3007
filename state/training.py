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
    rules: str = ""  # a digest of those under which its words were chosen
    outcome: str = "nothing to learn from yet"


class Doubt(msgspec.Struct, frozen=True):
    """Words that a model may no longer be free to show, as hashes, for the train stage."""

    stems: list[int] = []
    names: list[int] = []
    is_partial: bool = False  # the person may have written other words too
    everything: bool = False


def add_fit(transaction: Transaction, fit: float) -> None:
    if fit:
        transaction.write("HINCRBY", _key(transaction), "fit", round(fit * FIT_SCALE))


def count_forgetting(transaction: Transaction) -> None:
    transaction.write("HINCRBY", _key(transaction), "forgotten", 1)


def add_doubt(transaction: Transaction, doubt: Doubt) -> None:
    transaction.write("RPUSH", transaction.keys.private("doubts"), msgspec.msgpack.encode(doubt))
    transaction.announce(Changes())


def read_doubts(reader: Reader) -> list[Doubt]:
    [packed] = reader.read([("LRANGE", reader.keys.private("doubts"), 0, -1)])
    return [msgspec.msgpack.decode(one, type=Doubt) for one in packed]


def remove_doubts(transaction: Transaction, count: int) -> None:
    """The oldest, which the stage's one owner has dealt with."""
    transaction.write("LTRIM", transaction.keys.private("doubts"), count, -1)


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
