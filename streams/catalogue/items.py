"""Where the catalogue lists each public page, file and thread."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec

from tiecast.models.model import Model
from tiecast.models.privacy.interests import phrases_of
from tiecast.models.text.lexicon import Lexicon
from tiecast.state.catalogue import MILLION, Listing, relist
from tiecast.state.changelog import Changes
from tiecast.state.items import (
    KINDS,
    POPULAR,
    Item,
    ItemDocument,
    item_id,
    item_name,
    newest_key,
    read_documents,
    read_first,
    topic_items_key,
    unwanted_key,
    word_key,
    write_documents,
    write_holders,
)
from tiecast.state.preferences import Preferences, read_preferences, scan_preferences
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction
from tiecast.streams.catalogue.descriptions import describe
from tiecast.streams.catalogue.holdings import Holdings, Touched

_TERMS_FOR_HALF_WEIGHT = 3


class ItemLister:
    """Items go by `item_name`. Whatever `absorb` names must later be given to `write`."""

    def __init__(self, store: Store) -> None:
        self.holdings = Holdings(store)
        self._store = store
        self._lexicon = Lexicon()
        self._unwanted = Unwanted(scan_preferences(store))
        self._changed: Touched = {}  # since each item was last written

    def absorb(self, changes: Changes) -> list[str]:
        touched = self.holdings.absorb(changes)
        for name in self._follow_preferences(changes):
            touched.setdefault(name, set())
        for name, people in touched.items():
            known = self._changed.get(name, set())
            self._changed[name] = None if people is None or known is None else known | people
        return list(touched)

    def named_by(self, missed: Changes) -> list[str]:
        """The items that changed before the holdings were read."""
        return [
            *(item_name("page", url) for _, url in missed.posts),
            *(item_name("file", file) for file in missed.files),
            *(item_name("thread", thread) for thread in missed.threads),
            *self._follow_preferences(missed),
        ]

    def doubt(self, names: Iterable[str]) -> None:
        """Have `write` compare all the holders of these items with what is published."""
        self._changed.update(dict.fromkeys(names))

    def _follow_preferences(self, changes: Changes) -> list[str]:
        """The items that some people no longer want, or may want again."""
        people = list(dict.fromkeys(changes.preferences + changes.forgotten))
        if not people:
            return []
        preferences = read_preferences(self._store, people)
        self._unwanted.update(dict(zip(people, preferences, strict=True)))
        stems = {min(stems) for one in preferences for stems in _hidden_phrases(one)}
        keys = [*map(unwanted_key, people), *(word_key(k, stem) for k in KINDS for stem in stems)]
        items = sorted({item for some in read_first(self._store, keys) for item in some})
        found = read_documents(self._store, items).values()
        return [
            *(item_name(one.kind, one.address) for one in found),
            *(
                item_name(k, address)
                for one in preferences
                for address in one.dismissed
                for k in KINDS
            ),
        ]

    def write(self, transaction: Transaction, model: Model, names: Sequence[str]) -> None:
        holders = {name: some for name in names if (some := self.holdings.holders(name))}
        documents = describe(self._store, model, self._lexicon, holders)
        ids = {name: item_id(name) for name in names}
        listings = {name: self._listing(ids[name], documents.get(name)) for name in names}
        relist(transaction, "items", listings)
        write_documents(transaction, {ids[name]: documents.get(name) for name in names})
        write_holders(
            transaction,
            {ids[name]: holders.get(name, {}) for name in names},
            {ids[name]: self._changed.get(name, set()) for name in names},
        )
        for name in names:
            self._changed.pop(name, None)

    def _listing(self, item: str, document: ItemDocument | None) -> Listing:
        if document is None:
            return {}
        kind, terms = document.kind, document.terms
        # In steps, so that one more holder seldom rewrites the item under each of its words.
        boost = MILLION * document.holders.bit_length()
        by_id = {word_key(kind, stem): round(weight * boost) for stem, weight in terms.items()}
        by_id |= {POPULAR: document.holders, newest_key(kind): math.floor(document.time)}
        by_id |= dict.fromkeys(map(unwanted_key, self._unwanted.by_whom(document)), 0)
        scale = MILLION * math.log2(1 + document.holders) * len(terms)
        scale /= len(terms) + _TERMS_FOR_HALF_WEIGHT
        by_topic = {
            topic_items_key(document.model, topic): round(share * scale)
            for topic, share in document.topics.items()
        }
        member = msgspec.json.encode(Item(kind, document.address, document.title)).decode()
        return {item: by_id, member: by_topic} if by_topic else {item: by_id}


class Unwanted:
    """Who dismissed an item, or hid an interest that it is about.

    An app may not read preferences, so the catalogue publishes their effect and not their words.
    """

    def __init__(self, preferences: dict[str, Preferences]) -> None:
        self._preferences: dict[str, Preferences] = {}
        self._by_address: dict[str, set[str]] = defaultdict(set)
        # A hidden phrase is filed under the least of its stems.
        self._by_stem: dict[str, set[tuple[str, frozenset[str]]]] = defaultdict(set)
        self.update(preferences)

    def update(self, preferences: dict[str, Preferences]) -> None:
        for person, new in preferences.items():
            old = self._preferences.get(person, Preferences())
            self._preferences[person] = new
            for one, change in (old, set.discard), (new, set.add):
                for address in one.dismissed:
                    change(self._by_address[address], person)
                for stems in _hidden_phrases(one):
                    change(self._by_stem[min(stems)], (person, stems))

    def by_whom(self, item: ItemDocument) -> list[str]:
        people = set(self._by_address.get(item.address, ()))
        for stem in self._by_stem.keys() & item.terms.keys() if self._by_stem else ():
            people.update(
                person for person, stems in self._by_stem[stem] if stems <= item.terms.keys()
            )
        return sorted(people)


def _hidden_phrases(preferences: Preferences) -> list[frozenset[str]]:
    return [stems for interest in preferences.hidden for stems in phrases_of(interest)]
