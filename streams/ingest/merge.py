"""One batch's effects, gathered into one transaction."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from tiecast.models.text.bags import Bags
from tiecast.state.changelog import Changes
from tiecast.state.own import DOCUMENTS, add_to_cells, column
from tiecast.state.redis.transaction import Transaction
from tiecast.state.samples import add_samples, may_be_sampled, trim_samples
from tiecast.state.tallies import add_counts
from tiecast.state.ties import add_sent
from tiecast.state.topic_sums import TopicSums
from tiecast.state.training import add_fit
from tiecast.streams.identity import Identities


class WrittenMail(NamedTuple):
    """The messages of a batch that have words, as columns."""

    senders: list[str]
    days: list[int]
    draws: list[float]  # uniform in (0, 1), from each message's fingerprint
    rows: list[int]  # of each message's cell, as `TopicSums.row` numbers them
    bags: Bags


class Merge:
    """Each kind of event adds its effects here, and `finish` puts them in the transaction."""

    def __init__(self, transaction: Transaction, identities: Identities, sums: TopicSums) -> None:
        self.transaction = transaction
        self.identities = identities
        self.sums = self.ledger = sums
        self.changes = Changes()
        self.counts: Counter[str] = Counter()
        self.mail: WrittenMail | None = None
        self.sent: dict[str, dict[str, dict[int, int]]] = defaultdict(dict)

    def add_ties(self, sender: str, others: set[str | None], day: int, count: int = 1) -> None:
        for other in others:
            if other is not None and other != sender:
                days = self.sent[sender].setdefault(other, {})
                days[day] = days.get(day, 0) + count

    def author(self, name: str) -> str | None:
        """The person whose content an event is, or None, and counted, if it is nobody's."""
        person = self.identities[name]
        if person is None or self.identities.is_ties_only(person):
            self.counts["ignored"] += 1
            return None
        return person

    def finish(self, *, announce: bool = True) -> None:
        """Read the sums that the batch adds to, and write them back."""
        if self.sent:
            self.changes.ties = add_sent(self.transaction, self.sent)
        cells, rows = self.sums.close()
        if cells:
            totals = add_to_cells(self.transaction, cells, rows)
            self.changes.own = list(dict.fromkeys(person for person, _, _ in cells))
            if self.mail:
                self._sample(self.mail, column(totals, DOCUMENTS))
        self.counts["documents"] = self.sums.documents
        add_fit(self.transaction, self.sums.fit)
        add_counts(self.transaction, self.counts)
        if announce:
            self.transaction.announce(self.changes)

    def _sample(self, mail: WrittenMail, documents: np.ndarray) -> None:
        # Until there are topics every message is kept, so the first model sees them all.
        bounded = self.sums.topics is not None
        kept = np.arange(len(mail.rows))
        if bounded and self.transaction.settings.half_life is None:
            kept = np.flatnonzero(may_be_sampled(np.array(mail.draws), documents[mail.rows]))
        chosen = kept.tolist()
        add_samples(
            self.transaction,
            (
                (mail.senders[at], mail.days[at], mail.draws[at], bag)
                for at, bag in zip(chosen, mail.bags.take(kept).pack(), strict=True)
            ),
        )
        if bounded:
            trim_samples(self.transaction, {mail.senders[at] for at in chosen})
