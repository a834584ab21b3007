"""One batch's effects, gathered into one transaction."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np

from tiecast.models.clock import day_of
from tiecast.models.messages import ReadMessage
from tiecast.models.text.lexicon import Document
from tiecast.state.changelog import Changes
from tiecast.state.own import DOCUMENTS, add_to_cells, column
from tiecast.state.redis.transaction import Transaction
from tiecast.state.samples import Sample, add_samples, may_be_sampled, person_number, trim_samples
from tiecast.state.tallies import add_counts
from tiecast.state.ties import add_sent
from tiecast.state.topic_sums import TopicSums
from tiecast.state.training import add_fit
from tiecast.streams.events import Bookmark, File
from tiecast.streams.identity import Identities
from tiecast.streams.ingest.content import read_content

_DRAWS = 1 << 48


class WrittenMail(NamedTuple):
    """The messages of a batch that have words, as columns."""

    messages: list[ReadMessage]
    rows: list[int]  # of each message's cell, as `TopicSums.row` numbers them
    bags: list[bytes]


class Merge:
    """Each kind of event adds its effects here, and `finish` puts them in the transaction."""

    def __init__(self, transaction: Transaction, identities: Identities, sums: TopicSums) -> None:
        self.transaction = transaction
        self.identities = identities
        self.sums = sums
        self.changes = Changes()
        self.counts: Counter[str] = Counter()
        self.mail: WrittenMail | None = None
        self.sent: dict[str, dict[str, dict[int, int]]] = defaultdict(dict)
        self._has_added = False

    def add_ties(self, sender: str, others: Iterable[str | None], day: int, count: int = 1) -> None:
        for other in others:
            if other is not None and other != sender:
                days = self.sent[sender].setdefault(other, {})
                days[day] = days.get(day, 0) + count

    def leave_out(self, name: str) -> None:
        """Count an event that is dropped because of someone whom it names."""
        self.counts.update(("ignored", self.identities.cause(name) or "blocked"))

    def may_read(self, person: str) -> bool:
        """Whether a person's content counts. If not, this one is counted under its cause."""
        if not self.identities.is_ties_only(person):
            return True
        self.counts["not_volunteered" if self.transaction.settings.opt_in else "ties_only"] += 1
        return False

    def author(self, event: Bookmark | File) -> str | None:
        """The person whose content an event is, or None, and counted, if it is nobody's."""
        if (person := self.identities[event.user]) is None:
            self.leave_out(event.user)
        elif not self.may_read(person):
            self.counts["ignored"] += 1
        else:
            self.counts["not_public"] += is_withdrawal(event) and not event.deleted
            return person
        return None

    def read(self, documents: list[Document], private: list[bool]) -> list[bytes]:
        """The packed bag of each bookmark or file."""
        bags, emptied = read_content(self.sums.lexicon, self.identities, documents, private)
        self.counts["sensitive"] += int(emptied.sum())
        return bags.pack()

    def add_sums(self) -> None:
        """Read the sums that the batch adds to, and write them back."""
        if self.sent:
            self.changes.ties += add_sent(self.transaction, self.sent)
        cells, rows = self.sums.close()
        if cells:
            totals = add_to_cells(self.transaction, cells, rows)
            self.changes.own += dict.fromkeys(person for person, _, _ in cells)
            if self.mail:
                self._sample(self.mail, column(totals, DOCUMENTS))
        self.counts["documents"] = self.sums.documents
        add_fit(self.transaction, self.sums.fit)
        self._has_added = True

    def finish(self, *, announce: bool = True) -> None:
        if not self._has_added:
            self.add_sums()
        add_counts(self.transaction, self.counts)
        if announce:
            self.transaction.announce(self.changes)

    def _sample(self, mail: WrittenMail, documents: np.ndarray) -> None:
        draws = [((one.fingerprint >> 16) % _DRAWS + 0.5) / _DRAWS for one in mail.messages]
        # Until there are topics every message is kept, so the first model sees them all.
        bounded = self.sums.topics is not None
        drawn = list(zip(mail.messages, draws, mail.bags, strict=True))
        if bounded and self.transaction.settings.half_life is None:
            drawn = list(compress(drawn, may_be_sampled(np.array(draws), documents[mail.rows])))
        add_samples(
            self.transaction,
            (
                (one.sender, Sample(day_of(one.time), draw, one.public, _circle(one), bag))
                for one, draw, bag in drawn
            ),
        )
        if bounded:
            trim_samples(self.transaction, {one.sender for one, _, _ in drawn})


def _circle(message: ReadMessage) -> list[int]:
    return [] if message.public else sorted(map(person_number, message.tied))


def is_withdrawal(event: Bookmark | File) -> bool:
    """Whether an event gives no content, and takes back what its user's earlier ones gave."""
    return bool(event.deleted) or not (event.public or event.personal)
