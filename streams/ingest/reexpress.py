"""Moves stale people, whose sums are in an earlier model's topics, to the current model."""

import contextlib
from collections.abc import Iterable, Sequence
from itertools import accumulate

from tiecast.errors import ConflictError
from tiecast.models.model import Model
from tiecast.models.text.lexicon import Lexicon
from tiecast.state.own import write_cells
from tiecast.state.people import draw_stale, is_anyone_stale, only_stale, remove_stale
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction
from tiecast.state.reexpression import reexpressed_cells
from tiecast.state.samples import count_samples, trim_samples

_PEOPLE_AT_ONCE = 500
_MESSAGES_AT_ONCE = 4_000


def stale_among(store: Store, people: Iterable[str | None]) -> list[str]:
    """Some of the stale ones among `people`, or none if there are none."""
    if not is_anyone_stale(store):
        return []
    return _a_few(store, only_stale(store, list(set(filter(None, people)))))


def reexpress_some(transaction: Transaction, model: Model, lexicon: Lexicon) -> None:
    """Commit a few stale people, chosen at random so that several workers rarely collide."""
    store = transaction.store
    reexpress(transaction, model, lexicon, _a_few(store, draw_stale(store, _PEOPLE_AT_ONCE)))
    with contextlib.suppress(ConflictError):
        transaction.commit()


def reexpress(
    transaction: Transaction, model: Model, lexicon: Lexicon, people: Sequence[str]
) -> None:
    if people := only_stale(transaction, people):
        write_cells(transaction, *reexpressed_cells(transaction, model.topics, lexicon, people))
        if model.topics:
            trim_samples(transaction, people)
        remove_stale(transaction, people)


def _a_few(store: Store, people: list[str]) -> list[str]:
    """The first, and as many more as keep a transaction short."""
    totals = accumulate(count_samples(store, people))
    return people[: 1 + sum(total < _MESSAGES_AT_ONCE for total in totals)]
