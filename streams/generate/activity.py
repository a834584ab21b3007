"""What the contributors do: messages, bookmarks and files, drawn many at a time."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiecast.streams.generate.staff import Integers, Staff, skewed_ranks
from tiecast.streams.generate.words import FILLER, WORDS_PER_SUBJECT

Fields = dict[str, Any]

_FILLER_SHARE = 0.25
_CHAT_SHARE = 0.2
_PRIVATE_SHARE = 0.05
_REUSED_RARE_TAG_SHARE = 0.15


class Writer:
    """Turns subjects into text. `offset` moves every subject on to a later row of words."""

    def __init__(self, words: NDArray[np.object_], random: np.random.Generator) -> None:
        self.words = np.concatenate([words.ravel(), np.array(FILLER, dtype=object)])
        self.offset = 0
        self._random = random
        # One lookup in this table draws a word: a rank in the subject, or from the end, filler.
        self._draws = skewed_ranks(WORDS_PER_SUBJECT, 1 << 12, random)
        fillers = int(len(self._draws) * _FILLER_SHARE)
        self._draws[:fillers] = -1 - np.arange(fillers) % len(FILLER)

    def word(self, subjects: Integers, ranks: Integers) -> NDArray[np.object_]:
        words: NDArray[np.object_] = self.words[
            (subjects + self.offset) * WORDS_PER_SUBJECT + ranks
        ]
        return words

    def texts(self, subjects: Integers, shortest: int, longest: int) -> list[str]:
        lengths = self._random.integers(shortest, longest + 1, len(subjects))
        ranks = self._draws[self._random.integers(len(self._draws), size=lengths.sum())]
        rows = np.repeat((subjects + self.offset) * WORDS_PER_SUBJECT, lengths)
        words = self.words[ranks + rows * (ranks >= 0)].tolist()
        return [" ".join(words[start:end]) for start, end in _spans(lengths)]

    def titles(self, subjects: Integers, items: Integers) -> list[str]:
        """Always the same three words for the same item."""
        words = [self.word(subjects, _item_rank(items, slot)).tolist() for slot in range(3)]
        return [" ".join(dict.fromkeys(title)).capitalize() for title in zip(*words, strict=True)]

    def rare_tags(self, subjects: Integers, numbers: Integers) -> list[str]:
        """Two of the subject's words, such as "valve-leak", or "" for a negative number."""
        rounds, pairs = np.divmod(numbers, WORDS_PER_SUBJECT * (WORDS_PER_SUBJECT - 1))
        gaps, ranks = np.divmod(pairs, WORDS_PER_SUBJECT)
        seconds = self.word(subjects, (ranks + gaps + 1) % WORDS_PER_SUBJECT)
        return [
            "" if round_ < 0 else f"{first}-{second}" + f"-{round_ + 1}" * (round_ > 0)
            for first, second, round_ in zip(
                self.word(subjects, ranks), seconds, rounds.tolist(), strict=True
            )
        ]


class Mail:
    """Each contributor writes to a fixed address book: often to the team, now and then far away."""

    def __init__(
        self, staff: Staff, names: NDArray[np.object_], total: int, random: np.random.Generator
    ) -> None:
        self._staff, self._names, self._random = staff, names, random
        self._sizes = (8 + 4 * np.sqrt(staff.activity * total)).astype(np.int64)
        self._starts = self._sizes.cumsum() - self._sizes
        rank = np.arange(self._sizes.sum()) - np.repeat(self._starts, self._sizes)
        distance = random.random(len(rank)) * np.minimum(1 + rank / 20, 3)
        self._books = staff.draw_contacts(staff.contributors.repeat(self._sizes), distance, random)

    def draw(self, times: list[int], writer: Writer) -> list[Fields]:
        random, count = self._random, len(times)
        writers = self._staff.draw_contributors(count, random)
        senders = self._staff.contributors[writers]
        subjects = self._staff.draw_subjects(senders, random)
        audiences = np.minimum(random.geometric(0.6, count), 12)
        books = writers.repeat(audiences)
        entries = self._starts[books] + skewed_ranks(self._sizes[books], len(books), random)
        recipients = self._names[self._books[entries]].tolist()
        return [
            {
                "type": "chat" if chat else "email",
                "time": time,
                "sender": sender,
                "recipients": list(dict.fromkeys(recipients[start:end])),
                "subject": subject,
                "text": text,
            }
            for time, chat, sender, (start, end), subject, text in zip(
                times,
                (random.random(count) < _CHAT_SHARE).tolist(),
                self._names[senders].tolist(),
                _spans(audiences),
                writer.texts(subjects, 2, 4),
                writer.texts(subjects, 10, 40),
                strict=True,
            )
        ]


