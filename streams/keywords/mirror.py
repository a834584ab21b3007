"""The documents behind keywords, copied from the store and kept up to date. Read-only."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import get_args

import numpy as np

from tiecast.models.arrays import NOBODY, Index, Indices
from tiecast.models.keywords.documents import FACTS
from tiecast.models.keywords.terms import Terms
from tiecast.models.keywords.vectors import KeywordVectors
from tiecast.models.model import Model
from tiecast.models.privacy.interests import WORDS_PER_TOPIC, TopicMatcher, covers
from tiecast.models.text.bags import Bags
from tiecast.models.text.lexicon import Document, Lexicon
from tiecast.state.changelog import Changes
from tiecast.state.keywords.index import scan_names
from tiecast.state.messages import EVER, read_senders, read_window
from tiecast.state.people import read_lists, read_people
from tiecast.state.preferences import Preferences, read_preferences, scan_preferences
from tiecast.state.redis.store import Store
from tiecast.streams.identity import read_sensitive_terms
from tiecast.streams.keywords.sources import Found, Source, read_file_users, read_source

SOURCES: tuple[Source, ...] = get_args(Source)
# Hiding a topic hides so many of its words too, or they would give it away.
_HIDDEN_WORDS_PER_TOPIC = 10
_LEAST_WASTE = 10_000


class Mirror:
    """`note` queues what to reread, `read` takes some of it in, and `apply` makes it count.

    A person's number is the one that the index has for them.
    """

    def __init__(self, store: Store, model: Model) -> None:
        self._store, self._model, self._lexicon = store, model, Lexicon()
        self.window, self.lists = read_window(store), read_lists(store)
        stored = scan_names(store)
        self.people = Index(stored.get(number, "") for number in range(max(stored, default=-1) + 1))
        terms = Terms(read_sensitive_terms(store).is_sensitive)
        self.keywords = KeywordVectors(terms, self.people, store.settings.min_writers)
        self._preferences = scan_preferences(store)
        self._no_words = self._lexicon.read([Document()]).pack()[0]
        # Each person's documents of each source, latest first.
        self._documents: dict[tuple[Source, int], Indices] = {}
        self._added: list[Indices] = []
        self._removed: list[Indices] = []
        self._touched = set(stored)
        everyone = read_senders(store), read_people(store, "bookmark"), read_people(store, "file")
        self._unread: dict[Source, dict[str, float]] = {
            source: dict.fromkeys(people, EVER)
            for source, people in zip(SOURCES, (*everyone, sorted(self._preferences)), strict=True)
        }

    def note(self, changes: Changes) -> bool:
        """False if only a new mirror can take the changes in."""
        lists = read_lists(self._store) if changes.ties or changes.forgotten else self.lists
        # Which messages went to a former list is not known here.
        if self.lists - lists - set(changes.forgotten):
            return False
        gone, self.lists = [*changes.forgotten, *(lists - self.lists)], lists
        for name in gone:
            self._retire(name)
        unread = self._unread["messages"]
        for sender, time in changes.messages:
            unread[sender] = min(time, unread.get(sender, time))
        self._reread("bookmarks", (user for user, _ in changes.posts))
        users = read_file_users(self._store, changes.files)
        self._reread("files", (user for user, file in users if not self._has_file(user, file)))
        choosers = changes.preferences + gone
        self._preferences |= zip(choosers, read_preferences(self._store, choosers), strict=True)
        self._reread("confirmed", choosers)
        self._touched.update(self.people.find(changes.preferences).tolist())
        return True

    def take_unread(self) -> list[tuple[Source, str, float]]:
        unread, self._unread = self._unread, {source: {} for source in SOURCES}
        return [(source, *one) for source, wanted in unread.items() for one in wanted.items()]

    def read(self, unread: Sequence[tuple[Source, str, float]]) -> None:
        """Nothing changes if this raises."""
        wanted: dict[Source, dict[str, float]] = defaultdict(dict)
        for source, person, since in unread:
            if person not in self.lists:
                wanted[source][person] = since
        found = [
            (source, *one, documents)
            for source, some in wanted.items()
            for one, documents in zip(
                some.items(),
                read_source(self._store, source, some, self.window, self.lists),
                strict=True,
            )
            if documents or (source, self.people.index.get(one[0])) in self._documents
        ]
        added = self._append([(person, one) for _, person, _, some in found for one in some])
        times, start = self.keywords.documents.table.facts["time"], 0
        for source, person, since, documents in found:
            key = source, self.people.index[person]
            old, new = self._documents.get(key, NOBODY), added[start : start + len(documents)]
            start += len(documents)
            earlier = old[times[old] < since][: max(self.window - len(new), 0)]
            self._documents[key] = np.concatenate([new, earlier])
            self._removed.append(np.setdiff1d(old, earlier, assume_unique=True))
        self._added.append(added)

    def apply(self, today: int) -> Indices:
        """Returns everyone whose keywords may have changed, in order."""
        removed, added = (np.concatenate([NOBODY, *some]) for some in (self._removed, self._added))
        changed = self.keywords.replace(removed, np.setdiff1d(added, removed), today)
        touched = np.array(sorted(self._touched - {-1}), np.int64)
        self._removed, self._added, self._touched = [], [], set()
        documents = self.keywords.documents
        if documents.size > 2 * np.count_nonzero(documents.table.counted) + _LEAST_WASTE:
            self.keywords.documents, numbers = documents.compacted()
            self._documents = {key: numbers[some] for key, some in self._documents.items()}
        return np.union1d(changed, touched)

    def preferences(self, person: str) -> Preferences | None:
        return self._preferences.get(person)

    def hiding(self, preferences: Preferences) -> Callable[[str], bool]:
        """A test of keywords. Each word of a phrase is hidden, or together they would match it."""
        words = " ".join(preferences.hidden).replace(",", " ").split()
        for topic in self._topic_matcher.topics(preferences.hidden):
            words += self._topic_words[topic][:_HIDDEN_WORDS_PER_TOPIC]
        return partial(covers, words)

    @cached_property
    def _topic_words(self) -> list[list[str]]:
        topics = self._model.topics
        if topics is None:
            return []
        best = (topics.keywords(topic, WORDS_PER_TOPIC) for topic in range(topics.size))
        return [[word for word, _ in keywords] for keywords in best]

    @cached_property
    def _topic_matcher(self) -> TopicMatcher:
        return TopicMatcher(self._topic_words)

    def _reread(self, source: Source, people: Iterable[str]) -> None:
        self._unread[source].update(dict.fromkeys(people, EVER))

    def _has_file(self, user: str, file: Found | None) -> bool:
        numbers = self._documents.get(("files", self.people.index.get(user, -1)), NOBODY)
        facts = self.keywords.documents.table.facts[numbers]
        return bool(
            file and ((facts["digest"] == file.digest) & (facts["time"] == file.time)).any()
        )

    def _retire(self, name: str) -> None:
        """Give up a number for good. If the name comes back, it is read anew under another."""
        number = self.people.index.pop(name, None)
        for source in SOURCES:
            self._reread(source, [name])
        if number is None:
            return
        self.people.names[number] = ""
        self._touched.add(number)
        self._removed += [self._documents.pop((source, number), NOBODY) for source in SOURCES]
        documents = self.keywords.documents
        documents.make_room(len(self.people))
        involved = np.concatenate([documents.of_people(np.array([number])), *self._added])
        self._reread("messages", filter(None, self.people.named(documents.authors(involved))))

    def _terms_of(self, contents: Sequence[bytes | str]) -> Bags:
        """A thread repeats its subject, and a file has many readers, so each is unpacked once."""
        different = Index(dict.fromkeys(contents))
        bags = self._model.terms(self._lexicon.unpack(different.names))
        return bags.take(different.number(contents))

    def _append(self, found: Sequence[tuple[str, Found]]) -> Indices:
        bodies = self._terms_of([one.body for _, one in found])
        subjects = self._terms_of([one.subject or self._no_words for _, one in found])
        uses = self.keywords.terms.uses(bodies, subjects)
        people = list(chain.from_iterable((author, *one.recipients) for author, one in found))
        bounds = np.cumsum([0, *(1 + len(one.recipients) for _, one in found)])
        facts = np.array([one[:4] for _, one in found], FACTS)
        return self.keywords.documents.append(facts, uses, bounds, self.people.number(people))
