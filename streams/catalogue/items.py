"""Where the catalogue lists each public page, file and thread."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import msgspec

from tiecast.models.model import Model
from tiecast.models.privacy.interests import covers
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
    seen_key,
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
from tiecast.streams.catalogue.holdings import Holders, Holdings, Touched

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
        keys = [*map(unwanted_key, people), *map(seen_key, people)]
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
        listings = {
            name: self._listing(ids[name], one, holders[name]) for name, one in documents.items()
        }
        relist(transaction, "items", {name: listings.get(name, {}) for name in names})
        write_documents(transaction, {ids[name]: documents.get(name) for name in names})
        write_holders(
            transaction,
            {ids[name]: holders.get(name, {}) for name in names},
            {ids[name]: self._changed.get(name, set()) for name in names},
        )
        for name in names:
            self._changed.pop(name, None)

    def _listing(self, item: str, document: ItemDocument, holders: Holders) -> Listing:
        kind, terms = document.kind, document.terms
        # In steps, so that one more holder seldom rewrites the item under each of its words.
        boost = MILLION * document.holders.bit_length()
        by_id = {word_key(kind, stem): round(weight * boost) for stem, weight in terms.items()}
        by_id |= {POPULAR: document.holders, newest_key(kind): math.floor(document.time)}
        by_id |= dict.fromkeys(map(unwanted_key, self._unwanted.by_whom(document, holders)), 0)
        scale = MILLION * math.log2(1 + document.holders) * len(terms)
        scale /= len(terms) + _TERMS_FOR_HALF_WEIGHT
        by_topic = {
            topic_items_key(document.model, topic): round(share * scale)
            for topic, share in document.topics.items()
        }
        member = msgspec.json.encode(Item(kind, document.address, document.title)).decode()
        return {item: by_id, member: by_topic} if by_topic else {item: by_id}


class Unwanted:
    """Who dismissed an item, or holds it and hid an interest that it is about.

    An app may not read preferences, so the catalogue publishes this much of their effect. A list
    of all the items about a hidden interest would give the interest away.
    """

    def __init__(self, preferences: Mapping[str, Preferences]) -> None:
        self._preferences: dict[str, Preferences] = {}
        self._dismissers: dict[str, set[str]] = defaultdict(set)
        self.update(preferences)

    def update(self, preferences: Mapping[str, Preferences]) -> None:
        for person, new in preferences.items():
            for address in self._preferences.get(person, new).dismissed:
                self._dismissers[address].discard(person)
            for address in new.dismissed:
                self._dismissers[address].add(person)
        self._preferences.update(preferences)

    def by_whom(self, item: ItemDocument, holders: Holders) -> list[str]:
        hiders = (
            person
            for person in self._preferences.keys() & holders.keys()
            if covers(self._preferences[person].hidden, " ".join(item.words))
        )
        return sorted({*hiders, *self._dismissers.get(item.address, ())})
