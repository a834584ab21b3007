"""Everyone's history in a new model's topics.

Posts and files are kept whole, so their sums are exact. So is the mail of anyone whose sample
holds all of it. Words beyond the sample are given the sample's mix of topics.
"""

import contextlib
from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np
from scipy import sparse

from tiecast.errors import ConflictError
from tiecast.models.clock import SECONDS_PER_DAY
from tiecast.models.model import Model
from tiecast.models.own import BOOKMARK, MAIL
from tiecast.models.text.lexicon import Lexicon
from tiecast.models.topics.topic_model import TopicModel
from tiecast.state.files import WHOLE, read_file_ids, read_parts
from tiecast.state.own import COLUMNS, FIRST_TOPIC, WORDS, Cell, column, read_cells, write_cells
from tiecast.state.posts import read_posts_of
from tiecast.state.redis.store import Reader, Store
from tiecast.state.redis.transaction import Transaction
from tiecast.state.samples import count_samples, read_samples, trim_samples
from tiecast.streams.ingest.files import enter_file
from tiecast.streams.ingest.topic_sums import TopicSums

_PEOPLE_AT_ONCE = 500
_MESSAGES_AT_ONCE = 4_000


def stale_among(store: Store, people: Iterable[str | None]) -> list[str]:
    """Those whose sums are still in an earlier model's topics."""
    key = store.keys.private("stale")
    if not store.redis.exists(key) or not (names := list(set(filter(None, people)))):
        return []
    [answers] = store.read([("SMISMEMBER", key, *names)])
    return _a_few(store, [name for name, stale in zip(names, answers, strict=True) if stale])


def reexpress_some(transaction: Transaction, model: Model, lexicon: Lexicon) -> None:
    """Commit a few stale people, chosen at random so that several workers rarely collide."""
    key = transaction.keys.private("stale")
    [names] = transaction.store.read([("SRANDMEMBER", key, _PEOPLE_AT_ONCE)])
    people = _a_few(transaction.store, [name.decode() for name in names])
    reexpress(transaction, model, lexicon, people)
    with contextlib.suppress(ConflictError):
        transaction.commit()


def reexpress(
    transaction: Transaction, model: Model, lexicon: Lexicon, people: Sequence[str]
) -> None:
    key = transaction.keys.private("stale")
    answers = transaction.read(("SISMEMBER", key, person) for person in people)
    if people := [person for person, stale in zip(people, answers, strict=True) if stale]:
        write_cells(transaction, *reexpressed_cells(transaction, model.topics, lexicon, people))
        if model.topics:
            trim_samples(transaction, people)
        transaction.write("SREM", key, *people)


def reexpressed_cells(
    reader: Reader, topics: TopicModel | None, lexicon: Lexicon, people: Sequence[str]
) -> tuple[list[Cell], sparse.csr_array]:
    """Some people's cells as they would be under `topics`."""
    ledger = TopicSums(lexicon, topics, reader.settings.half_life)
    stored_cells, stored = read_cells(reader, people)
    for cell in stored_cells:
        ledger.row(cell)
    _enter_history(reader, ledger, people)
    cells, known = ledger.close()
    stored.resize(len(cells), COLUMNS)
    weights = known[:, FIRST_TOPIC:]
    weights = weights + _beyond_sample(cells, column(stored, WORDS), column(known, WORDS), weights)
    return cells, sparse.hstack([stored[:, :FIRST_TOPIC], weights], format="csr")


def _enter_history(reader: Reader, ledger: TopicSums, people: Sequence[str]) -> None:
    samples = read_samples(reader, [(person, 0) for person in people])
    for person, mails, posts in zip(people, samples, read_posts_of(reader, people), strict=True):
        for day, bag in mails:
            ledger.enter((person, MAIL, ledger.day(day * SECONDS_PER_DAY)), bag)
        for post in posts:
            ledger.enter((person, BOOKMARK, ledger.day(post.time)), post.content)
    files = zip(people, read_file_ids(reader, people), strict=True)
    places = [(file, person) for person, ids in files for file in ids]
    wholes = list({(file, WHOLE) for file, _ in places})
    records = dict(zip(wholes, read_parts(reader, wholes), strict=True))
    for (file, person), part in zip(places, read_parts(reader, places), strict=True):
        if part and (record := records[file, WHOLE]):
            enter_file(ledger, record, [(person, part)])


def _beyond_sample(
    cells: Sequence[Cell], words: np.ndarray, sampled: np.ndarray, weights: sparse.csr_array
) -> sparse.csr_array:
    writers: dict[str, int] = {}
    mail = np.array([at for at, cell in enumerate(cells) if cell[1] == MAIL], np.int32)
    owners = np.array([writers.setdefault(cells[at][0], len(writers)) for at in mail], np.int32)
    shape = len(writers), len(cells)
    gather = sparse.csr_array((np.ones(len(mail), np.int64), (owners, mail)), shape)
    shares = np.maximum(words - sampled, 0)[mail] / np.maximum(gather @ sampled, 1)[owners]
    estimate = sparse.csr_array((shares, (mail, owners)), shape[::-1]) @ (gather @ weights)
    return estimate.rint().astype(np.int64)


def _a_few(store: Store, people: list[str]) -> list[str]:
    """The first, and as many more as keep a transaction short."""
    totals = accumulate(count_samples(store, people))
    return people[: 1 + sum(total < _MESSAGES_AT_ONCE for total in totals)]
