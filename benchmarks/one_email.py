"""One email into a settled, generated graph of 400,000 people and 1,200 topics. Takes 8 GB.

BENCHMARK_SHRINK=10 takes a tenth of the people and messages.
The history of 20 million messages is written as its sums, since only what follows it is timed.
"""

import resource
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.measure import Figure, Stopwatch, option
from benchmarks.profile_rig import Rig, propagator, rig, until_settled
from tiecast.models.propagation.propagation import Propagation
from tiecast.state.ties import add_sent
from tiecast.streams.generate.staff import Staff, skewed_ranks
from tiecast.streams.generate.words import coined_word

_SHRINK, TOPICS = int(option("SHRINK", "1")), 1_200
PEOPLE, CONTRIBUTORS, MESSAGES = (size // _SHRINK for size in (400_000, 25_000, 20_000_000))
_EMAILS = 300
_WORDS_PER_EMAIL = 25


def run(data: Path) -> Iterator[Figure]:
    with rig(map(coined_word, range(TOPICS))) as bench, propagator(bench.store, live=True) as stage:
        history = History(bench)
        started = until_settled(stage)
        yield Figure("ties", stage.mirror.counts.size / 2)
        yield Figure("start until settled, wall", started.wall, "s")
        yield Figure("start until settled, CPU with Redis", started.cpu, "s")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        yield Figure("peak memory of the stage", peak / 2**20, "GB")

        costs = []
        for _ in range(_EMAILS):
            bench.feed([history.email()])
            costs.append(until_settled(stage))
        with Stopwatch() as everyone:
            recompute_with_scipy(stage.mirror.topics)
    for clock, name in ("cpu", "CPU"), ("wall", "wall"):
        each, whole = [getattr(cost, clock) for cost in costs], getattr(everyone, clock)
        yield Figure(f"everyone with scipy, unpublished, {name}", whole, "s")
        for statistic, value in (
            ("median", np.median(each)),
            ("mean", np.mean(each)),
            ("p99", np.percentile(each, 99)),
        ):
            yield Figure(f"one email until published, {statistic} {name}", 1e3 * value, "ms")
        yield Figure(f"scipy over the median email, {name}", whole / np.median(each), "times")


def recompute_with_scipy(channel: Propagation) -> None:
    """In single precision, a hundred topics at a time, and without removing returning walks."""
    transitions = channel.transitions.inward.matrix().astype(np.float32)
    observed = channel.observed.matrix().astype(np.float32).tocsc()
    totals = np.zeros(transitions.shape[0], np.float32)
    for first in range(0, TOPICS, 100):
        own = observed[:, first : first + 100].toarray(order="C")
        inferred = transitions @ (own + transitions @ (own + transitions @ own))
        totals += (inferred**channel.method.sharpness).sum(axis=1)


class History:
    """Ties, address books and declared terms in the proportions of `tiecast generate`."""

    def __init__(self, bench: Rig) -> None:
        self._random = random = np.random.default_rng(0)
        self._staff = staff = Staff(PEOPLE, CONTRIBUTORS, TOPICS, random)
        self._words, self._names = bench.words, [f"p{one}" for one in random.permutation(PEOPLE)]
        messages = staff.activity * MESSAGES
        self._sizes = (8 + 4 * np.sqrt(messages)).astype(np.int64)
        self._starts = self._sizes.cumsum() - self._sizes
        ranks = np.arange(self._sizes.sum()) - np.repeat(self._starts, self._sizes)
        writers = staff.contributors.repeat(self._sizes)
        distances = random.random(len(ranks)) * np.minimum(1 + ranks / 20, 3)
        self._books = staff.draw_contacts(writers, distances, random)

        per_rank = np.repeat(1.7 * messages / np.log(self._sizes / 2 + 1), self._sizes)
        everyone = np.arange(1, PEOPLE)
        colleagues = staff.draw_contacts(everyone, random.random(PEOPLE - 1) * 1.2, random)
        counts = np.concatenate((np.ceil(per_rank / (ranks + 2.5)), np.ones(2 * len(everyone))))
        senders = np.concatenate((writers, everyone, everyone))
        recipients = np.concatenate((self._books, colleagues, staff.managers()[1:]))
        self._write_ties(bench, sparse.csr_array((counts.astype(int), (senders, recipients))))
        bench.feed(map(self._writings, staff.contributors, messages * _WORDS_PER_EMAIL))
        # The quality predictor learns only from those with five documents.
        bench.feed(self._message(one, []) for one in staff.contributors.repeat(4))
        bench.feed(map(self._declaration, np.flatnonzero(random.random(PEOPLE) < 0.3)))

    def email(self) -> dict[str, Any]:
        """One in twenty also goes to someone whom the sender has never written to."""
        random, staff = self._random, self._staff
        writer = staff.draw_contributors(1, random)[0]
        ranks = skewed_ranks(self._sizes[writer], random.geometric(0.6), random)
        recipients = [*self._books[self._starts[writer] + ranks]]
        recipients += [random.integers(PEOPLE)] * (random.random() < 0.05)
        return self._message(staff.contributors[writer], recipients)

    def _message(self, sender: int, recipients: list[int]) -> dict[str, Any]:
        [subject] = self._staff.draw_subjects(np.array([sender]), self._random)
        return {
            "type": "email",
            "sender": self._names[sender],
            "recipients": [self._names[one] for one in recipients],
            "terms": {self._words[subject]: _WORDS_PER_EMAIL},
        }

    def _write_ties(self, bench: Rig, sent: sparse.csr_array) -> None:
        names, others, counts = self._names, sent.indices.tolist(), sent.data.tolist()
        spans = list(pairwise(sent.indptr.tolist()))
        for first in range(0, len(spans), 5_000):
            increments = {
                names[sender]: {names[others[at]]: {0: counts[at]} for at in range(*span)}
                for sender, span in enumerate(spans[first : first + 5_000], first)
                if span[0] < span[1]
            }
            transaction = bench.store.transaction()
            add_sent(transaction, increments)
            transaction.commit()

    def _writings(self, person: int, words: float) -> dict[str, Any]:
        """Nine tenths on their three subjects, and the rest on a hundred others."""
        topics = [*self._random.integers(TOPICS, size=100), *self._staff.subjects[person]]
        counts = np.ceil(words * np.append(np.full(100, 0.001), 0.9 * self._staff.shares[person]))
        terms = {self._words[t]: min(int(n), 10**6) for t, n in zip(topics, counts, strict=True)}
        return {"type": "email", "sender": self._names[person], "recipients": [], "terms": terms}

    def _declaration(self, person: int) -> dict[str, Any]:
        subjects = [self._words[one] for one in self._staff.subjects[person]]
        interests = [*subjects, f"{subjects[0]} {self._random.integers(9)}"]
        return {"type": "profile", "user": self._names[person], "interests": interests}