class SharedItems:
    """`total` visits to `items` pages or files. Each has one subject, and a few get most visits."""

    def __init__(self, staff: Staff, total: int, items: int, random: np.random.Generator) -> None:
        self.users = staff.contributors[staff.draw_contributors(total, random)]
        self.subjects = staff.draw_subjects(self.users, random)
        self.items = _arrivals_by_subject(self.subjects, random.permutation(total) < items, random)
        self._taken = 0

    def take(self, count: int) -> tuple[Integers, Integers, Integers]:
        """The next visits: users, subjects, and the items' numbers within their subjects."""
        span = slice(self._taken, self._taken + count)
        self._taken += count
        return self.users[span], self.subjects[span], self.items[span]


class Bookmarks:
    """People who save one page mostly agree on its tags, and some add a rare tag of their own."""

    def __init__(
        self,
        visits: SharedItems,
        names: NDArray[np.object_],
        rare_tags: int,
        random: np.random.Generator,
    ) -> None:
        self._visits, self._names, self._random = visits, names, random
        total = len(visits.users)
        new = random.permutation(total) < rare_tags
        tagged = new | (random.random(total) < _REUSED_RARE_TAG_SHARE * bool(rare_tags))
        self._rare = iter(np.where(tagged, _arrivals_by_subject(visits.subjects, new, random), -1))

    def draw(self, times: list[int], writer: Writer) -> list[Fields]:
        users, subjects, items = self._visits.take(len(times))
        sizes = 1 + self._random.binomial(6, 0.4, len(times))
        slots = skewed_ranks(8, sizes.sum(), self._random)
        tags = writer.word(subjects.repeat(sizes), _item_rank(items.repeat(sizes), slots)).tolist()
        return [
            {
                "type": "bookmark",
                "time": time,
                "user": user,
                "url": f"https://example.com/{section}/{item}",
                "tags": list(dict.fromkeys([*tags[start:end], rare] if rare else tags[start:end])),
                "title": title,
            }
            for time, user, section, item, (start, end), title, rare in zip(
                times,
                self._names[users].tolist(),
                writer.word(subjects, subjects * 0).tolist(),
                items.tolist(),
                _spans(sizes),
                writer.titles(subjects, items),
                writer.rare_tags(subjects, np.fromiter(self._rare, np.int64, len(times))),
                strict=True,
            )
        ]


class Files:
    """The first event about a file carries its text, and later ones only say who opened it."""

    def __init__(self, visits: SharedItems, names: NDArray[np.object_]) -> None:
        self._visits, self._names = visits, names
        self._shared: set[str] = set()

    def draw(self, times: list[int], writer: Writer) -> list[Fields]:
        users, subjects, items = self._visits.take(len(times))
        events = []
        for time, user, folder, item, title, text in zip(
            times,
            self._names[users].tolist(),
            writer.word(subjects, subjects * 0).tolist(),
            items.tolist(),
            writer.titles(subjects, items),
            writer.texts(subjects, 60, 160),
            strict=True,
        ):
            file = f"{folder}/report-{item}.md"
            public = (item + 1) % round(1 / _PRIVATE_SHARE) != 0
            events.append(
                {"type": "file", "time": time, "user": user, "file": file, "public": public}
            )
            if file not in self._shared:
                self._shared.add(file)
                events[-1].update(title=title, text=text)
        return events


def _spans(lengths: Integers) -> "pairwise[tuple[int, int]]":
    return pairwise([0, *lengths.cumsum().tolist()])


def _arrivals_by_subject(
    subjects: Integers, new: NDArray[np.bool_], random: np.random.Generator
) -> Integers:
    numbers, order = np.empty(len(subjects), np.int64), np.argsort(subjects, kind="stable")
    for places in np.split(order, np.flatnonzero(np.diff(subjects[order])) + 1):
        numbers[places] = _arrivals(new[places], random)
    return numbers


def _arrivals(new: NDArray[np.bool_], random: np.random.Generator) -> Integers:
    """The next unused number where `new`, and elsewhere an earlier one, the earliest most often."""
    known = np.maximum(new.cumsum(), 1)
    earlier: Integers = (known * random.random(len(new)) ** 2.5).astype(np.int64)
    earlier[new] = known[new] - 1
    return earlier


def _item_rank(items: Integers, slot: Integers | int) -> Integers:
    """The rank of an item's word in a slot: arbitrary but fixed, and more often a common word."""
    mixed = ((items + 1) * 7919 + slot * 104_729) ** 2 % 1009 / 1009
    ranks: Integers = (mixed**2 * WORDS_PER_SUBJECT).astype(np.int64)
    return ranks
