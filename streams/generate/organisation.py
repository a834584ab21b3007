"""A made-up organisation as a stream of events, with the truth to check the answers against."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from operator import itemgetter

import numpy as np

from tiecast.errors import InputError
from tiecast.streams.generate.activity import Bookmarks, Fields, Files, Mail, SharedItems, Writer
from tiecast.streams.generate.staff import Staff
from tiecast.streams.generate.words import WORDS_PER_SUBJECT, addresses, display_name, subject_words

_START = 1_767_225_600  # 2026-01-01
_BATCH = 10_000
_DECLARING_SHARE = 0.3


class Organisation:
    """Teams that share subjects, in which a few people write and the rest only receive.

    Every size follows from `people` unless given. `files` counts files, each opened about three
    times. With `shift`, every subject gives way at `halfway` to one that nobody had mentioned.

    >>> organisation = Organisation(people=40, seed=1)
    >>> sorted({event["type"] for event in organisation.events()})
    ['bookmark', 'chat', 'email', 'file', 'profile', 'tie']
    >>> round(sum(organisation.interests(organisation.newcomer).values()), 6)
    1.0
    """

    newcomer = "newcomer@example.org"

    def __init__(
        self,
        people: int = 300,
        seed: int = 0,
        *,
        contributors: int | None = None,
        subjects: int | None = None,
        messages: int | None = None,
        bookmarks: int | None = None,
        urls: int | None = None,
        tags: int | None = None,
        files: int | None = None,
        days: int = 90,
        shift: bool = False,
    ) -> None:
        contributors = max(people // 4, 2) if contributors is None else contributors
        if people < 2 or not 1 <= contributors <= people:
            raise InputError("an organisation needs two people, and no more contributors than that")
        self._subjects = subjects or max(round(0.7 * people**0.5), 2)
        self._messages = 50 * contributors if messages is None else messages
        self._bookmarks = 16 * contributors if bookmarks is None else bookmarks
        self._urls = urls or self._bookmarks // 4
        self._files = contributors if files is None else files
        self._words = subject_words(self._subjects * (2 if shift else 1))
        self._rare_tags = self._bookmarks // 15 if tags is None else max(tags - self._words.size, 0)
        self._seed, self._shift = seed, shift
        random = np.random.default_rng([seed, 0])
        self._staff = Staff(people, contributors, self._subjects, random)

        self.people = addresses(people, random)
        self.contributors = [self.people[person] for person in self._staff.contributors]
        #: Each subject's words, commonest first, under the first of them.
        self.subjects: dict[str, list[str]] = {row[0]: row for row in self._words.tolist()}
        self.start, self.end = _START, _START + days * 86_400
        self.halfway = (self.start + self.end) // 2
        #: How many events `events` yields.
        self.size = 2 * people + self._messages + self._bookmarks + 3 * self._files

    def interests(self, person: str, *, before_shift: bool = False) -> dict[str, float]:
        """A person's true share of each subject, strongest first. The newcomer has their team's."""
        members = self._hosts if person == self.newcomer else [self._numbers[person]]
        offset = self._subjects if self._shift and not before_shift else 0
        shares: Counter[str] = Counter()
        for member in members:
            names = self._words[self._staff.subjects[member] + offset, 0]
            for name, share in zip(names, self._staff.shares[member].tolist(), strict=True):
                shares[name] += share / len(members)
        return dict(shares.most_common())

    def events(self) -> Iterator[Fields]:
        """The whole history in time order, the same on every call. The newcomer is not in it."""
        return chain.from_iterable(self.batches())

    def batches(self) -> Iterator[list[Fields]]:
        """`events`, some thousands at a time."""
        random = np.random.default_rng([self._seed, 1])
        staff, names = self._staff, np.array(self.people, dtype=object)
        yield from self._introductions(random)
        pages = SharedItems(staff, self._bookmarks, self._urls, random)
        documents = SharedItems(staff, 3 * self._files, self._files, random)
        sources: list[tuple[Mail | Bookmarks | Files, int]] = [
            (Mail(staff, names, self._messages, random), self._messages),
            (Bookmarks(pages, names, self._rare_tags, random), self._bookmarks),
            (Files(documents, names), 3 * self._files),
        ]
        writer = Writer(self._words, random)
        periods = 2 * (self.size // (2 * _BATCH) + 1)
        for period in range(periods):
            early, late = (
                self.start + (self.end - self.start) * edge // periods
                for edge in (period, period + 1)
            )
            writer.offset = self._subjects if self._shift and early >= self.halfway else 0
            batch = []
            for source, total in sources:
                count = total * (period + 1) // periods - total * period // periods
                times = np.sort(random.integers(early, max(late, early + 1), count))
                batch += source.draw(times.tolist(), writer)
            yield sorted(batch, key=itemgetter("time"))

    def welcome(self) -> list[Fields]:
        """After the history, one team writes to the newcomer, who writes nothing."""
        writer = Writer(self._words, np.random.default_rng([self._seed, 2]))
        writer.offset = self._subjects if self._shift else 0
        senders = np.resize(self._hosts, max(len(self._hosts), 6))
        texts = writer.texts(self._staff.subjects[senders, 0], 10, 40)
        return [
            {
                "type": "email",
                "time": self.end + 60 * minute,
                "sender": self.people[sender],
                "recipients": [self.newcomer],
                "text": text,
            }
            for minute, (sender, text) in enumerate(zip(senders, texts, strict=True))
        ]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.people)}

    @cached_property
    def _hosts(self) -> list[int]:
        """The contributors of the team that has most of them."""
        teams = self._staff.team[self._staff.contributors]
        return list(self._staff.contributors[teams == np.bincount(teams).argmax()])

    def _introductions(self, random: np.random.Generator) -> Iterator[list[Fields]]:
        """Everyone's profile, and their meetings with one colleague."""
        staff, everyone = self._staff, np.arange(len(self.people))
        roles = np.full(len(everyone), "employee", dtype=object)
        roles[staff.team_bounds[:-1]] = "manager"
        roles[staff.department_bounds[:-1]] = "executive"
        managers = staff.managers()
        colleagues = staff.draw_contacts(everyone, random.random(len(everyone)) * 1.2, random)
        meetings = random.geometric(0.3, len(everyone)).tolist()
        declares = random.random(len(everyone)) < _DECLARING_SHARE
        ranks = random.integers(1, WORDS_PER_SUBJECT // 4, len(everyone))
        for first in range(0, len(everyone), _BATCH):
            batch: list[Fields] = []
            for person, name in enumerate(self.people[first : first + _BATCH], first):
                about = {"time": self.start, "user": name}
                profile = {
                    "type": "profile",
                    **about,
                    "name": display_name(name),
                    "role": roles[person],
                }
                if person:
                    profile["manager"] = self.people[managers[person]]
                if declares[person]:
                    words = self._words[staff.subjects[person]]
                    profile["interests"] = sorted({*words[:, 0], words[0, ranks[person]]})
                other = self.people[colleagues[person]]
                batch += (
                    profile,
                    {"type": "tie", **about, "other": other, "count": meetings[person]},
                )
            yield batch
