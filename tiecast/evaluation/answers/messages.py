"""`who` and `rank`: the first three quarters of the messages foretell whom later ones concern."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from tiecast.client import Client
from tiecast.evaluation.answers.past import Spool
from tiecast.evaluation.answers.scoring import (
    FEWEST_CASES,
    Result,
    compare,
    highest,
    ndcg,
    recall,
    sample,
)
from tiecast.evaluation.studies.skipping import require
from tiecast.models.arrays import Array, Index
from tiecast.models.text.lexicon import Document, Lexicon
from tiecast.models.text.own_words import bare_subject, is_reply_subject, own_text
from tiecast.models.topics.corpus import whole_vocabulary
from tiecast.streams.events import Message
from tiecast.streams.identity import Identities

_DEPTH = 10
_MOST_THREADS, _MOST_READERS = 1_000, 300
_MOST_CONCERNED = 20  # a message to more people is an announcement
_FEWEST_WORDS = 8
_LONGEST_TEXT = 4_000
_ACTIVITY_EXPONENT = 0.15


@dataclass(slots=True)
class Mail:
    time: float
    sender: str
    recipients: list[str]
    bag: bytes  # packed term counts, without quotes, greetings or names
    words: int
    thread: str
    is_on_list: bool
    text: str  # only of a later message that opens a thread


@dataclass
class Case:
    mail: Mail
    concerned: set[str]


class MessageTasks:
    """The cases, and the baseline: tf-idf of all that a person sent and received.

    It reads the same words as tiecast does, but obeys no rule of privacy and keeps every message.
    """

    def __init__(self, spool: Spool, identities: Identities, lists: Collection[str]) -> None:
        self._identities, self._lists = identities, lists
        times = sorted(one.seconds for batch in self._messages(spool) for one in batch)
        require(times, "there are no messages with text")
        self.cut = times[len(times) * 3 // 4]
        mails = list(self._read(spool))
        past = [mail for mail in mails if mail.time < self.cut]
        self._writers = {mail.sender for mail in past}
        self._people = Index(sorted(self._writers.union(*(mail.recipients for mail in past))))
        self._cases = self._choose_cases([mail for mail in mails if mail.time >= self.cut])
        require(
            len(self._cases) >= FEWEST_CASES,
            f"{FEWEST_CASES} threads must begin in the last quarter of the messages and concern "
            f"people who were known before; {len(self._cases)} do",
        )
        self._fit_baseline(past)

    def who(self, client: Client) -> Result:
        prior = self._activity**_ACTIVITY_EXPONENT
        if self._is_list_mail:
            prior *= [person in self._writers for person in self._people.names]
        by_term, scores = sparse.csr_array(self._profiles.T), []
        for row, case in enumerate(self._cases):
            cosines = (self._queries[[row]] @ by_term).toarray()[0]
            ours = [match.person for match in client.who(case.mail.text, limit=_DEPTH + 1)]
            theirs = [self._people.names[at] for at in highest(cosines * prior, _DEPTH + 1)]
            answers = ([one for one in some if one != case.mail.sender] for some in (ours, theirs))
            scores.append(tuple(recall(answer, case.concerned, _DEPTH) for answer in answers))
        return self._result(f"recall at {_DEPTH}", [compare("everyone", scores)])

    def rank(self, client: Client, most_people: int) -> Result:
        relevant: dict[str, set[int]] = defaultdict(set)
        for row, case in enumerate(self._cases):
            for person in case.concerned:
                relevant[person].add(row)
        texts = [case.mail.text for case in self._cases]

        def score(person: str) -> tuple[float, float]:
            cosines = self._queries @ self._profiles[[self._people.index[person]]].toarray()[0]
            ours, truth = [one.index for one in client.rank(person, texts)], relevant[person]
            return ndcg(ours, truth, _DEPTH), ndcg(highest(cosines, _DEPTH), truth, _DEPTH)

        groups = {
            "writers": relevant.keys() & self._writers,
            "silent people": relevant.keys() - self._writers,
        }
        compared = [
            compare(group, list(map(score, sample(people, min(most_people, _MOST_READERS)))))
            for group, people in groups.items()
            if len(people) >= FEWEST_CASES
        ]
        require(
            compared, f"the later threads concern fewer than {FEWEST_CASES} people of one group"
        )
        return self._result(f"nDCG at {_DEPTH}", compared)

    def _result(self, measure: str, groups: list[Result]) -> Result:
        lists, mail = "who replied to later threads", "the recipients of later first messages"
        return {
            "measure": measure,
            "truth": lists if self._is_list_mail else mail,
            "baseline": "tf-idf of all that a person sent and received, with no privacy rule",
            "split": "the last quarter of the messages, by time",
            "groups": groups,
        }

    def _messages(self, spool: Spool) -> Iterator[list[Message]]:
        def counts(message: Message) -> bool:
            sender = self._identities[message.sender]
            is_read = sender and not self._identities.is_ties_only(sender)
            return bool(is_read and sender not in self._lists and not message.bulk)

        for batch in spool.batches():
            messages = (event for event, _ in batch if isinstance(event, Message))
            yield [
                one for one in messages if (one.text or one.subject or one.terms) and counts(one)
            ]

    def _read(self, spool: Spool) -> Iterator[Mail]:
        lexicon, stored = Lexicon(), self._identities.__getitem__
        for batch in filter(None, self._messages(spool)):
            bags = lexicon.read(Document(one.subject, one.text, one.terms, True) for one in batch)
            for one, bag, words in zip(batch, bags.pack(), bags.sizes.tolist(), strict=True):
                names = filter(None, map(stored, one.recipients))
                recipients = sorted({name for name in names if name not in self._lists})
                subject = one.subject or ""
                opens = one.seconds >= self.cut and not (
                    one.replies_to or is_reply_subject(subject)
                )
                parts = (subject, own_text(one.text or ""), *(one.terms or ())) if opens else ()
                # A message with neither a thread nor a subject stands alone.
                thread = one.thread or bare_subject(subject).lower() or f"{one.sender} {one.time}"
                yield Mail(
                    *(one.seconds, stored(one.sender) or "", recipients, bag, words, thread),
                    *(bool(one.lists), "\n".join(parts)[:_LONGEST_TEXT]),
                )

    def _choose_cases(self, later: list[Mail]) -> list[Case]:
        """On a list, everyone receives everything, and only a reply shows whom it concerned."""
        self._is_list_mail = 2 * sum(mail.is_on_list for mail in later) > len(later)
        threads: dict[str, list[Mail]] = defaultdict(list)
        for mail in sorted(later, key=lambda mail: (mail.time, mail.sender, mail.bag)):
            threads[mail.thread].append(mail)
        cases = {}
        for thread, (first, *replies) in threads.items():
            named = [reply.sender for reply in replies] if self._is_list_mail else first.recipients
            concerned = {one for one in named if one in self._people.index and one != first.sender}
            if (
                first.text
                and first.words >= _FEWEST_WORDS
                and 0 < len(concerned) <= _MOST_CONCERNED
            ):
                cases[thread] = Case(first, concerned)
        return [cases[thread] for thread in sample(cases, _MOST_THREADS)]

    def _fit_baseline(self, past: list[Mail]) -> None:
        """person = unit(sqrt(idf * the sum of their messages' tf-idf vectors)).

        A sender has the whole of a message, and each of n recipients 1 / sqrt(n) of it.
        """
        bags = Lexicon().unpack(mail.bag for mail in (*past, *(one.mail for one in self._cases)))
        counts = whole_vocabulary(bags).count(bags).astype(np.float32)
        weighting = TfidfTransformer(sublinear_tf=True).fit(counts[: len(past)])
        vectors = sparse.csr_array(weighting.transform(counts))
        received = self._people.rows([mail.recipients for mail in past])
        shares = self._people.rows([[mail.sender] for mail in past]) + normalize(received)
        sums = sparse.csr_array(shares.T, dtype=np.float32) @ vectors[: len(past)]
        sums.data = np.sqrt(sums.data * weighting.idf_[sums.indices])
        self._profiles = sparse.csr_array(normalize(sums, copy=False))
        self._queries = vectors[len(past) :]
        self._activity: Array = shares.sum(axis=0)
